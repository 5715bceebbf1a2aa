// The types of the globals that an app has beside ECMAScript's: exactly these, so that an editor shows what is missing.

import type * as abort from "./runtime/abort.ts";
import type * as request from "./runtime/fetch.ts";
import type { globals } from "./runtime/globals.ts";
import type * as response from "./runtime/response.ts";
import type * as text from "./runtime/text.ts";

type Globals = typeof globals;

declare global {
  type AbortController = abort.AbortController;
  type AbortSignal = abort.AbortSignal;
  type Headers = response.Headers;
  type RequestInit = request.RequestInit;
  type Response = response.Response;
  type TextDecoder = text.TextDecoder;
  type TextEncoder = text.TextEncoder;

  const AbortController: Globals["AbortController"];
  const AbortSignal: Globals["AbortSignal"];
  const Headers: Globals["Headers"];
  const Response: Globals["Response"];
  const TextDecoder: Globals["TextDecoder"];
  const TextEncoder: Globals["TextEncoder"];
  const clearInterval: Globals["clearInterval"];
  const clearTimeout: Globals["clearTimeout"];
  const console: Globals["console"];
  const crypto: Globals["crypto"];
  const fetch: Globals["fetch"];
  const performance: Globals["performance"];
  const queueMicrotask: Globals["queueMicrotask"];
  const setInterval: Globals["setInterval"];
  const setTimeout: Globals["setTimeout"];

  function atob(base64: string): string;
  function btoa(latin1: string): string;
  function structuredClone<T>(value: T): T;

  class URL {
    constructor(url: string | URL, base?: string | URL);
    static canParse(url: string | URL, base?: string | URL): boolean;
    static parse(url: string | URL, base?: string | URL): URL | null;
    href: string;
    readonly origin: string;
    protocol: string;
    username: string;
    password: string;
    host: string;
    hostname: string;
    port: string;
    pathname: string;
    search: string;
    readonly searchParams: URLSearchParams;
    hash: string;
    toJSON(): string;
  }

  class URLSearchParams {
    constructor(init?: string | Record<string, string> | Iterable<readonly [string, string]>);
    readonly size: number;
    append(name: string, value: string): void;
    delete(name: string, value?: string): void;
    get(name: string): string | null;
    getAll(name: string): string[];
    has(name: string, value?: string): boolean;
    set(name: string, value: string): void;
    sort(): void;
    forEach(visit: (value: string, name: string) => void): void;
    keys(): IterableIterator<string>;
    values(): IterableIterator<string>;
    entries(): IterableIterator<[string, string]>;
    [Symbol.iterator](): IterableIterator<[string, string]>;
  }
}

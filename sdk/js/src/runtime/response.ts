// `Headers` and `Response`, for `fetch` and for routes. A body is held whole, and can be read any number of times.

import { type Binary, bytesOf, decode } from "./text.ts";

export type HeadersInit = Iterable<readonly [string, string]> | Record<string, string>;
export type BodyInit = string | Binary | URLSearchParams | null;

export class Headers {
  #entries: [string, string][] = [];

  constructor(init: HeadersInit = []) {
    for (const [name, value] of Symbol.iterator in init ? init : Object.entries(init))
      this.append(name, value);
  }

  append(name: string, value: string): void {
    this.#entries.push([name.toLowerCase().toWellFormed(), String(value).trim().toWellFormed()]);
  }

  delete(name: string): void {
    this.#entries = this.#entries.filter(([key]) => key !== name.toLowerCase());
  }

  set(name: string, value: string): void {
    this.delete(name);
    this.append(name, value);
  }

  get(name: string): string | null {
    const found = this.#entries.filter(([key]) => key === name.toLowerCase());
    return found.length ? found.map(([, value]) => value).join(", ") : null;
  }

  has(name: string): boolean {
    return this.get(name) !== null;
  }

  forEach(visit: (value: string, name: string) => void): void {
    for (const [name, value] of this) visit(value, name);
  }

  keys(): Iterable<string> {
    return this.entries().map(([name]) => name);
  }

  values(): Iterable<string> {
    return this.entries().map(([, value]) => value);
  }

  entries(): ArrayIterator<[string, string]> {
    return this.#entries.values();
  }

  [Symbol.iterator](): ArrayIterator<[string, string]> {
    return this.entries();
  }
}

/** The bytes of a body. Where it implies a type and `headers` has none, sets that. */
export function bodyOf(body: BodyInit | undefined, headers: Headers): Uint8Array {
  if (body === undefined || body === null) return new Uint8Array();
  // Not by `instanceof`, which would load the class.
  const isForm = Object.prototype.toString.call(body) === "[object URLSearchParams]";
  if (!isForm && typeof body !== "string") return bytesOf(body as Binary);
  const type = isForm ? "application/x-www-form-urlencoded" : "text/plain";
  if (!headers.has("content-type")) headers.set("content-type", `${type};charset=UTF-8`);
  return bytesOf(String(body));
}

export interface ResponseInit {
  status?: number;
  headers?: HeadersInit;
}

/** A response's body, without the promise. */
export let contentOf: (response: Response) => Uint8Array;

export class Response {
  readonly status: number;
  readonly headers: Headers;
  /** Where a fetched response came from, after any redirects. */
  readonly url: string = "";
  readonly redirected: boolean = false;
  #body: Uint8Array;

  static {
    contentOf = (response) => response.#body;
  }

  constructor(body?: BodyInit, { status = 200, headers }: ResponseInit = {}) {
    if (!Number.isInteger(status) || status < 200 || status > 999)
      throw new RangeError(`${status} is no HTTP status`);
    this.status = status;
    this.headers = new Headers(headers);
    this.#body = bodyOf(body, this.headers);
  }

  static json(value: unknown, init: ResponseInit = {}): Response {
    const headers = new Headers(init.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...init, headers });
  }

  get ok(): boolean {
    return this.status < 300;
  }

  async bytes(): Promise<Uint8Array> {
    return this.#body.slice();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return this.#body.slice().buffer;
  }

  async text(): Promise<string> {
    return decode(this.#body);
  }

  async json<T = unknown>(): Promise<T> {
    return JSON.parse(decode(this.#body));
  }

  clone(): Response {
    return Object.assign(new Response(this.#body, this), { url: this.url, redirected: this.redirected });
  }
}

// Gives the engine the globals of the web that it lacks. This module runs before the app's.

import { AbortController, AbortSignal } from "./abort.ts";
import { console } from "./console.ts";
import { fetch } from "./fetch.ts";
import { clearTimeout, now, queueMicrotask, setInterval, setTimeout } from "./loop.ts";
import { JobPromise } from "./promise.ts";
import { crypto, random } from "./random.ts";
import { Headers, Response } from "./response.ts";
import { TextDecoder, TextEncoder } from "./text.ts";

/** Scripts that define globals, which the build puts here as text. */
declare const URL_SOURCE: string;
declare const CLONE_SOURCE: string;

export const globals = {
  AbortController,
  AbortSignal,
  Headers,
  Response,
  TextDecoder,
  TextEncoder,
  clearInterval: clearTimeout,
  clearTimeout,
  console,
  crypto,
  fetch,
  performance: { now },
  queueMicrotask,
  setInterval,
  setTimeout,
};

/** Evaluates `source` when one of the globals that it defines is first read. */
function defineOnUse(names: string[], source: string): void {
  for (const name of names) {
    const get = () => {
      for (const name of names) Reflect.deleteProperty(globalThis, name);
      Function(source)();
      return Reflect.get(globalThis, name);
    };
    const set = (value: unknown) => Object.defineProperty(globalThis, name, { value, writable: true });
    Object.defineProperty(globalThis, name, { get, set, configurable: true });
  }
}

Object.assign(globalThis, globals, { Promise: JobPromise, self: globalThis });
Object.assign(Error, { stackTraceLimit: 30 });
Math.random = random;
defineOnUse(["URL", "URLSearchParams"], URL_SOURCE);
defineOnUse(["structuredClone"], CLONE_SOURCE);

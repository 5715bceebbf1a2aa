// What crosses to the host. A value of the wrong type would trap there, with no stack; here it is a `TypeError`.

import { HostError } from "./errors.ts";

/** A string that the host can take: a lone surrogate becomes U+FFFD. */
export function text(value: unknown, name: string): string {
  if (typeof value === "string") return value.toWellFormed();
  throw new TypeError(`${name} must be a string, and is ${value === null ? "null" : typeof value}`);
}

export function maybeText(value: unknown, name: string): string | null {
  return value === undefined || value === null ? null : text(value, name);
}

export function json(value: unknown, name: string): string {
  const written: string | undefined = JSON.stringify(value);
  if (written === undefined) throw new TypeError(`${name} must be a JSON value, and is ${typeof value}`);
  return written;
}

/** Whether the call under way has staged an effect, which only failing the call takes back. */
export const effects = { staged: false };

/** As `ask`, for a call that stages an effect. */
export function stage<T>(call: () => T): T {
  const result = ask(call);
  effects.staged = true;
  return result;
}

/** Makes a call to the host, and a `HostError` of its problem. */
export function ask<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    const problem = (error as { payload?: { code: string; detail: string } }).payload;
    throw problem ? new HostError(problem.code, problem.detail) : error;
  }
}

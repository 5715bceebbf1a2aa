// `console`, which writes to the app's log.

import log, { type Level } from "wakehost:host/log@0.1.0";
import { inSource } from "./trace.js";

/** The bundle's origins as JSON, which the build puts before it. */
declare const ORIGINS: string;

/** The frames of an error's stack, each after a line break, in the author's files and lines. */
export function framesOf(error: Error): string {
  return inSource(`\n${error.stack ?? ""}`, JSON.parse(ORIGINS));
}

/** Any value as one text for a reader: an error with its stack and causes, an object much as JSON. */
export function show(value: unknown, within: unknown[] = []): string {
  if (typeof value === "string") return within.length ? JSON.stringify(value) : value;
  if (typeof value === "function") return `[Function ${value.name}]`;
  if (typeof value !== "object" || value === null || value instanceof RegExp) return String(value);
  if (within.includes(value)) return "[Circular]";
  if (within.length > 6) return "…";
  const inner = (item: unknown) => show(item, [...within, value]);
  if (value instanceof Error) {
    return `${value}${framesOf(value)}${value.cause === undefined ? "" : `\nCaused by ${inner(value.cause)}`}`;
  }
  if ("toJSON" in value && typeof value.toJSON === "function") return inner(value.toJSON());
  if (Symbol.iterator in value && !("next" in value)) {
    return `[${Array.from(value as Iterable<unknown>, inner).join(", ")}]`;
  }
  const fields = Object.entries(value).map(([key, item]) => `${key}: ${inner(item)}`);
  return `{ ${fields.join(", ")} }`;
}

/** Top-level code runs in the build, where there is no log. Its lines wait here for the first `load`. */
let held: [Level, string][] | undefined = [];

/** Writes the held lines, and from now on each line at once. */
export function openLog(): void {
  for (const [level, line] of held ?? []) log.write(level, line);
  held = undefined;
}

function writer(level: Level): (...values: unknown[]) => void {
  return (...values) => {
    const line = values.map((value) => show(value)).join(" ");
    if (held) held.push([level, line.toWellFormed()]);
    else log.write(level, line.toWellFormed());
  };
}

export const console = {
  debug: writer("debug"),
  log: writer("info"),
  info: writer("info"),
  warn: writer("warn"),
  error: writer("error"),
  trace: (...values: unknown[]): void => console.debug(...values, framesOf(new Error())),
  assert: (holds: unknown, ...values: unknown[]): void => {
    if (!holds) console.error("Assertion failed:", ...values);
  },
};

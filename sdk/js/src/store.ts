// The app's durable keys and values.

import host from "wakehost:host/store@0.1.0";
import { ask, json, maybeText, stage, text } from "./boundary.ts";
import { type Binary, bytesOf, decode, encode } from "./runtime/text.ts";

const PAGE = 100;

/** A call's writes commit together, with its wakes and events, or not at all. Values are JSON, or else bytes. */
export const store = {
  get<T = unknown>(key: string): T | undefined {
    const bytes = store.getBytes(key);
    return bytes && JSON.parse(decode(bytes));
  },

  set(key: string, value: unknown): void {
    stage(() => host.set(text(key, "key"), encode(json(value, "value"))));
  },

  delete(key: string): void {
    stage(() => host.delete(text(key, "key")));
  },

  /** The entries whose keys start with `prefix` and follow `after`, in byte order. It reads only as far as you go. */
  *scan<T = unknown>(prefix = "", after?: string): Generator<[key: string, value: T]> {
    for (const [key, bytes] of store.scanBytes(prefix, after)) yield [key, JSON.parse(decode(bytes))];
  },

  getBytes(key: string): Uint8Array | undefined {
    return ask(() => host.get(text(key, "key"))) ?? undefined;
  },

  /** Text is stored as UTF-8. */
  setBytes(key: string, value: Binary | string): void {
    stage(() => host.set(text(key, "key"), bytesOf(value)));
  },

  *scanBytes(prefix = "", after?: string): Generator<[key: string, value: Uint8Array]> {
    let last = maybeText(after, "after");
    for (;;) {
      const page = ask(() => host.scan(text(prefix, "prefix"), last, PAGE));
      if (!page.length) return;
      for (const { key, value } of page) yield [key, value];
      last = page[page.length - 1].key;
    }
  },
};

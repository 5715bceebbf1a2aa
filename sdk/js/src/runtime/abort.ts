// `AbortController` and `AbortSignal`, by which a `fetch` is given up.

import { setTimeout } from "./loop.ts";

declare const DOMException: new (message: string, name: string) => Error;

type Listener = (event: { type: "abort"; target: AbortSignal }) => void;

let fire: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal {
  aborted = false;
  reason: unknown;
  onabort: Listener | null = null;
  #listeners = new Set<Listener>();

  static {
    fire = (signal, reason = new DOMException("The operation was aborted", "AbortError")) => {
      if (signal.aborted) return;
      signal.aborted = true;
      signal.reason = reason;
      for (const listener of [signal.onabort, ...signal.#listeners])
        listener?.({ type: "abort", target: signal });
    };
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal();
    fire(signal, reason);
    return signal;
  }

  static timeout(milliseconds: number): AbortSignal {
    const signal = new AbortSignal();
    const reason = new DOMException(`No answer came within ${milliseconds} ms`, "TimeoutError");
    setTimeout(fire, milliseconds, signal, reason);
    return signal;
  }

  static any(signals: AbortSignal[]): AbortSignal {
    const signal = new AbortSignal();
    for (const source of signals) {
      if (source.aborted) fire(signal, source.reason);
      else source.addEventListener("abort", () => fire(signal, source.reason));
    }
    return signal;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  addEventListener(_type: "abort", listener: Listener, _options?: { once?: boolean }): void {
    this.#listeners.add(listener);
  }

  removeEventListener(_type: "abort", listener: Listener): void {
    this.#listeners.delete(listener);
  }
}

export class AbortController {
  readonly signal = new AbortSignal();

  abort(reason?: unknown): void {
    fire(this.signal, reason);
  }
}

// A `Promise` whose jobs we run, since the engine never runs those of its own.
// It has only the core: the engine's `all`, `finally` and the rest work on any class with a `then`.

/** What is to run next, in order. */
export const jobs: (() => void)[] = [];
/** The reasons of rejected promises that nothing has asked for yet. */
export const unhandled = new Map<object, unknown>();

type Handler = ((value: unknown) => unknown) | null | undefined;
type Settle = (value: unknown) => void;

export class JobPromise {
  #state: "pending" | "fulfilled" | "rejected" = "pending";
  #value: unknown;
  #reactions: (() => void)[] = [];

  constructor(executor: (resolve: Settle, reject: Settle) => void) {
    if (typeof executor !== "function") throw new TypeError("A promise's executor must be a function");
    if (executor !== byThen) this.#follow(executor);
  }

  static resolve(value: unknown): JobPromise {
    if (value instanceof JobPromise) return value;
    const promise = new JobPromise(byThen);
    promise.#resolve(value);
    return promise;
  }

  static get [Symbol.species]() {
    return JobPromise;
  }

  get [Symbol.toStringTag]() {
    return "Promise";
  }

  // biome-ignore lint/suspicious/noThenProperty: this is the promise
  then(onFulfilled?: Handler, onRejected?: Handler): JobPromise {
    const next = new JobPromise(byThen);
    const react = () => {
      const handler = this.#state === "fulfilled" ? onFulfilled : onRejected;
      if (typeof handler !== "function") return next.#settle(this.#state, this.#value);
      try {
        next.#resolve(handler(this.#value));
      } catch (error) {
        next.#settle("rejected", error);
      }
    };
    (this.#state === "pending" ? this.#reactions : jobs).push(react);
    if (this.#state === "rejected") unhandled.delete(this);
    return next;
  }

  /** Hands `source` the two functions, of which only the first call counts. */
  #follow(source: (resolve: Settle, reject: Settle) => void): void {
    let done = false;
    const reject: Settle = (reason) => {
      if (done) return;
      done = true;
      this.#settle("rejected", reason);
    };
    try {
      source((value) => {
        if (done) return;
        done = true;
        this.#resolve(value);
      }, reject);
    } catch (error) {
      reject(error);
    }
  }

  #resolve(value: unknown): void {
    try {
      if (value === this) throw new TypeError("A promise cannot be resolved with itself");
      const then = Object(value) === value ? (value as PromiseLike<unknown>).then : undefined;
      if (typeof then !== "function") this.#settle("fulfilled", value);
      else jobs.push(() => this.#follow((resolve, reject) => Reflect.apply(then, value, [resolve, reject])));
    } catch (error) {
      this.#settle("rejected", error);
    }
  }

  #settle(state: "pending" | "fulfilled" | "rejected", value: unknown): void {
    this.#state = state;
    this.#value = value;
    if (state === "rejected" && !this.#reactions.length) unhandled.set(this, value);
    for (const react of this.#reactions.splice(0)) jobs.push(react);
  }
}

/** The executor of a promise that this module settles itself, which spares making its two functions. */
function byThen(): void {}

function borrow(from: object, to: object, names: string[]): void {
  for (const name of names) {
    Object.defineProperty(to, name, { value: Reflect.get(from, name), writable: true, configurable: true });
  }
}

borrow(Promise, JobPromise, ["name", "reject", "all", "allSettled", "any", "race", "try", "withResolvers"]);
borrow(Promise.prototype, JobPromise.prototype, ["catch", "finally"]);

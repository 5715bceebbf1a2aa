// The event loop of one call. Nothing outlives the call, or it would run in the transaction of another.

import clock from "wasi:clocks/monotonic-clock@0.2.12";
import io, { type Pollable } from "wasi:io/poll@0.2.12";
import { console } from "./console.ts";
import { jobs, unhandled } from "./promise.ts";

type Callback = (...values: never[]) => void;

const timers = new Map<number, { due: number; run: () => void }>();
let lastTimer = 0;
/** What to call once each pollable is ready. */
export const waits = new Map<Pollable, () => void>();
/** The host's resources that each request under way holds. */
export const requests = new Set<DisposableStack>();

/** Milliseconds on a clock that never goes back. */
export const now = (): number => Number(clock.now()) / 1e6;

function schedule(id: number, delay: number, run: () => void): number {
  timers.set(id, { due: now() + (Number(delay) || 0), run });
  return id;
}

export function setTimeout(run: Callback, delay = 0, ...values: unknown[]): number {
  return schedule(++lastTimer, delay, () => Reflect.apply(run, undefined, values));
}

export function setInterval(run: Callback, delay = 0, ...values: unknown[]): number {
  const id = ++lastTimer;
  return schedule(id, delay, function again() {
    schedule(id, delay, again);
    Reflect.apply(run, undefined, values);
  });
}

export function clearTimeout(id: number | undefined): void {
  if (id !== undefined) timers.delete(id);
}

export function queueMicrotask(job: () => void): void {
  jobs.push(job);
}

function runJobs(): void {
  while (jobs.length) for (const job of jobs.splice(0)) job();
}

/** Blocks until a pollable is ready or a timer is due, and runs what waited for that. */
function runNextEvent(): void {
  let first: [number, { due: number; run: () => void }] | undefined;
  for (const timer of timers) if (!first || timer[1].due < first[1].due) first = timer;
  if (!first && !waits.size) throw new Error("The handler awaits a promise that nothing is left to settle");

  const delay = first && Math.min(Math.max(first[1].due - now(), 0), 2 ** 31);
  using alarm = delay === undefined ? undefined : clock.subscribeDuration(BigInt(Math.ceil(delay * 1e6)));
  const pollables = alarm ? [alarm, ...waits.keys()] : [...waits.keys()];
  const ready = io.poll(pollables);
  // Both in each round, so that neither a busy timer nor an endless body starves the other.
  if (first && first[1].due <= now()) {
    timers.delete(first[0]);
    first[1].run();
  }
  for (const index of ready) waits.get(pollables[index])?.();
}

/** Gives the value, or runs the loop until the promise has one. */
export function wait<T>(value: T | PromiseLike<T>): T {
  if (typeof (value as PromiseLike<T> | undefined)?.then !== "function") return value as T;
  let outcome: (() => T) | undefined;
  (value as PromiseLike<T>).then(
    (result) => {
      outcome = () => result;
    },
    (error) => {
      outcome = () => {
        throw error;
      };
    },
  );
  for (runJobs(); !outcome; runJobs()) runNextEvent();
  return outcome();
}

/** Runs the jobs that are left, and drops timers and requests. Throws a rejection that nothing handled. */
export function endCall(): void {
  if (!(jobs.length || timers.size || requests.size || unhandled.size)) return;
  try {
    runJobs();
    for (const reason of unhandled.values()) throw reason;
  } finally {
    if (requests.size) console.warn("A call ended before its fetch did, and that request was dropped.");
    for (const resources of requests) resources.dispose();
    for (const left of [timers, waits, requests, unhandled]) left.clear();
    jobs.length = 0;
  }
}

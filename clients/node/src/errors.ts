// What the client throws, and what a duty throws to be heard by the app.

import type { Code, Problem } from "./api.js";

/** The host has refused a request, has failed, or cannot be reached. Programs read `code`. */
export class HostError extends Error {
  override readonly name = "HostError";
  readonly code: Code;
  /** The host's whole answer, such as the `apps` of `service_limit`. There is none where no answer came. */
  readonly problem: Problem | undefined;

  constructor(
    code: Code,
    message: string,
    { problem, ...options }: { problem?: Problem; cause?: unknown } = {},
  ) {
    super(message, options);
    this.code = code;
    this.problem = problem;
  }
}

/** Fails a duty with a message that the app reads. Of any other error, it learns only that there was one. */
export class Refusal extends Error {
  override readonly name = "Refusal";
}

/** Told of errors that no caller waits for, such as those of a duty's callback. */
export type OnError = (error: unknown) => void;

export function hasCode(error: unknown, code: Code): boolean {
  return error instanceof HostError && error.code === code;
}

/** Whether a request got no answer, so that it may or may not have taken effect. */
export function isUnanswered(error: unknown): boolean {
  return error instanceof HostError && !error.problem;
}

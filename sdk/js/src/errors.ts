// The two errors that mean something: the app says no, and the host says no.

/**
 * The app says no, in words for whoever asked: a tool's model, or a route's page. Anything else that a handler
 * throws is a fault, whose message only the log gets.
 *
 * Nothing of a refused call takes effect. Refuse before you write: afterwards a page gets the message with
 * 500 `guest_error`, in place of `status` and `code`.
 */
export class Refusal extends Error {
  override readonly name = "Refusal";
  /** For the page's code to tell refusals apart. */
  readonly code: string;
  /** A route's HTTP status. */
  readonly status: number;

  constructor(message: string, { code = "refused", status = 400 } = {}) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** The host said no. */
export class HostError extends Error {
  override readonly name = "HostError";
  /** Stable, such as `not_granted` or `quota_exceeded`. */
  readonly code: string;

  constructor(code: string, detail: string) {
    super(`${detail} (${code})`);
    this.code = code;
  }
}

// Takes requests from the event stream, runs each once, and sends its reply.

import { setMaxListeners } from "node:events";
import type { DutyReply, DutyRequest } from "./api.js";
import { type Duties, kindsOf, perform } from "./duties.js";
import { HostError, hasCode, isUnanswered, type OnError, Refusal } from "./errors.js";
import type { Host } from "./host.js";
import { pause, type Wire } from "./wire.js";

export class Desk {
  /** The requests that have come and not ended, answered ones too. A new stream brings those again. */
  readonly #held = new Map<string, AbortController>();

  constructor(
    private readonly host: Host,
    private readonly wire: Wire,
    private readonly duties: Duties,
    private readonly onError: OnError,
  ) {}

  /** Serves until `signal`, or until the host refuses the stream. */
  async serve(signal: AbortSignal, onConnected: () => void): Promise<void> {
    const duties = kindsOf(this.duties).join();
    if (!duties) return onConnected();
    try {
      for await (const event of this.wire.events(
        () => ({ duties, held: [...this.#held.keys()].join() }),
        signal,
      )) {
        if (event.type === "reset") onConnected();
        if (event.type === "request") this.#begin(event.request);
        if (event.type === "request.ended") this.#end(event.id);
      }
    } finally {
      for (const id of this.#held.keys()) this.#end(id);
    }
  }

  #begin(request: DutyRequest): void {
    if (this.#held.has(request.id)) return;
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    this.#held.set(request.id, ending);
    this.#answer(request, ending.signal).catch(this.onError);
  }

  #end(id: string): void {
    this.#held.get(id)?.abort();
    this.#held.delete(id);
  }

  async #answer(request: DutyRequest, signal: AbortSignal): Promise<void> {
    let isConfirmed = false;
    try {
      const context = { signal, host: this.host };
      const reply = await perform(this.duties as Required<Duties>, request, context, this.wire);
      isConfirmed = (await this.#reply(request.id, reply, signal)) && reply.type === "confirmed";
    } catch (error) {
      if (signal.aborted) return;
      const isRefusal = error instanceof Refusal;
      const detail = isRefusal ? error.message : `the host application failed at \`${request.type}\``;
      await this.#reply(request.id, { type: "failed", detail }, signal);
      if (!isRefusal) throw error;
    }
    if (isConfirmed && request.type === "confirm_append") await this.duties.confirmAppend?.append(request);
  }

  /** Whether the host has accepted the reply. It accepts only one, so sending it again is safe. */
  async #reply(request: string, body: DutyReply, ended: AbortSignal): Promise<boolean> {
    let lost: unknown;
    while (!ended.aborted) {
      try {
        // Not under `ended`: the end that this very reply causes may arrive before its acceptance.
        await this.wire.request("POST /v1/requests/{request}", { request, body });
        return true;
      } catch (error) {
        if (hasCode(error, "no_such_request")) break;
        // The target of a confirmation has gone meanwhile, and the page has been told the same.
        if (error instanceof HostError && [404, 409].includes(error.problem?.status ?? 0)) return false;
        if (!isUnanswered(error)) throw error;
        lost = error;
        await pause(ended);
      }
    }
    if (lost && body.type === "confirmed") {
      const detail = `the answer to the confirmation of request ${request} was lost, so it counts as refused here`;
      this.onError(new HostError("unavailable", detail, { cause: lost }));
    }
    return false;
  }
}

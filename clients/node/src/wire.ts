// Requests to the control API. They use `node:http`, since `fetch` gives up on an answer after five minutes.

import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import type { HostEvent, Operations, Problem } from "./api.js";
import { HostError, isUnanswered } from "./errors.js";

/** A request of the control API, such as `"PUT /v1/sessions/{session}"`. */
export type Operation = Exclude<keyof Operations, "GET /v1/events">;
/** The parameters of its path and its query, and its `body`. */
export type Input<O extends keyof Operations> = Operations[O]["input"];
/** Its answer. */
export type Result<O extends Operation> = Operations[O]["result"];

/** Where a host listens, as `wakehost serve` prints it. */
export interface Address {
  url: string;
  token: string;
}

/** The server closes an idle connection after a minute, and a request must not race that. */
const IDLE_MS = 30_000;
/** A quiet stream has a comment every 15 seconds, so one that is silent for this long is stuck. */
const SILENCE_MS = 50_000;
const RETRY_MS = 250;

interface Ending {
  signal?: AbortSignal | undefined;
  /** On `signal`, only says that we are leaving, so that an answer already on its way still arrives. */
  linger?: boolean;
}

export class Wire {
  readonly #agent = new Agent({ keepAlive: true, timeout: IDLE_MS });

  constructor(readonly address: Address) {}

  async request<O extends Operation>(operation: O, input: Input<O>, ending: Ending = {}): Promise<Result<O>> {
    const response = await this.#send(operation, input, ending);
    const body = await this.#read(response, ending.signal);
    return response.headers["content-type"] === "application/json" ? JSON.parse(body) : body || undefined;
  }

  /** The events of one stream after another, each begun by a `reset`, until `signal`. */
  async *events(input: () => Input<"GET /v1/events">, signal: AbortSignal): AsyncGenerator<HostEvent, void> {
    while (!signal.aborted) {
      try {
        yield* this.stream(input(), signal);
      } catch (error) {
        if (!signal.aborted && !isUnanswered(error)) throw error;
      }
      await pause(signal);
    }
  }

  /** The events of one stream. The first is a `reset`, as it has none of the changes before it. */
  async *stream(input: Input<"GET /v1/events">, signal: AbortSignal): AsyncGenerator<HostEvent, void> {
    const response = await this.#send("GET /v1/events", input, { signal });
    response.setEncoding("utf8").setTimeout(SILENCE_MS, () => response.destroy());
    try {
      yield { type: "reset" };
      let unfinished = "";
      for await (const chunk of response) {
        const [first, ...rest] = (chunk as string).split("\n");
        const lines = [unfinished + first, ...rest];
        unfinished = lines.pop() ?? "";
        // An event's JSON is one line, and repeats its name.
        for (const line of lines)
          if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
      }
    } catch (cause) {
      throw this.#unanswered(cause, signal);
    } finally {
      response.destroy();
    }
  }

  async #send(operation: string, input: object, { signal, linger }: Ending): Promise<IncomingMessage> {
    signal?.throwIfAborted();
    const { body, ...parameters }: Record<string, unknown> = { ...input };
    const [method, template = ""] = operation.split(" ");
    // A string cut between the halves of a character is JSON that the host would refuse.
    const json = JSON.stringify(body, (_, value) =>
      typeof value === "string" ? value.toWellFormed() : value,
    );
    const outgoing = request(this.address.url, {
      method,
      path: target(template, parameters),
      headers: {
        authorization: `Bearer ${this.address.token}`,
        "content-type": "application/json",
        "content-length": Buffer.byteLength(json ?? ""),
      },
      agent: this.#agent,
    });
    const leave = () => (linger && outgoing.socket ? outgoing.socket.end() : outgoing.destroy());
    signal?.addEventListener("abort", leave);
    outgoing.on("close", () => signal?.removeEventListener("abort", leave));
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on("response", resolve).on("error", (cause) => reject(this.#unanswered(cause, signal)));
      outgoing.end(json);
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const answer = await this.#read(response, signal);
    const problem: Problem =
      response.headers["content-type"] === "application/problem+json"
        ? JSON.parse(answer)
        : {
            status,
            title: response.statusMessage,
            code: "bad_request",
            detail: `${operation} got HTTP ${status}`,
          };
    throw new HostError(problem.code, problem.detail, { problem });
  }

  #read(response: IncomingMessage, signal: AbortSignal | undefined): Promise<string> {
    return text(response).catch((cause) => Promise.reject(this.#unanswered(cause, signal)));
  }

  #unanswered(cause: unknown, signal: AbortSignal | undefined): unknown {
    if (signal?.aborted) return signal.reason;
    return new HostError("unavailable", `the host at ${this.address.url} did not answer: ${cause}`, {
      cause,
    });
  }
}

/** The path and the query. No `URL` is made of them, which would resolve an id such as `..`. */
function target(template: string, parameters: Record<string, unknown>): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  const query = new Map(given.map(([name, value]) => [name, String(value)]));
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = query.get(name);
    if (!value) throw new TypeError(`${template} needs \`${name}\``);
    query.delete(name);
    return encodeURIComponent(value);
  });
  return query.size ? `${path}?${new URLSearchParams([...query])}` : path;
}

/** The wait before trying again, which `signal` cuts short. */
export function pause(signal: AbortSignal): Promise<void> {
  return setTimeout(RETRY_MS, undefined, { signal }).catch(() => {});
}

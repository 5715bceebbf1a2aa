// What the host application's agent can do during a run of a private session.

import type { Permission, RunAnswer, RunReport, ToolOutput } from "./api.js";
import { hasCode } from "./errors.js";
import type { Wire } from "./wire.js";

/** An active run. Once it has ended, `call`, `permit` and `ask` reject. */
export interface Run {
  /** Passes on what the agent says, or does with a tool of yours. Reports keep their order, awaited or not. */
  report(event: RunReport): Promise<void>;
  /** Calls one of the app's own tools, and reports that. */
  call(name: string, args?: unknown): Promise<ToolOutput>;
  /** Asks whether the agent may use a tool, this once. It waits while someone can answer. */
  permit(name: string, args?: unknown): Promise<Permission>;
  /** Puts the agent's question to whoever listens. It waits while someone can answer. */
  ask(question: string): Promise<RunAnswer>;
}

/** Runs `agent`, and gives its last message once all its reports have been sent. */
export async function attend(
  wire: Wire,
  run: string,
  signal: AbortSignal,
  agent: (run: Run) => string | Promise<string>,
): Promise<string> {
  let reported: Promise<unknown> = Promise.resolve();
  const inOrder = <T>(send: () => Promise<T>) => reported.then(send);
  try {
    return await agent({
      report(body) {
        const sent = inOrder(() => wire.request("POST /v1/runs/{run}/events", { run, body })).catch(
          (error) => {
            // An agent hears of its run's end a moment late, and what it says meanwhile is no fault.
            if (!signal.aborted && !hasCode(error, "no_such_turn")) throw error;
          },
        );
        reported = sent.catch(() => {});
        return sent;
      },
      call: (name, args) =>
        inOrder(() =>
          wire.request("POST /v1/runs/{run}/calls", { run, body: { name, arguments: args } }, { signal }),
        ),
      permit: (name, args) =>
        inOrder(() =>
          wire.request(
            "POST /v1/runs/{run}/permissions",
            { run, body: { name, arguments: args } },
            { signal },
          ),
        ),
      ask: (question) =>
        inOrder(() => wire.request("POST /v1/runs/{run}/questions", { run, body: { question } }, { signal })),
    });
  } finally {
    await reported;
  }
}

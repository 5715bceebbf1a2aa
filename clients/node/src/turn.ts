// A turn: one run of the agent in a session.

import type { ToolOutput, TurnInfo } from "./api.js";
import { hasCode } from "./errors.js";
import type { Wire } from "./wire.js";

/** An active turn. Its session starts no other until it is finished. */
export interface Turn extends TurnInfo {
  /** Calls a tool, by the name that the model sees. A failure that the model should read has `isError`. */
  call(name: string, args?: unknown): Promise<ToolOutput>;
  /** Finishes it, unless it has ended already. */
  finish(): Promise<void>;
}

export function turnOf(wire: Wire, info: TurnInfo): Turn {
  return {
    ...info,
    call: (name, args) =>
      wire.request("POST /v1/sessions/{session}/calls", {
        session: info.sessionId,
        body: { name, arguments: args },
      }),
    finish: () =>
      wire.request("DELETE /v1/turns/{turn}", { turn: info.id }).catch((error) => {
        if (!hasCode(error, "no_such_turn")) throw error;
      }),
  };
}

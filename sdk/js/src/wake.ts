// Starting a turn in a chat: at once, or through a monitor.

import hostMonitors from "wakehost:host/monitors@0.1.0";
import host from "wakehost:host/wake@0.1.0";
import { ask, effects, maybeText, stage, text } from "./boundary.ts";

export interface WakeRequest {
  userId: string;
  /** Without one, the wake is missed. */
  sessionId: string | undefined;
  /** Trimmed, it must hold 1 to 2,000 UTF-16 code units. */
  message: string;
  /** At most six of the app's tools, which answer the wake. */
  tools?: readonly string[];
  /** 1 to 120 of `A-Z a-z 0-9 . : _ -`. Joins a waiting wake that has the same key. */
  key?: string;
}

export type Outcome =
  /** In the chat's queue, which is no proof that the agent answers. `wake.ended` repeats the `id`. */
  | { status: "delivered"; id: string; joined: boolean }
  /** No such chat. */
  | { status: "missed" }
  /** The request broke the contract, or was good and could not be admitted. Nothing retries it. */
  | { status: "refused" | "failed"; code: string; detail: string };

/** Starts a turn in a chat once the call commits. Only a route or a monitor can. */
export function wake({ userId, sessionId, message, tools = [], key }: WakeRequest): Outcome {
  const { tag, val } = host.wake({
    userId: text(userId, "userId"),
    sessionId: maybeText(sessionId, "sessionId"),
    message: text(message, "message"),
    tools: tools.map((tool) => text(tool, "a tool's name")),
    key: maybeText(key, "key"),
  });
  if (tag === "delivered") effects.staged = true;
  return { status: tag, ...val } as Outcome;
}

/** Takes back a delivery, as for an undo. Throws a `HostError` if its turn has started. */
export function withdraw(id: string): void {
  stage(() => host.withdraw(text(id, "id")));
}

export interface Target {
  userId: string;
  sessionId: string;
  monitor: string;
}

/** A caller may have no session, and the host then says `no_such_session`. */
type TargetRequest = Omit<Target, "sessionId"> & { sessionId: string | undefined };

function target({ userId, sessionId, monitor }: TargetRequest): Target {
  return {
    userId: text(userId, "userId"),
    sessionId: text(sessionId ?? "", "sessionId"),
    monitor: text(monitor, "monitor"),
  };
}

/** Points a monitor of the manifest at a chat, so that its lines wake that chat. */
export const monitors = {
  arm: (request: TargetRequest): void => stage(() => hostMonitors.arm(target(request))),
  disarm: (request: TargetRequest): void => stage(() => hostMonitors.disarm(target(request))),
  armed: (monitor: string): Target[] => ask(() => hostMonitors.armed(text(monitor, "monitor"))),
};

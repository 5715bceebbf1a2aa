// What the package's types accept and refuse, checked by compiling this file.

import {
  type Change,
  type DutyRequest,
  HostError,
  type SessionInfo,
  startHost,
  type TurnInfo,
} from "wakehost-client";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
type Variant<Union, Tag> = Extract<Union, { type: Tag }>;

export const exact: [
  Same<SessionInfo["activeTurn"], string | null>,
  Same<TurnInfo["prompt"], string | null>,
  Same<Variant<Change, "tool.called">["turn"], string | null>,
  Same<Variant<Change, "tool.called">["shownArguments"], unknown>,
  Same<Variant<Change, "window.changed">["mode"], "inline" | "window">,
  Same<Variant<DutyRequest, "read_chat">["before"], string | null>,
  Same<Variant<DutyRequest, "run_agent">["hostTools"], string[]>,
] = [true, true, true, true, true, true, true];

const host = await startHost({
  state: "state",
  duties: {
    async runAgent({ id, userId, prompt }, { report, signal }) {
      // @ts-expect-error: only the host ends a run
      await report({ type: "turn.finished", outcome: "completed", text: "" });
      return `${id} ${userId} ${prompt} ${signal.aborted}`;
    },
    // @ts-expect-error: a confirmation is a boolean
    confirmMode: () => "yes",
  },
});

for await (const change of host.changes()) {
  if (change.type === "agent.event" && change.event.type === "text.delta") change.event.text.trim();
  // @ts-expect-error: not every change is of a session
  change.sessionId;
}

(await host.request("GET /v1/apps")).map((app) => app.failure?.trim());
// @ts-expect-error: there may be no turn
(await host.request("POST /v1/turns/next")).id;
// @ts-expect-error: the path needs `user`
await host.request("GET /v1/users/{user}/account");
// @ts-expect-error: the body needs `userId`
await host.request("PUT /v1/sessions/{session}", { session: "chat", body: { title: "Plans" } });
// @ts-expect-error: there is no such request
await host.request("GET /v1/chats");
// @ts-expect-error: there is no such code
new HostError("broken", "");

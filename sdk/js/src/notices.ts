// What an app hears of things that happened outside it.

import { Context } from "./context.ts";
import type { Message } from "./granted.ts";
import { wait } from "./runtime/loop.ts";

/** How a delivery ended. Only `answered` means that one of its tools succeeded. */
export type Ending = "answered" | "unanswered" | "interrupted" | "withdrawn";

/** How a run of a private session ended. */
export type RunOutcome = "completed" | "failed" | "cancelled" | "interrupted";

/** An event of a run in a private session. The last has the agent's last message, or why there is none. */
export type AgentEvent = { runId: string } & (
  | { type: "turn.started"; prompt: string }
  | { type: "text.delta"; text: string }
  | { type: "tool.started"; callId: string; name: string; arguments: unknown }
  | { type: "tool.finished"; callId: string; name: string; isError: boolean }
  | { type: "permission.requested"; requestId: string; tool: string; arguments: unknown }
  | { type: "question.requested"; requestId: string; question: string }
  | { type: "turn.finished"; outcome: RunOutcome; text: string }
);

/** An event of a chat that the app observes. */
export type ChatEvent =
  | { type: "turn.started"; turnId: string; source: "person" | "plugin" }
  | { type: "text.delta"; text: string }
  | ({ type: "message" } & Message)
  | { type: "turn.finished"; turnId: string };

type Family<Name extends string, Events extends { type: string }> = {
  [Event in Events as `${Name}.${Event["type"] | "*"}`]: Event;
};

/** The data of each kind of notice. */
export interface Notices extends Family<"agent", AgentEvent>, Family<"chat", ChatEvent> {
  "wake.ended": { id: string; key: string | null; ending: Ending };
  "session.deleted": Record<string, never>;
}

/** The WIT's `notice`. */
export interface RawNotice {
  kind: string;
  userId: string | null;
  sessionId: string | null;
  data: string;
}

/** The context of a notice. */
export class NoticeContext extends Context {
  readonly kind: string;
  readonly userId: string;
  /** The chat that it is about or, for `agent.*`, the private session. */
  readonly sessionId: string;

  constructor(notice: RawNotice) {
    super();
    this.kind = notice.kind;
    // Every kind that a handler can hear has both.
    this.userId = notice.userId as string;
    this.sessionId = notice.sessionId as string;
  }
}

export type NoticeHandler<Data> = (ctx: NoticeContext, data: Data) => unknown;

export const listeners: { kind: string; handler: NoticeHandler<never> }[] = [];

function dataOf({ kind, data }: RawNotice): unknown {
  const type = /^(?:agent|chat)\.(.*)/.exec(kind)?.[1];
  return type ? { type, ...JSON.parse(data) } : JSON.parse(data);
}

export function runNotice(notice: RawNotice): void {
  for (const { kind, handler } of listeners) {
    const hears = kind.endsWith(".*") ? notice.kind.startsWith(kind.slice(0, -1)) : notice.kind === kind;
    if (hears) wait(handler(new NoticeContext(notice), dataOf(notice) as never));
  }
}

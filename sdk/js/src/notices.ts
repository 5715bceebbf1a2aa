// What an app hears of things that happened outside it.

import { Context } from "./context.ts";
import { wait } from "./runtime/loop.ts";

/** How a delivery ended. Only `answered` means that one of its tools succeeded. */
export type Ending = "answered" | "unanswered" | "interrupted" | "withdrawn";

/** The data of each kind of notice. */
export interface Notices {
  "wake.ended": { id: string; key: string | null; ending: Ending };
  "session.deleted": Record<string, never>;
  [kind: `agent.${string}` | `chat.${string}`]: Record<string, unknown>;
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
  readonly userId: string | undefined;
  readonly sessionId: string | undefined;

  constructor(notice: RawNotice) {
    super();
    this.kind = notice.kind;
    this.userId = notice.userId ?? undefined;
    this.sessionId = notice.sessionId ?? undefined;
  }
}

export type NoticeHandler<Data> = (ctx: NoticeContext, data: Data) => unknown;

export const listeners: { kind: string; handler: NoticeHandler<never> }[] = [];

export function runNotice(notice: RawNotice): void {
  for (const { kind, handler } of listeners) {
    const hears = kind.endsWith(".*") ? notice.kind.startsWith(kind.slice(0, -1)) : notice.kind === kind;
    if (hears) wait(handler(new NoticeContext(notice), JSON.parse(notice.data) as never));
  }
}

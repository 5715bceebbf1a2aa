// A report, and where it is kept. Its id is that of the private session that writes it.

import { type Context, Refusal, type RunOutcome } from "wakehost";

export interface Source {
  note: string;
  title: string;
  quote: string;
}

export type Step =
  | { kind: "said"; text: string }
  | { kind: "told"; text: string }
  | { kind: "tool"; callId: string; name: string; input: string; state: "running" | "done" | "failed" };

export interface Report {
  id: string;
  question: string;
  askedAt: number;
  status: "queued" | "working" | RunOutcome;
  /** Why it has no answer. */
  reason?: string;
  /** The latest of what its agent has done. */
  steps: Step[];
  /** What its agent waits for, oldest first. */
  waiting: ({ requestId: string } & ({ tool: string; input: string } | { question: string }))[];
  /** Whether the person has allowed every use of the library for it. */
  trusted: boolean;
  sources: Source[];
}

export type UserContext = Context & { userId: string };

const shelf = (ctx: UserContext) => `report/${encodeURIComponent(ctx.userId)}/`;

export const isOpen = ({ status }: Report) => status === "queued" || status === "working";

export const find = (ctx: UserContext, id = "") => ctx.store.get<Report>(shelf(ctx) + id);

export function get(ctx: UserContext, id: string): Report {
  const report = find(ctx, id);
  if (!report) throw new Refusal("There is no such report.", { code: "no_such_report", status: 404 });
  return report;
}

/** Newest first. */
export function list(ctx: UserContext): Report[] {
  const reports = Array.from(ctx.store.scan<Report>(shelf(ctx)), ([, report]) => report);
  return reports.sort((a, b) => b.askedAt - a.askedAt);
}

/** Keeps a report, and shows it on each of its user's pages. */
export function save(ctx: UserContext, report: Report): void {
  ctx.store.set(shelf(ctx) + report.id, report);
  ctx.events.publish("report", report, { userId: ctx.userId });
}

// An answer can be longer than an event, so it is kept apart, and pages fetch it.
export const answerOf = (ctx: Context, { id }: Report) => ctx.store.get<string>(`answer/${id}`);
export const saveAnswer = (ctx: Context, { id }: Report, text: string) => ctx.store.set(`answer/${id}`, text);

export function remove(ctx: UserContext, { id }: Report): void {
  ctx.store.delete(shelf(ctx) + id);
  ctx.store.delete(`answer/${id}`);
  ctx.events.publish("removed", id, { userId: ctx.userId });
}

// The research desk: each question gets a private session, whose agent searches the person's library.

import { app, Refusal } from "wakehost";
import * as z from "zod";
import { explained, library, notes } from "./library.ts";
import { unlessOver } from "./progress.ts";
import * as reports from "./reports.ts";

const Question = z.object({ question: z.string().trim().min(1).max(1000) });

const promptFor = (question: string) => `Research: ${question}

Search the library, and read the notes that matter. Where the question is unclear, ask the person. Give the passages \
that you rely on to the tool cite. Then answer briefly, in plain text, and mark each claim with its source, as in [1]. \
Say so where the library has no answer.`;

function research(ctx: reports.UserContext, question: string): reports.Report {
  notes(ctx);
  const id = explained("agents", () => {
    const sessionId = ctx.host.agents.create({ userId: ctx.userId });
    // As the backend listens, an approval waits also while no page is open.
    ctx.host.agents.run({ sessionId, prompt: promptFor(question), listen: true });
    return sessionId;
  });
  const blank = { steps: [], waiting: [], trusted: false, sources: [] };
  const report: reports.Report = { id, question, askedAt: Date.now(), status: "queued", ...blank };
  reports.save(ctx, report);
  return report;
}

/** A report as text, for a draft or for the chat's agent. */
function written(ctx: reports.UserContext, report: reports.Report): string {
  const answer = reports.answerOf(ctx, report) ?? `There is no answer: the report is ${report.status}.`;
  const sources = report.sources.map(({ title, note }, index) => `[${index + 1}] ${title} (${note})`);
  return [report.question, answer, sources.join("\n")].filter(Boolean).join("\n\n");
}

app.get("/notes", notes);
app.get("/notes/:note", (ctx) => library(ctx, "read", ctx.params));
app.get("/reports", reports.list);
app.post("/reports", (ctx) => research(ctx, ctx.json(Question).question));

app.get("/reports/:id", (ctx) => {
  const report = reports.get(ctx, ctx.params.id);
  return { answer: reports.answerOf(ctx, report), text: written(ctx, report) };
});

const Answer = z.union([
  z.object({ allow: z.enum(["no", "once", "always"]) }),
  z.object({ text: z.string().trim().min(1).max(1000) }),
]);

app.post("/reports/:id/requests/:request", (ctx) => {
  const [report, answer] = [reports.get(ctx, ctx.params.id), ctx.json(Answer)];
  const [sessionId, always] = [report.id, "allow" in answer && answer.allow === "always"];
  const meant = report.waiting.filter(
    (it) => it.requestId === ctx.params.request || (always && "tool" in it),
  );
  for (const { requestId } of meant) {
    const counts = unlessOver(() =>
      "text" in answer
        ? ctx.host.agents.answer({ sessionId, requestId, text: answer.text })
        : ctx.host.agents.approve({ sessionId, requestId, allow: answer.allow !== "no" }),
    );
    if (counts && "text" in answer) report.steps.push({ kind: "told", text: answer.text });
  }
  const waiting = report.waiting.filter((request) => !meant.includes(request));
  reports.save(ctx, { ...report, waiting, trusted: report.trusted || always });
});

app.post("/reports/:id/cancel", (ctx) => {
  explained("agents", () => ctx.host.agents.cancel(reports.get(ctx, ctx.params.id).id));
});

app.delete("/reports/:id", (ctx) => {
  const report = reports.get(ctx, ctx.params.id);
  const { agents } = ctx.host;
  explained("agents", () => agents.sessions(ctx.userId).includes(report.id) && agents.remove(report.id));
  reports.remove(ctx, report);
});

app.tool(
  "research",
  {
    description: "Has the desk research a question in the person's library, in the background.",
    input: Question,
  },
  (ctx, { question }) => {
    if (reports.find(ctx, ctx.sessionId))
      throw new Refusal("You are the desk's researcher: search the library.");
    return `The desk has begun report ${research(ctx, question).id}. The person follows it on the desk's page.`;
  },
);

app.tool(
  "reports",
  {
    description: "Reads the desk's five latest reports, of those whose question holds `about`.",
    input: z.object({ about: z.string().default("") }),
    annotations: { readOnlyHint: true },
  },
  (ctx, { about }) => {
    const found = reports
      .list(ctx)
      .filter(({ question }) => question.toLowerCase().includes(about.toLowerCase()));
    const texts = found.slice(0, 5).map((report) => written(ctx, report));
    return `Reports: ${found.length}\n\n${texts.join("\n\n---\n\n")}`.trim();
  },
);

const Source = z.object({
  note: z.string().max(200).describe("The note's name in the library"),
  title: z.string().max(200),
  quote: z.string().max(1000),
});

app.tool(
  "cite",
  {
    description: "For the desk's researcher alone: sets the sources of the report, and gives their numbers.",
    input: z.object({ sources: z.array(Source).max(10) }),
  },
  (ctx, { sources }) => {
    const report = reports.find(ctx, ctx.sessionId);
    if (!report || !reports.isOpen(report)) throw new Refusal("No report is being written in this session.");
    reports.save(ctx, { ...report, sources });
    return ["Cited.", ...sources.map(({ quote }, index) => `${quote} [${index + 1}]`)].join("\n");
  },
);

// Follows each run in its report.

import { type AgentEvent, app, HostError, type NoticeContext } from "wakehost";
import { find, isOpen, type Report, save, saveAnswer } from "./reports.ts";

// These keep a report well within one event, however long its agent goes on.
const STEPS = 30;
const TEXT = 1000;

const clipped = (text: string) => (text.length > TEXT ? `${text.slice(0, TEXT)}…` : text);

/** Runs `answer`, unless the request is over, as when it was answered in the side panel. */
export function unlessOver(answer: () => void): boolean {
  try {
    answer();
    return true;
  } catch (error) {
    if (error instanceof HostError && error.code === "no_such_request") return false;
    throw error;
  }
}

function follow(ctx: NoticeContext, report: Report, event: AgentEvent): void {
  const { steps, waiting } = report;
  switch (event.type) {
    case "turn.started":
      report.status = "working";
      break;
    case "text.delta": {
      const last = steps.at(-1);
      if (last?.kind !== "said") steps.push({ kind: "said", text: event.text.slice(-TEXT) });
      else last.text = (last.text + event.text).slice(-TEXT);
      break;
    }
    case "tool.started": {
      const input = clipped(JSON.stringify(event.arguments));
      steps.push({ kind: "tool", callId: event.callId, name: event.name, input, state: "running" });
      break;
    }
    case "tool.finished":
      for (const step of steps) {
        if (step.kind === "tool" && step.callId === event.callId)
          step.state = event.isError ? "failed" : "done";
      }
      break;
    case "permission.requested": {
      const { requestId, tool } = event;
      if (report.trusted)
        unlessOver(() => ctx.host.agents.approve({ sessionId: report.id, requestId, allow: true }));
      else waiting.push({ requestId, tool, input: clipped(JSON.stringify(event.arguments)) });
      break;
    }
    case "question.requested":
      waiting.push({ requestId: event.requestId, question: clipped(event.question) });
      break;
    case "turn.finished":
      report.status = event.outcome;
      report.waiting = [];
      if (event.outcome !== "completed") report.reason = clipped(event.text);
      else {
        saveAnswer(ctx, report, event.text);
        // Its last words are the answer.
        if (steps.at(-1)?.kind === "said") steps.pop();
      }
  }
  report.steps = steps.slice(-STEPS);
  report.waiting = report.waiting.slice(-STEPS);
}

app.on("agent.*", (ctx, event) => {
  const report = find(ctx, ctx.sessionId);
  if (!report || !isOpen(report)) return;
  follow(ctx, report, event);
  save(ctx, report);
});

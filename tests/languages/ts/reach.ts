// The routes and handlers that ../reach.rs uses.

import { app, type NoticeContext } from "wakehost";

app.post(
  "/agents/create",
  ({ host, userId }) => new Response(host.agents.create({ userId, agent: "coder", model: "small" })),
);
app.post("/agents/list", (ctx) => ctx.host.agents.sessions(ctx.userId));
app.post("/agents/run", (ctx) =>
  ctx.host.agents.run({ sessionId: ctx.text(), prompt: "Go", model: "large", listen: true }),
);
app.post("/agents/listen", (ctx) => ctx.host.agents.listen(ctx.text()));
app.post("/agents/cancel", (ctx) => ctx.host.agents.cancel(ctx.text()));
app.post("/agents/remove", (ctx) => ctx.host.agents.remove(ctx.text()));

app.post("/chats/list", (ctx) => {
  const [{ sessionId, title, updatedAt }] = ctx.host.transcripts.chats(ctx.userId);
  return [sessionId, title, updatedAt];
});
app.post("/chats/read", ({ host, userId, sessionId = "" }) => {
  const [{ id, role, text, source, sentAt }] = host.transcripts.read({
    userId,
    sessionId,
    before: "m9",
    limit: 2,
  });
  return [id, role, text, source, sentAt];
});
app.post("/chats/observe", ({ host, userId, sessionId = "" }) =>
  host.transcripts.observe({ userId, sessionId }),
);
app.post("/chats/unobserve", ({ host, sessionId = "" }) => host.transcripts.unobserve(sessionId));

app.post("/connect", ({ host, userId }) => {
  const [{ reference, connector, name, description, inputSchema }] = host.connectors.tools(userId);
  return [connector, name, description, inputSchema, host.connectors.call(reference, { query: "é" })];
});

function heard({ store, sessionId }: NoticeContext, ...fields: unknown[]): void {
  store.set(`heard/${sessionId}`, [...(store.get<unknown[]>(`heard/${sessionId}`) ?? []), fields]);
}

app.on("agent.turn.started", (ctx, { runId, prompt }) => heard(ctx, "started", runId, prompt));
app.on("agent.text.delta", (ctx, { text }) => heard(ctx, "said", text));
app.on("agent.tool.started", (ctx, call) => heard(ctx, "calls", call.callId, call.name, call.arguments));
app.on("agent.tool.finished", (ctx, { callId, name, isError }) =>
  heard(ctx, "called", callId, name, isError),
);
app.on("agent.permission.requested", ({ host, sessionId }, { requestId, tool, arguments: given }) =>
  host.agents.approve({ sessionId, requestId, allow: given === tool }),
);
app.on("agent.question.requested", ({ host, sessionId }, { requestId, question }) =>
  host.agents.answer({ sessionId, requestId, text: `${question} Yes.`, model: "huge" }),
);
app.on("agent.turn.finished", (ctx, { outcome, text }) => heard(ctx, "finished", outcome, text));

app.on("chat.*", (ctx, event) => {
  if (event.type === "turn.started") heard(ctx, "began", event.turnId, event.source);
  if (event.type === "text.delta") heard(ctx, "wrote", event.text);
  if (event.type === "message") heard(ctx, "sent", event.text, event.sentAt);
  if (event.type === "turn.finished") heard(ctx, "ended", event.turnId);
});

// The guest of ../README.md.

import { app, type CallContext, HostError, Refusal, type RouteContext } from "wakehost";
import * as z from "zod";
import "./reach.ts";
import "./runtime.ts";
import "./sdk.ts";

const asText = (bytes: Uint8Array | undefined) => bytes && new TextDecoder().decode(bytes);
const found = (body: Uint8Array | undefined) => new Response(body, { status: body ? 200 : 404 });

function explode(): never {
  throw new Error("the secret is 42");
}

function chats(ctx: CallContext): string {
  try {
    ctx.host.transcripts.chats(ctx.userId);
    return "ok";
  } catch (error) {
    if (error instanceof HostError) return error.code;
    throw error;
  }
}

function publish(ctx: CallContext): void {
  ctx.events.publish("said", { said: true }, { sessionId: ctx.sessionId as string });
}

function wake(ctx: RouteContext, message: string): string {
  const { userId, sessionId } = ctx;
  const outcome = ctx.host.wake({
    userId,
    sessionId,
    message,
    tools: ["answer"],
    key: ctx.request.query || undefined,
  });
  if (outcome.status === "delivered") return outcome.joined ? "joined" : "delivered";
  return outcome.status === "missed" ? "missed" : `${outcome.status} ${outcome.code}`;
}

app.post("/echo", (ctx) => {
  return new Response([ctx.request.query, ctx.headers.get("X-Probe"), ctx.text()].join("|"), { status: 201 });
});
app.get("/caller", (ctx) => new Response([ctx.userId, ctx.sessionId, ctx.scope].join("|")));
app.put("/value", (ctx) => ctx.store.setBytes(ctx.request.query, ctx.request.body));
app.get("/value", (ctx) => found(ctx.store.getBytes(ctx.request.query)));
app.delete("/value", (ctx) => ctx.store.delete(ctx.request.query));
app.get("/values", (ctx) => {
  const entries = ctx.store.scanBytes(ctx.request.query).map(([key, value]) => `${key}=${asText(value)};`);
  return new Response(entries.toArray().join(""));
});
app.put("/file", (ctx) => ctx.files.write(ctx.request.query, ctx.request.body));
app.get("/file", (ctx) => found(ctx.files.read(ctx.request.query)));
app.post("/publish", publish);
app.post("/wake", (ctx) => new Response(wake(ctx, ctx.text())));
for (const action of ["arm", "disarm"] as const) {
  app.post(`/${action}`, (ctx) => {
    ctx.host.monitors[action]({ userId: ctx.userId, sessionId: ctx.sessionId, monitor: "inbox" });
    return ctx.host.monitors.armed("inbox").length;
  });
}
app.get("/setting", (ctx) => new Response(ctx.settings.get("greeting") ?? "unset"));
app.get("/chats", (ctx) => new Response(chats(ctx)));
app.post("/log", (ctx) => {
  ctx.log.info("logged", ctx.text());
  console.log(`printed ${ctx.text()}`);
});
app.get("/random", () => Math.random());
app.post("/fault", (ctx) => {
  ctx.store.setBytes("fault", "x");
  explode();
});
app.post("/soak", async (ctx) => {
  ctx.store.setBytes("soak", ctx.request.body);
  const value = await ctx.store.getBytes("soak");
  ctx.store.scanBytes("soak").toArray();
  ctx.settings.get("greeting");
  ctx.host.monitors.armed("inbox");
  publish(ctx);
  wake(ctx, "");
  chats(ctx);
  return new Response(value);
});

app.tool(
  "answer",
  {
    description: "Answers a wake.",
    input: z.object({ text: z.string(), secret: z.string().optional() }),
    output: z.object({ text: z.string() }),
    sealed: ["secret"],
  },
  (ctx, { text }) => {
    ctx.store.setBytes("answer", text);
    return { text: `Heard ${text}.`, structured: { text }, terminate: true };
  },
);
app.tool("refuse", { description: "Refuses." }, async () => {
  throw new Refusal("It is not your turn.");
});
app.tool("fault", { description: "Fails." }, explode);
app.onLoad((_, scope) => {
  if (scope === "project") app.tool("scoped", { description: "Names the scope." }, (ctx) => ctx.scope);
});

app.monitor("inbox", (ctx) => {
  const line = asText(ctx.store.getBytes("inbox"));
  if (line === undefined) return [];
  ctx.store.delete("inbox");
  return [line];
});

app.on("wake.ended", (ctx, { ending }) => {
  ctx.store.setBytes("ending", ending);
  ctx.events.publish("ended");
});

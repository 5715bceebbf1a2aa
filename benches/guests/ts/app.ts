// The main job, as the Rust guest does it.
import { app, type Context, Refusal } from "wakehost";
import * as z from "zod";

function raise(ctx: Context): number {
  const key = String(ctx.sessionId);
  const ply = (ctx.store.get<number>(key) ?? 0) + 1;
  ctx.store.set(key, ply);
  return ply;
}

app.post("/move", (ctx) => {
  const { userId, sessionId } = ctx;
  const ply = raise(ctx);
  const { status } = ctx.host.wake({ userId, sessionId, message: `Answer ply ${ply}.`, tools: ["answer"] });
  if (status !== "delivered") throw new Refusal(`The wake was ${status}.`);
  return ply;
});

app.tool("answer", { description: "Answers a move.", input: z.object({ ply: z.int() }) }, (ctx, { ply }) => {
  if (raise(ctx) !== ply + 1) throw new Refusal("That is not the latest ply.");
  ctx.events.publish("ply", ply + 1, { sessionId: String(ctx.sessionId) });
  return { text: "Played.", terminate: true };
});

import { app, type Context } from "wakehost";
import * as z from "zod";

/** Adds to the count, and tells the open pages. */
function add(ctx: Context, amount: number): number {
  const count = (ctx.store.get<number>("count") ?? 0) + amount;
  ctx.store.set("count", count);
  ctx.events.publish("count", { count });
  return count;
}

app.get("/count", (ctx) => ({ count: ctx.store.get<number>("count") ?? 0 }));

app.post("/count", (ctx) => {
  const count = add(ctx, 1);
  const { userId, sessionId } = ctx;
  const message = `The person raised the count to ${count}. Add to it.`;
  const outcome = ctx.host.wake({ userId, sessionId, message, tools: ["add"] });
  return { count, wake: outcome.status };
});

app.tool(
  "add",
  { description: "Adds to the count.", input: z.object({ amount: z.int().describe("How much to add") }) },
  (ctx, { amount }) => ({ text: `The count is ${add(ctx, amount)}.`, terminate: true }),
);

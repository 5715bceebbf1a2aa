// Routes and tools that use what the suite of all languages leaves out.

import { app, type CallContext, HostError, Refusal } from "wakehost";
import * as z from "zod";

/** The code of the `HostError` that `run` throws. */
function codeOf(run: () => unknown): string {
  try {
    run();
    return "ok";
  } catch (error) {
    if (error instanceof HostError) return error.code;
    throw error;
  }
}

app.get("/shelves/:shelf/*rest", (ctx) => [ctx.params.shelf, ctx.params.rest]);
app.post("/typed", (ctx) => ctx.json(z.object({ size: z.int(), unit: z.string().default("cm") })));
app.post("/refuse", () => {
  throw new Refusal("That cell is taken.", { code: "cell_taken", status: 409 });
});
function writeThenRefuse(ctx: CallContext): never {
  ctx.store.set("half", true);
  throw new Refusal("Too late.");
}
app.post("/write-then-refuse", writeThenRefuse);
app.tool("write_then_refuse", { description: "Refuses late." }, writeThenRefuse);
app.post("/wrong-type", (ctx) => ctx.store.set(7 as unknown as string, 1));
app.post("/surrogate", (ctx) => {
  ctx.store.set("half \ud83c", "half \ud83c");
  console.log("half \ud83c");
  return ctx.store.get("half \ud83c") === "half \ud83c";
});

app.post("/many", (ctx) => {
  for (let n = 1000; n < 1250; n++) ctx.store.set(`many/${n}`, { n });
  const all = ctx.store.scan<{ n: number }>("many/").toArray();
  return { count: all.length, next: ctx.store.scan("many/", "many/1100").next().value };
});

app.post("/files", ({ files }) => {
  files.mkdir("notes/old");
  files.mkdir("notes/old");
  files.write("notes/draft.md", new TextEncoder().encode("--é").subarray(2));
  files.append("notes/draft.md", "!");
  files.rename("notes/draft.md", "notes/a b.md");
  const listed = files.list("notes");
  const { size, isFolder, modifiedAt } = files.stat("notes/a b.md") ?? {};
  const text = files.readText("notes/a b.md");
  for (const path of ["notes/a b.md", "notes/a b.md", "notes/old"]) files.remove(path);
  return {
    listed,
    stat: [size, isFolder, Number(modifiedAt) > 1e12],
    text,
    left: [files.list(), files.list("notes")],
    outside: codeOf(() => files.read("../outside")),
  };
});
app.put("/fill", (ctx) => codeOf(() => ctx.files.write("large", new Uint8Array(3 << 20))));

app.post("/undo", (ctx) => {
  const outcome = ctx.host.wake({ userId: ctx.userId, sessionId: ctx.sessionId, message: "Never mind" });
  if (outcome.status === "delivered") ctx.host.withdraw(outcome.id);
});

app.get("/granted", ({ host: { agents, transcripts, connectors }, userId, sessionId = "" }: CallContext) => {
  const calls = [
    () => agents.create({ userId }),
    () => agents.run({ sessionId, prompt: "Hello", listen: true }),
    () => agents.answer({ sessionId, requestId: "1", text: "Yes", model: "small" }),
    () => agents.approve({ sessionId, requestId: "1", allow: true }),
    () => agents.sessions(userId),
    () => agents.listen(sessionId),
    () => agents.cancel(sessionId),
    () => agents.remove(sessionId),
    () => transcripts.read({ userId, sessionId }),
    () => transcripts.observe({ userId, sessionId }),
    () => connectors.tools(userId),
    () => connectors.call("reference", { a: 1 }),
  ];
  transcripts.unobserve(sessionId);
  return [...new Set(calls.map(codeOf))];
});

app.tool(
  "draw",
  {
    description: "Draws.",
    input: z.discriminatedUnion("action", [
      z.object({ action: z.literal("dot"), size: z.int().default(1) }),
      z.object({ action: z.literal("line"), to: z.int().refine((to) => to % 2 === 0, "must be even") }),
    ]),
    annotations: { readOnlyHint: true },
  },
  (_, input) => ({ structured: input, media: [{ mediaType: "image/png", data: Uint8Array.of(137, 80) }] }),
);

app.monitor("broken", () => {
  throw new Refusal("The server is down.");
});

app.onLoad((_, scope) => console.info(`loaded "${scope}"`));
app.on("session.deleted", (ctx) => ctx.events.publish("deleted", ctx.sessionId, { userId: ctx.userId }));

// What the SDK's types must reject. This file is checked, and never built.

import { app } from "wakehost";
import * as z from "zod";

const input = z.object({ move: z.string() });
const output = z.object({ score: z.number() });

// @ts-expect-error: only an argument can be sealed
app.tool("a", { description: "", input, sealed: ["moves"] }, () => "");
// @ts-expect-error: the arguments have the schema's type
app.tool("b", { description: "", input }, (_, { move }) => move.toFixed());
// @ts-expect-error: the structured result has the output's type
app.tool("c", { description: "", output }, () => ({ structured: { score: "high" } }));
// @ts-expect-error: the path has no such part
app.get("/notes/:name", (ctx) => ctx.params.id);
// @ts-expect-error: only a delivered wake has an id
app.post("/ask", (ctx) => ctx.host.wake({ ...ctx, message: "Hello" }).id);
// @ts-expect-error: no wake ends so
app.on("wake.ended", (_, { ending }) => ending === "done");
// @ts-expect-error: there is no such notice
app.on("agent.turn.ended", () => {});
// @ts-expect-error: only some of a family have a text
app.on("agent.*", (_, event) => event.text);
// @ts-expect-error: a poll has no caller
app.monitor("m", (ctx) => [ctx.userId]);
// @ts-expect-error: the guest has no sockets
new WebSocket("");

// One app as a Node process, with wakehost's addresses: `node node.mjs http|stdio FOLDER`.
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import Database from "better-sqlite3";
import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import * as z from "zod";

const [mode, folder] = process.argv.slice(2);

const db = new Database(join(folder, "app.db"));
db.pragma("journal_mode = WAL");
// In WAL mode the default is NORMAL, under which a power cut loses commits that were acknowledged.
db.pragma("synchronous = FULL");
db.pragma("fullfsync = ON");
db.exec(`
  CREATE TABLE IF NOT EXISTS store (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS wakes (chat TEXT, id INTEGER, message TEXT, started INTEGER, PRIMARY KEY (chat, id))
    WITHOUT ROWID;
`);
const get = db.prepare("SELECT value FROM store WHERE key = ?").pluck();
const set = db.prepare("INSERT INTO store VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value");
const queueWake = db.prepare("INSERT INTO wakes VALUES (?, ?, ?, 0)");
const nextWake = db.prepare(
  "SELECT id, message FROM wakes WHERE chat = ? AND NOT started ORDER BY id LIMIT 1",
);
const startWake = db.prepare("UPDATE wakes SET started = 1 WHERE chat = ? AND id = ?");
const endWake = db.prepare("DELETE FROM wakes WHERE chat = ? AND id = ?");

/** @param {string} key */
function raise(key) {
  const count = (get.get(key) ?? 0) + 1;
  set.run(key, count);
  return count;
}

const count = db.transaction(raise);
const move = db.transaction((chat) => {
  const ply = raise(chat);
  queueWake.run(chat, ply, `Answer ply ${ply}.`);
  return ply;
});
const answer = db.transaction((chat, ply) => {
  if (raise(chat) !== ply + 1) throw new Error("That is not the latest ply.");
});

const mcp = new McpServer({ name: "bench", version: "0.1.0" });
mcp.registerTool(
  "bench__add",
  { description: "Adds two numbers.", inputSchema: { a: z.int(), b: z.int() } },
  ({ a, b }) => ({ content: [{ type: "text", text: String(a + b) }] }),
);

const Answer = z.object({ ply: z.int() });
const tools = [
  { name: "bench__answer", description: "Answers a move.", inputSchema: z.toJSONSchema(Answer) },
];
const Call = z.object({ name: z.literal("bench__answer"), arguments: Answer });
const [wakes, plies] = [new EventEmitter(), new EventEmitter()];
let state = get.get("state") ?? "";

const app = new Hono();
app.get("/t/:chat/api/store/state", (c) => c.text(state));
app.put("/t/:chat/api/store/state", async (c) => {
  state = await c.req.text();
  set.run("state", state);
  return c.body(null, 204);
});
app.post("/t/:chat/api/count", (c) => c.json(count("count")));
app.post("/t/:chat/api/move", (c) => {
  const ply = move(c.req.param("chat"));
  wakes.emit(c.req.param("chat"));
  return c.json(ply);
});
app.get("/t/:chat/events", (c) =>
  streamSSE(c, async (stream) => {
    const send = (/** @type {number} */ ply) => stream.writeSSE({ event: "ply", data: String(ply) });
    plies.on(c.req.param("chat"), send);
    await new Promise((resolve) => stream.onAbort(resolve));
    plies.off(c.req.param("chat"), send);
  }),
);
app.post("/v1/turns/next", async (c) => {
  const chat = c.req.query("session");
  const wake = nextWake.get(chat) ?? (await once(wakes, chat).then(() => nextWake.get(chat)));
  startWake.run(chat, wake.id);
  return c.json({ id: `${chat}.${wake.id}`, sessionId: chat, message: wake.message, tools });
});
app.post("/v1/sessions/:chat/calls", async (c) => {
  const { ply } = Call.parse(await c.req.json()).arguments;
  answer(c.req.param("chat"), ply);
  plies.emit(c.req.param("chat"), ply + 1);
  return c.json({ text: "Played.", isError: false, terminate: true });
});
app.delete("/v1/turns/:turn", (c) => {
  const [chat, id] = c.req.param("turn").split(".");
  endWake.run(chat, Number(id));
  return c.body(null, 204);
});

if (mode === "stdio") {
  await mcp.connect(new StdioServerTransport());
} else {
  // One lasting session with JSON replies: the SDK's stateless mode would build a server for each request.
  const options = { sessionIdGenerator: randomUUID, enableJsonResponse: true };
  const transport = new WebStandardStreamableHTTPServerTransport(options);
  await mcp.connect(transport);
  app.all("/mcp", (c) => transport.handleRequest(c.req.raw));
  serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) =>
    console.log(JSON.stringify({ port })),
  );
}

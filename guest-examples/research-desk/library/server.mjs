// An MCP server on stdio that makes a folder of Markdown notes searchable: `node server.mjs FOLDER`.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const folder = process.argv[2] ?? ".";
const VERSIONS = ["2025-11-25", "2025-06-18"];
const COMMON = new Set(
  "a an and are at be can did do does for how in is it of on our the to was we what when who why".split(" "),
);

/** Read at each call, so that an edit shows at once. */
function notes() {
  const files = readdirSync(folder).filter((name) => name.endsWith(".md"));
  return files.sort().map((note) => {
    const whole = readFileSync(join(folder, note), "utf8").replaceAll("\r\n", "\n").trim();
    const [heading = "", title = note] = /^# (.+)/.exec(whole) ?? [];
    return { note, title, text: whole.slice(heading.length).trim() };
  });
}

/** @param {string} text */
function words(text) {
  const all = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(
    all.filter((word) => !COMMON.has(word)).map((word) => word.replace(/(?<=...)(ing|ed|s)$/, "")),
  );
}

/** The paragraphs that share most words with the query. @param {string} query */
function search(query) {
  const wanted = [...words(query)];
  const passages = notes().flatMap(({ note, title, text }) =>
    text.split(/\n\s*\n/).map((paragraph) => {
      const has = words(`${title} ${paragraph}`);
      const line = `${note} | ${title} | ${paragraph.replace(/\s+/g, " ")}`;
      return { line, score: wanted.filter((word) => has.has(word)).length };
    }),
  );
  const best = passages.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return best.slice(0, 5).map(({ line }) => line);
}

/** @type {(text: string, more?: object) => object} */
const result = (text, more) => ({ content: [{ type: "text", text }], ...more });
/** @type {(value: object) => object} */
const structured = (value) => result(JSON.stringify(value), { structuredContent: value });

/** @type {{ name: string, description: string, takes: string[], run: (...input: string[]) => object }[]} */
const TOOLS = [
  {
    name: "list",
    description: "Lists the notes.",
    takes: [],
    run: () => structured({ notes: notes().map(({ note, title }) => ({ note, title })) }),
  },
  {
    name: "search",
    description: "Gives the best passages for some words, one to a line: note | title | passage.",
    takes: ["query"],
    run(query) {
      const lines = search(query);
      return result(lines.length ? ["Found:", ...lines].join("\n") : "Nothing matches.");
    },
  },
  {
    name: "read",
    description: "Gives a whole note, by its name.",
    takes: ["note"],
    run(name) {
      const found = notes().find(({ note }) => note === name);
      return found ? structured(found) : result(`The library has no note ${name}.`, { isError: true });
    },
  },
];

/** @type {(message: { method: string, params?: any }) => object} */
function answer({ method, params }) {
  if (method === "ping") return { result: {} };
  if (method === "initialize") {
    const protocolVersion = VERSIONS.find((version) => version === params?.protocolVersion) ?? VERSIONS[0];
    const serverInfo = { name: "library", version: "0.1.0" };
    return { result: { protocolVersion, capabilities: { tools: {} }, serverInfo } };
  }
  if (method === "tools/list") {
    const tools = TOOLS.map(({ name, description, takes }) => {
      const properties = Object.fromEntries(takes.map((key) => [key, { type: "string" }]));
      return { name, description, inputSchema: { type: "object", properties, required: takes } };
    });
    return { result: { tools } };
  }
  if (method !== "tools/call") return { error: { code: -32601, message: `There is no method ${method}.` } };
  const tool = TOOLS.find(({ name }) => name === params?.name);
  if (!tool) return { error: { code: -32602, message: `There is no tool ${params?.name}.` } };
  try {
    const input = tool.takes.map((key) => params.arguments?.[key]);
    if (input.some((value) => typeof value !== "string")) throw new Error(`Give ${tool.takes}, as text.`);
    return { result: tool.run(...input) };
  } catch (error) {
    return { result: result(/** @type {Error} */ (error).message, { isError: true }) };
  }
}

/** @param {object} message */
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

for await (const line of createInterface(process.stdin)) {
  try {
    const message = JSON.parse(line);
    if ("id" in message && "method" in message) send({ id: message.id, ...answer(message) });
  } catch {
    send({ id: null, error: { code: -32700, message: "That is no JSON-RPC message." } });
  }
}

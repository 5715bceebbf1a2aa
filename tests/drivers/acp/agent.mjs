// An ACP agent on the official SDK. It plays tic-tac-toe, or takes the steps that a prompt's last line has as JSON.
// With --stdio it has no MCP over HTTP; with --signed-out it makes no session.

import { connect } from "node:net";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const sessionId = "the-session";
const mcp = new Client({ name: "test-agent", version: "1" });
/** What the step `recall` says. */
const memory = { pid: process.pid, prompts: [], tools: [], cancels: 0, outcomes: [], errors: [] };
let cancelled = () => {};
let erred = () => {};
let calls = 0;

/** The ways in which agents report a call of an MCP tool. */
const STYLES = {
  titled: (tool, input) => ({ title: `mcp__wakehost__${tool}`, rawInput: input }),
  named: (tool, input) => ({ name: tool, title: JSON.stringify(input), kind: "edit", rawInput: input }),
  wrapped: (tool, input) => ({
    title: "Tool",
    kind: "execute",
    rawInput: { server: "wakehost", tool, arguments: input },
  }),
  vague: (_, input) => ({ title: `Using ${Object.values(input)}`, rawInput: Object.values(input) }),
  reading: (_, input) => ({ title: JSON.stringify(input), kind: "read", rawInput: input }),
  command: (_, input) => ({ title: input.command, kind: "execute", rawInput: input }),
};
const OPTIONS = [
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
];

function steps(client) {
  const update = (update) => client.notify("session/update", { sessionId, update });
  const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  return {
    say,
    recall: () => say(JSON.stringify(memory)),
    async call({ tool, input, style = "titled", ask }) {
      const toolCallId = `call-${calls++}`;
      const report = (fields) => update({ sessionUpdate: "tool_call_update", toolCallId, ...fields });
      const { rawInput, ...announced } = STYLES[style](tool, input);
      await update({ sessionUpdate: "tool_call", toolCallId, ...announced, rawInput: {} });
      await report({ rawInput });
      if (ask) {
        const request = { sessionId, toolCall: { toolCallId }, options: OPTIONS };
        const { outcome } = await client.request("session/request_permission", request);
        memory.outcomes.push(outcome.optionId ?? outcome.outcome);
        if (outcome.optionId !== "yes") return report({ status: "failed" });
      }
      const result = tool ? await mcp.callTool({ name: tool, arguments: input }) : { content: [] };
      const content = result.content.map((content) => ({ type: "content", content }));
      await report({ status: result.isError ? "failed" : "completed", content, rawOutput: input });
    },
    connect: (port) => connect(port, "127.0.0.1"),
    hang: () => new Promise(() => {}),
    /** Writes a line past the SDK, and waits for the error that answers it. */
    malformed: (line) =>
      new Promise((resolve) => {
        erred = resolve;
        process.stdout.write(`${line}\n`);
      }),
    raw: (line) => new Promise((resolve) => process.stdout.write(`${line}\n`, resolve)),
    exit: ({ status, stderr = "" }) =>
      new Promise(() => process.stderr.write(stderr, () => process.exit(status))),
    fail: (message) => Promise.reject(new RequestError(-32603, message)),
  };
}

function plan(prompt) {
  const last = prompt.split("\n").at(-1).replace(/^> /, "");
  if (last.startsWith("[")) return JSON.parse(last);
  const input = { action: "move", cell: Number(last.match(/\d/)[0]) };
  return [
    { say: "My move." },
    { call: { tool: "tic-tac-toe__play", input, ask: true } },
    { untilCancelled: true },
  ];
}

// The SDK has no request to give these errors to.
const noteErrors = new TransformStream({
  transform(message, rest) {
    if (!message.error) return rest.enqueue(message);
    memory.errors.push(message.error.code);
    erred();
  },
});
const wire = ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin));
process.stdin.on("end", () => process.exit());

agent({ name: "test-agent" })
  .onRequest("initialize", () => ({
    protocolVersion: 1,
    agentCapabilities: { mcpCapabilities: { http: !process.argv.includes("--stdio") } },
  }))
  .onRequest("session/new", async ({ params }) => {
    if (process.argv.includes("--signed-out")) throw RequestError.authRequired();
    const [{ url, command, args, env }] = params.mcpServers;
    const variables = Object.fromEntries((env ?? []).map(({ name, value }) => [name, value]));
    await mcp.connect(
      url
        ? new StreamableHTTPClientTransport(new URL(url))
        : new StdioClientTransport({ command, args, env: variables }),
    );
    // Only after the answer, so that a prompt which does not wait for the list comes before it.
    setTimeout(() => {
      memory.listing = mcp
        .listTools()
        .then(({ tools }) => memory.tools.push(...tools.map(({ name }) => name)));
    }, 100);
    return { sessionId };
  })
  .onRequest("session/prompt", async ({ params, client }) => {
    if (!memory.listing) throw new Error("prompted before the tools were listed");
    await memory.listing;
    memory.prompts.push(params.prompt[0].text);
    const before = memory.cancels;
    const cancellation = new Promise((resolve) => {
      cancelled = resolve;
    });
    for (const step of plan(params.prompt[0].text)) {
      const [[name, value]] = Object.entries(step);
      if (name === "stop") return { stopReason: value };
      await (name === "untilCancelled" ? cancellation : steps(client)[name](value));
    }
    return { stopReason: memory.cancels > before ? "cancelled" : "end_turn" };
  })
  .onNotification("session/cancel", () => {
    memory.cancels += 1;
    cancelled();
  })
  .connect({ writable: wire.writable, readable: wire.readable.pipeThrough(noteErrors) });

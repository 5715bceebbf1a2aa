// An MCP server with one shelf of books, as a connector. Run as a program, it speaks on stdio.

import { once } from "node:events";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

function library(shelf) {
  const server = new McpServer({ name: "library", version: "1.0.0" });
  const say = (text) => ({ content: [{ type: "text", text }] });
  server.registerTool("search", { inputSchema: { query: z.string() } }, ({ query }) =>
    query === "crash" ? process.exit(1) : say(`${query} on the ${shelf} shelf`),
  );
  server.registerTool("discard", {}, () => say("discarded"));
  return server;
}

/** Serves it over HTTP, with the shelf that a request's `x-shelf` names. */
export async function serveLibrary() {
  const server = createServer(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await library(request.headers["x-shelf"]).connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

if (process.argv[1] === import.meta.filename)
  await library(process.env.SHELF).connect(new StdioServerTransport());

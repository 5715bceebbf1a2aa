// Hosts, bridges and MCP clients on scratch state.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { Client as Client2, StreamableHTTPClientTransport as Http2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ended, PATIENCE, runsWith } from "../harness/waiting.mjs";

export const root = resolve(import.meta.dirname, "../..");
export const binary = resolve(root, process.env.WAKEHOST ?? "target/debug/wakehost");
export const python = process.env.PYTHON ?? join(root, ".venv/bin/python");
export const run = promisify(execFile);
/** The id of the app in `fixture/`. */
export const FIXTURE = "conformance-fixture";
/** The `_meta` of a request of 2026-07-28. */
export const STATELESS = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
/** For a request that may wait for a compile on a loaded machine. */
export const PATIENT = { timeout: PATIENCE };

/** Builds the app in that folder of the repository, and gives its path. */
export async function build(folder) {
  const env = { CARGO_TARGET_DIR: join(root, "target/guests"), ...process.env };
  await run(binary, ["build", join(root, folder)], { env });
  return join(root, folder);
}

/** A state folder, and the control API of whichever host holds it. */
export async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), "wakehost mcp é "));
  const state = join(folder, "state");
  const folders = ["--state", state, "--cache", join(root, "target/tmp/mcp-cache")];
  const beacon = async () => JSON.parse(await readFile(join(state, "host.json")));
  const host = {
    folder,
    state,
    beacon,

    async control(method, path, body) {
      const { url, token } = await beacon();
      const headers = { authorization: `Bearer ${token}` };
      const response = await fetch(new URL(path, url), { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      assert.ok(response.ok, `${method} ${path}: ${text}`);
      return text ? JSON.parse(text) : undefined;
    },

    async serve(...args) {
      const child = spawn(binary, ["serve", ...folders, ...args], { stdio: ["ignore", "pipe", "pipe"] });
      let log = "";
      child.stderr.on("data", (text) => {
        log += text;
      });
      const failed = once(child, "close").then(([status]) =>
        assert.fail(`serve exited with ${status}: ${log}`),
      );
      await Promise.race([once(child.stdout, "data"), failed]);
      return host;
    },

    /** A new session with these apps open: its id, its MCP endpoint, and its tabs by app. */
    async chat(...apps) {
      const path = `/v1/sessions/${crypto.randomUUID()}`;
      const { id } = await host.control("PUT", path, { userId: "ann" });
      const tabs = {};
      for (const app of apps) tabs[app] = (await host.control("PUT", `${path}/tabs/${app}`)).url;
      const { url } = await host.control("PUT", `${path}/mcp`);
      return { id, path, url, tabs, info: () => host.control("GET", path) };
    },

    /** The arguments of a bridge to this folder. */
    bridge: (...args) => ["mcp", ...folders, ...args],

    /** Ends the host, whether `serve` or a bridge started it, and waits until its process is gone. */
    async stop(signal = "SIGTERM") {
      const { pid } = await beacon().catch(() => ({}));
      if (!pid) return;
      try {
        if (await runsWith(pid, state)) process.kill(pid, signal);
      } catch (error) {
        // One that a bridge started also ends by itself.
        if (error.code !== "ESRCH") throw error;
      }
      await ended(pid);
    },

    async close() {
      await host.stop("SIGKILL");
      await rm(folder, { recursive: true });
    },
  };
  return host;
}

/**
 * Connects an official client of that era, to an endpoint's address or through a bridge with those arguments.
 * @param {"2025-11-25" | "2026-07-28"} era
 * @param {string | string[]} target
 */
export async function connect(era, target, options = {}) {
  const stateless = era === "2026-07-28";
  const [Kind, OverHttp, OverStdio] = stateless ? [Client2, Http2, Stdio2] : [Client, Http, Stdio];
  const versionNegotiation = { mode: "auto" };
  const client = new Kind({ name: "test", version: "1" }, { versionNegotiation, ...options });
  const transport = Array.isArray(target)
    ? new OverStdio({ command: binary, args: target, stderr: "ignore" })
    : new OverHttp(new URL(target));
  await client.connect(transport, PATIENT);
  const call = (name, args, request = PATIENT) =>
    stateless
      ? client.callTool({ name, arguments: args }, request)
      : client.callTool({ name, arguments: args }, undefined, request);
  return {
    client,
    transport,
    call,
    text: async (...args) => (await call(...args)).content[0].text,
    tools: async () => (await client.listTools(undefined, PATIENT)).tools,
    names: async () => (await client.listTools(undefined, PATIENT)).tools.map(({ name }) => name),
    close: () => client.close(),
  };
}

/** The address of the tab behind what a `show_` tool says. */
export const tabIn = (text) => text.match(/(http:\S+\/)host\/frame$/)[1];

/** Calls a route, as the page would. */
export async function route(tab, path, body) {
  const response = await fetch(`${tab}api/${path}`, body && { method: "POST", body: JSON.stringify(body) });
  assert.ok(response.ok, await response.clone().text());
  return response.json();
}

/** A bridge that the test talks to line by line. */
export function raw(args, env = {}) {
  const child = spawn(binary, args, { env: { ...process.env, ...env } });
  const exited = once(child, "close").then(([status]) => status);
  const [heard, arrivals] = [[], new EventEmitter()];
  let [log, lastId] = ["", 0];
  child.stdin.on("error", () => {});
  child.stderr.on("data", (text) => {
    log += text;
  });
  createInterface(child.stdout).on("line", (line) => arrivals.emit("message", heard.push(JSON.parse(line))));
  const bridge = {
    child,
    exited,
    /** The messages that nothing has waited for yet. */
    heard,
    log: () => log,
    write: (text) => child.stdin.write(text),
    notify: (method, params) => bridge.write(`${JSON.stringify({ jsonrpc: "2.0", method, params })}\n`),
    /** Takes the first message that fits. */
    async next(fits = () => true) {
      while (!heard.some(fits)) {
        const hasExited = await Promise.race([
          once(arrivals, "message").then(() => false),
          exited.then(() => true),
        ]);
        assert.ok(!hasExited || heard.some(fits), `the bridge exited: ${log}`);
      }
      return heard.splice(heard.findIndex(fits), 1)[0];
    },
    /** Sends a request, and gives its id. */
    send(method, params) {
      bridge.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params })}\n`);
      return lastId;
    },
    answer: (id) => bridge.next((message) => message.id === id),
    ask: (method, params) => bridge.answer(bridge.send(method, params)),
    text: async (name, args) =>
      (await bridge.ask("tools/call", { name, arguments: args })).result.content[0].text,
    async handshake(protocolVersion = "2025-11-25") {
      const clientInfo = { name: "test", version: "1" };
      const { result } = await bridge.ask("initialize", { protocolVersion, capabilities: {}, clientInfo });
      bridge.notify("notifications/initialized");
      return result;
    },
    close() {
      child.stdin.end();
      return exited;
    },
  };
  return bridge;
}

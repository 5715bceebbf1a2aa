// Malformed messages, and the endpoints that the control API hands out.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { build, FIXTURE, raw, route, STATELESS, scratch } from "./harness.mjs";

let host;
let fixture;

before(async () => {
  fixture = await build("tests/mcp/fixture");
  host = await scratch();
  await writeFile(join(host.folder, "config.toml"), '[limits]\nbody = "64KiB"\n');
  await host.serve(fixture, "--config", join(host.folder, "config.toml"));
});
after(() => host?.close());

const request = (method, params, id = 7) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const NOTHING = { name: `${FIXTURE}__nothing` };

/** A message, the code of its error, and the id that the error has. */
const MALFORMED = [
  ["{not json", -32700],
  [Buffer.from([0x22, 0xff, 0x22]), -32700],
  ["[".repeat(10_000), -32700],
  ["42", -32600],
  ["{}", -32600],
  [`[${request("ping")}]`, -32600],
  ['["2.0", 7, "tools/call", {"name": "a__b"}]', -32600],
  [request("ping", {}, null), -32600],
  [request("ping", {}, {}), -32600],
  ['{"jsonrpc": "1.0", "id": 7, "method": "ping"}', -32600, 7],
  ['{"jsonrpc": "2.0", "id": 7, "method": 5}', -32600, 7],
  [request("tools/call", { ...NOTHING, arguments: { text: "x".repeat(200_000) } }), -32600],
  [request("no/such/method", {}, "seven"), -32601, "seven"],
  [request("initialize", {}), -32602, 7],
  [request("tools/call"), -32602, 7],
  [request("tools/call", { name: 5 }), -32602, 7],
  [request("tools/call", { ...NOTHING, arguments: [] }), -32602, 7],
  [request("tools/call", { name: "nothing" }), -32602, 7],
  [request("tools/call", { name: `${FIXTURE}__absent` }), -32602, 7],
  [request("tools/list", { cursor: "made up" }), -32602, 7],
  [request("resources/read", { uri: "ui://wakehost/absent" }), -32002, 7],
];

function post(url, body, headers = {}) {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  return fetch(url, { method: "POST", headers: { ...usual, ...headers }, body });
}

test("over stdio, a malformed message gets the protocol's error, and the connection lives on", async (t) => {
  const bridge = raw(host.bridge(fixture));
  t.after(bridge.close);
  for (const handshake of [() => {}, bridge.handshake]) {
    await handshake();
    for (const [message, code, id] of MALFORMED) {
      bridge.write(message);
      bridge.write("\n");
      const answer = await bridge.next((heard) => !heard.method);
      assert.deepEqual([answer.error?.code, answer.id], [code, id], String(message).slice(0, 100));
    }
  }
  bridge.write(
    '\n\r\n{"jsonrpc": "2.0", "id": 99, "result": {}}\n{"jsonrpc": "2.0", "method": "unheard/of"}\n',
  );
  bridge.write(`\ufeff${request("tools/call", NOTHING)}\r\n`);
  assert.equal((await bridge.next((heard) => !heard.method)).result.content[0].text, "done");
});

test("over HTTP, a malformed message gets the protocol's error, and the endpoint lives on", async () => {
  const { url } = await host.chat(FIXTURE);
  for (const [message, code, id] of MALFORMED) {
    const answer = await (await post(url, message)).json();
    assert.deepEqual([answer.error?.code, answer.id], [code, id], String(message).slice(0, 100));
  }
  assert.equal(
    (await (await post(url, request("tools/call", NOTHING))).json()).result.content[0].text,
    "done",
  );
});

test("a call with wrong headers is refused, though its body is right", async () => {
  const { url } = await host.chat(FIXTURE);
  const _meta = STATELESS;
  const right = {
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": NOTHING.name,
  };
  const status = async (params, headers) => (await post(url, request("tools/call", params), headers)).status;
  assert.equal(await status({ ...NOTHING, _meta }, right), 200);
  assert.equal(await status({ ...NOTHING, _meta }, { ...right, "mcp-name": "another" }), 400);
  assert.equal(await status({ ...NOTHING, _meta }, {}), 400);
  assert.equal(await status(NOTHING, right), 400);
  assert.equal(await status(NOTHING, { "content-type": "text/plain" }), 415);
  for (const origin of ["null", "https://example.com"]) assert.equal(await status(NOTHING, { origin }), 403);
});

test("an endpoint is handed out for the token, reaches one session, and dies with it", async () => {
  const [chat, other] = [await host.chat(FIXTURE), await host.chat()];
  assert.equal((await fetch(new URL(`${chat.path}/mcp`, chat.url), { method: "PUT" })).status, 401);
  assert.notEqual(chat.url, other.url);
  const [origin, token] = chat.url.split("/mcp/");
  const forged = `${origin}/mcp/${token.slice(0, 44)}${other.url.split("/mcp/")[1].slice(44)}`;
  assert.equal((await post(forged, request("ping"))).status, 404);

  const stream = await fetch(chat.url, { headers: { accept: "text/event-stream" } });
  await host.control("DELETE", chat.path);
  await stream.text();
  assert.equal((await post(chat.url, request("ping"))).status, 404);
  assert.ok((await (await fetch(`${origin}/openapi.json`)).json()).paths["/v1/sessions/{session}/mcp"].put);
});

test("an endpoint whose wakes are the host application's offers no wait", async () => {
  const chat = await host.chat(FIXTURE);
  const { url } = await host.control("PUT", `${chat.path}/mcp`, { wakes: "host-application" });
  const { result } = await (await post(url, request("tools/list"))).json();
  assert.ok(result.tools.length > 0 && result.tools.every(({ name }) => name !== "wait_for_wake"));
});

test("an endpoint's address, and its waiting wakes, outlive a restart", async () => {
  const chat = await host.chat(FIXTURE);
  await route(chat.tabs[FIXTURE], "wake", { message: "still here", tool: "count" });
  await host.stop();
  await host.serve();
  const { result } = await (await post(chat.url, request("tools/call", { name: "wait_for_wake" }))).json();
  assert.match(result.content[0].text, /> still here$/);
});

// `wakehost mcp`, and the host that bridges share.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ended, eventually } from "../harness/waiting.mjs";
import { build, FIXTURE, raw, route, STATELESS, scratch, tabIn } from "./harness.mjs";

let host;
let fixture;

before(async () => {
  fixture = await build("tests/mcp/fixture");
  host = await scratch();
});
after(() => host?.close());

function start(t, ...args) {
  const bridge = raw(host.bridge(...args));
  t.after(() => bridge.child.kill());
  return bridge;
}

async function ready(t, ...args) {
  const bridge = start(t, fixture, ...args);
  const server = await bridge.handshake();
  const tab = tabIn(await bridge.text(`show_${FIXTURE}`));
  const { sessionId } = await (await fetch(`${tab}host/context`)).json();
  return Object.assign(bridge, {
    server,
    tab,
    count: async () => JSON.parse(await bridge.text(`${FIXTURE}__count`)).count ?? 1,
    wake: (message, tool = "count") => route(tab, "wake", { message, tool }),
    info: () => host.control("GET", `/v1/sessions/${sessionId}`),
  });
}

const state = async () => (await host.control("GET", `/v1/apps/${FIXTURE}`)).state;
const sessions = async () => (await host.control("GET", "/v1/sessions")).length;

for (const leaver of ["first", "second"]) {
  test(`two bridges are two chats on one backend, and the ${leaver} may exit first`, async (t) => {
    await host.stop();
    const first = await ready(t);
    const second = await ready(t);
    assert.notEqual(first.tab, second.tab);
    const count = await first.count();
    assert.equal(await second.count(), count + 1);
    await first.wake("only for the first");
    assert.match(await second.text("wait_for_wake", { seconds: 0 }), /^No wake came/);
    assert.match(await first.text("wait_for_wake", { seconds: 0 }), /only for the first/);

    const [leaves, stays] = leaver === "first" ? [first, second] : [second, first];
    assert.equal(await leaves.close(), 0);
    await eventually(async () => (await sessions()) === 1);
    assert.equal(await stays.count(), count + 2);
    stays.child.kill("SIGKILL");
    await eventually(async () => (await state()) === "stopped");
    assert.equal(await sessions(), 0);
  });
}

test("bridges that start together share one host, which exits after the last of them", async (t) => {
  await host.stop();
  const bridges = await Promise.all([ready(t), ready(t), ready(t)]);
  assert.equal(await sessions(), 3);
  assert.deepEqual(await Promise.all(bridges.map((bridge) => bridge.close())), [0, 0, 0]);
  await ended((await host.beacon()).pid);
});

test("a client that never reads its bridge's stderr blocks no other chat", async (t) => {
  await host.stop();
  const deaf = await ready(t);
  deaf.child.stderr.pause();
  const other = await ready(t);
  // The host logs each of these.
  const unknown = Array.from({ length: 3000 }, () => other.send("x".repeat(80)));
  for (const id of unknown) assert.equal((await other.answer(id)).error.code, -32601);
  deaf.child.stderr.resume();
});

test("a killed host ends its bridges, and leaves no chat or service to the next", async (t) => {
  await host.stop();
  const bridge = await ready(t);
  const count = await bridge.count();
  await host.stop("SIGKILL");
  assert.equal(await bridge.exited, 1);
  assert.match(bridge.log(), /the host has shut down/);

  const next = await ready(t);
  assert.deepEqual([await next.count(), await sessions()], [count + 1, 1]);
  await host.stop("SIGKILL");
  await host.serve();
  assert.deepEqual([await state(), await sessions()], ["stopped", 0]);
});

test("a bridge joins a running `serve`, and stops no service that others started", async (t) => {
  await host.stop();
  await host.serve();
  const { pid } = await host.beacon();
  const bridge = await ready(t);
  const chat = await host.chat(FIXTURE);
  await bridge.close();
  await eventually(async () => (await sessions()) === 1);

  const direct = raw(["mcp"], { WAKEHOST_MCP_ENDPOINT: chat.url });
  await direct.handshake();
  assert.equal(tabIn(await direct.text(`show_${FIXTURE}`)), chat.tabs[FIXTURE]);
  assert.deepEqual([await state(), (await host.beacon()).pid], ["running", pid]);
  await host.control("DELETE", chat.path);
  assert.equal(await direct.exited, 1);
});

test("the person gets their page's address, in the log too, and it frames the view", async (t) => {
  const bridge = await ready(t);
  await eventually(() => bridge.log().includes(`${FIXTURE} is at ${bridge.tab}host/frame`));
  assert.match(await (await fetch(`${bridge.tab}host/frame`)).text(), /<iframe/);
});

test("an app that cannot be opened ends the bridge with the cause", async (t) => {
  const bridge = start(t, fixture, join(host.folder, "no such app"));
  assert.equal(await bridge.exited, 1);
  assert.match(bridge.log(), /error\[bad_package\]: cannot open .*no such app/);
  assert.equal(await start(t).exited, 2);
});

test("the handshake does not wait for an app, and the first list does", async (t) => {
  const config = join(host.folder, "slow.toml");
  await writeFile(config, `[apps.probe.settings]\nload = '[{"op": "pause", "name": "slow"}]'\n`);
  const bridge = start(t, await build("tests/guests/probe"), "--config", config);
  await bridge.handshake();
  const list = bridge.send("tools/list");
  const data = join(host.state, "data/app-probe");
  await eventually(() => existsSync(join(data, "slow.reached")));
  assert.deepEqual([(await bridge.ask("ping")).result, bridge.heard], [{}, []]);
  await writeFile(join(data, "slow.open"), "");
  assert.ok((await bridge.answer(list)).result.tools.some(({ name }) => name === "probe__t1"));
});

test("nor does the handshake wait for a host that is restoring its services", async (t) => {
  const data = join(host.state, "data/app-probe");
  await host.control("PUT", "/v1/apps/probe/service");
  await host.stop();
  await Promise.all(["slow.reached", "slow.open"].map((mark) => rm(join(data, mark))));
  const [older, stateless] = [start(t, fixture), start(t, fixture)];
  assert.equal((await older.handshake()).serverInfo.name, "wakehost");
  const discovered = (await stateless.ask("server/discover", { _meta: STATELESS })).result;
  const lists = [older.ask("tools/list"), stateless.ask("tools/list", { _meta: STATELESS })];
  await eventually(() => existsSync(join(data, "slow.reached")));
  await writeFile(join(data, "slow.open"), "");
  for (const { result } of await Promise.all(lists)) assert.ok(result.tools.length > 2);
  assert.deepEqual(older.heard, []);
  assert.deepEqual((await stateless.ask("server/discover", { _meta: STATELESS })).result, discovered);
});

test("a wake whose answer crossed the wait's cancellation comes again", async (t) => {
  const bridge = await ready(t);
  await bridge.wake("crossed");
  const { id, result } = await bridge.ask("tools/call", { name: "wait_for_wake" });
  bridge.notify("notifications/cancelled", { requestId: id });
  assert.equal(await bridge.text("wait_for_wake"), result.content[0].text);
});

test("a new wait replaces one that the client has forgotten", async (t) => {
  const bridge = await ready(t);
  await bridge.wake("first");
  await bridge.text("wait_for_wake");
  const forgotten = bridge.text("wait_for_wake");
  await eventually(async () => !(await bridge.info()).activeTurn);
  const current = bridge.text("wait_for_wake");
  assert.match(await forgotten, /^No wake came/);
  await bridge.wake("second");
  assert.match(await current, /> second$/);
});

test("a turn ends with its answer, and not with another call", async (t) => {
  const bridge = await ready(t);
  await bridge.wake("count, please");
  await bridge.text("wait_for_wake");
  await bridge.text(`${FIXTURE}__nothing`);
  assert.ok((await bridge.info()).activeTurn);
  await bridge.count();
  assert.ok(!(await bridge.info()).activeTurn);
});

test("a long name has an alias, in the list and in the frame", async (t) => {
  const bridge = await ready(t);
  const name = `${FIXTURE}__test_multiple_content_types`;
  await bridge.wake(name, "test_multiple_content_types");
  const [, alias, quoted] = (await bridge.text("wait_for_wake")).match(/Answer with: (.*)\.\]\n> (.*)/);
  assert.deepEqual([alias, quoted], ["conformance-fixture__test_multiple_c_b9abc747", name]);
  const names = (await bridge.ask("tools/list")).result.tools.map((tool) => tool.name);
  assert.ok(names.includes(alias) && names.every((listed) => listed.length <= 45));
  assert.equal(await bridge.text(alias), "Three kinds.");
  assert.ok(!(await bridge.info()).activeTurn);
});

test("the channel pushes one wake at a time, and only where it was chosen", async (t) => {
  assert.equal((await ready(t)).server.capabilities.experimental, undefined);
  const bridge = await ready(t, "--channel");
  assert.deepEqual(bridge.server.capabilities.experimental, { "claude/channel": {} });
  const pushed = () => bridge.next(({ method }) => method === "notifications/claude/channel");
  await bridge.wake("first");
  await bridge.wake("second");
  const { params } = await pushed();
  assert.ok(params.content.endsWith("\n> first"));
  assert.deepEqual([params.meta, (await bridge.info()).waitingWakes], [{ app: FIXTURE }, 1]);
  await bridge.count();
  assert.ok((await pushed()).params.content.endsWith("\n> second"));
  assert.equal((await bridge.ask("tools/call", { name: "wait_for_wake" })).error.code, -32602);
});

test("the channel keeps a client in the era that has it", async (t) => {
  const bridge = start(t, fixture, "--channel");
  const _meta = STATELESS;
  assert.equal((await bridge.ask("server/discover", { _meta })).error.code, -32601);
  assert.equal((await bridge.handshake("2026-07-28")).protocolVersion, "2025-11-25");
});

test("calls that are under way at the end of input are answered, and a wait is not waited for", async (t) => {
  const bridge = await ready(t);
  bridge.send("tools/call", { name: "wait_for_wake", arguments: { seconds: 3600 } });
  for (let call = 0; call < 1000; call++) bridge.send("tools/call", { name: `${FIXTURE}__nothing` });
  assert.equal(await bridge.close(), 0);
  assert.equal(bridge.heard.filter(({ result }) => result?.content[0].text === "done").length, 1000);
});

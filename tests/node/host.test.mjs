// The client's child process, requests, turns and changes.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { scratch } from "../browser/apps.mjs";
import { binary } from "../browser/harness.mjs";
import { cache, home, until } from "../http/served.mjs";
import { aborted, behindRelay, client, held, start } from "./harness.mjs";

const { connect, startHost } = client;
const activeTurn = async (host) =>
  (await host.request("GET /v1/sessions/{session}", { session: "chat" })).activeTurn;

test("a host that cannot start says why", async (t) => {
  const { host, state } = await start(t);
  const log = [];
  const failing = (options) => startHost({ binary, state, log: (line) => log.push(line), ...options });
  await assert.rejects(failing(), {
    name: "HostError",
    code: "state_locked",
    message: new RegExp(`${host.pid}`),
  });
  assert.match(log.join(), /state_locked/);
  await assert.rejects(failing(home("slot = 1")), { code: "bad_request", message: /slots/ });
  await assert.rejects(failing({ binary: join(scratch, "none") }), {
    code: "unavailable",
    message: /ENOENT/,
  });
  await assert.rejects(failing({ state: undefined }), /`state` must name/);
  await assert.rejects(connect({ ...host.address, token: "wrong" }), { code: "unauthorized" });
});

test("a refusal is an error with the problem's code and fields", async (t) => {
  const { host } = await start(t);
  const turn = await host.beginTurn("chat");
  const { code, message, problem } = await host.beginTurn("chat").catch((error) => error);
  assert.deepEqual(
    [code, message, problem.status, problem.turn],
    ["session_busy", problem.detail, 409, turn.id],
  );
  await turn.finish();
  await turn.finish();
  assert.equal(await activeTurn(host), null);
});

test("any id reaches the host as it is, and so do a query and a cut character", async (t) => {
  const { host } = await start(t);
  for (const id of ["..", "a/b?c=d#e %41", "会话 $&"]) {
    const { id: known, title } = await host.session(id, { userId: "ann", title: "😀".slice(0, 1) });
    assert.deepEqual([known, title], [id, "\ufffd"]);
    assert.equal(await host.request("POST /v1/turns/next", { session: id }), undefined);
  }
  await assert.rejects(host.request("GET /v1/sessions/{session}", { session: "" }), /needs `session`/);
  const tab = { session: "chat", app: "probe" };
  await assert.rejects(host.request("DELETE /v1/sessions/{session}/tabs/{app}", tab), {
    code: "needs_confirmation",
  });
  await host.request("DELETE /v1/sessions/{session}/tabs/{app}", { ...tab, confirm: true });
  assert.match(await host.request("GET /v1/metrics"), /^wakehost_sessions 4$/m);
});

test("each turn is finished when the loop goes on, breaks or throws", async (t) => {
  const { host, page } = await start(t);
  const changes = host.changes();
  assert.deepEqual((await changes.next()).value, { type: "reset" });
  for (const message of ["one", "two", "three"]) await page.wake(message);
  for await (const turn of host.turns()) {
    assert.equal(await activeTurn(host), turn.id);
    if (turn.message === "two") break;
    assert.equal((await turn.call(turn.answerTools[0], { program: [{ op: "count" }] })).text, "[1]");
  }
  await assert.rejects(async () => {
    for await (const turn of host.turns()) throw new Error(turn.message);
  }, /three/);
  assert.equal(await activeTurn(host), null);
  for (const ending of ["answered", "unanswered", "unanswered"]) {
    assert.equal((await until(changes, ({ type }) => type === "wake.ended")).ending, ending);
  }
});

test("two loops run two sessions' turns at once, and one can keep to a session", async (t) => {
  const { host, page, open } = await start(t);
  const other = await open("other");
  await page.wake("here");
  await other.wake("there");
  assert.equal((await host.turns({ session: "other" }).next()).value.message, "there");
  assert.equal((await host.turns().next()).value.message, "here");
  await assert.rejects(host.turns({ session: "none" }).next(), { code: "no_such_session" });
});

test("a wait that is aborted as a wake comes leaves no turn active that nobody has", async (t) => {
  const { host, page } = await start(t);
  for (let round = 0; round < 30; round++) {
    const leaving = new AbortController();
    const waiting = host.nextTurn({ signal: leaving.signal });
    setTimeout(() => leaving.abort(), round);
    await page.wake("Go");
    await (await waiting)?.finish();
    // This would wait for `turn-time` behind a turn that was lost.
    await page.wake("Last");
    for await (const turn of host.turns()) if (turn.message === "Last") break;
  }
  assert.equal(await activeTurn(host), null);
});

test("closing ends the iterators and the duties, and frees the state folder", async (t) => {
  const confirmMode = held();
  const { host, page, state } = await start(t, { duties: { confirmMode } });
  const moved = page("PUT host/window", { mode: "window" });
  const { signal } = await confirmMode.next();
  const changes = host.changes();
  await changes.next();
  const ends = [host.turns().next(), until(changes, () => false).catch(({ message }) => message)];
  await host.close();
  await aborted(signal);
  assert.deepEqual(
    [(await ends[0]).done, await moved, await host.closed],
    [true, "503 unavailable", undefined],
  );
  assert.match(await ends[1], /the stream ended/);
  await assert.rejects(host.request("GET /v1/apps"), { code: "unavailable" });
  const again = await startHost({ binary, cache, state });
  t.after(() => again.close());
  assert.deepEqual((await again.request("GET /v1/sessions"))[0].openApps, ["probe"]);
});

test("a child that dies fails the iterators, and ends the duties", async (t) => {
  const confirmMode = held();
  const { host, page } = await start(t, { duties: { confirmMode } });
  const moved = assert.rejects(page("PUT host/window", { mode: "window" }));
  const { signal } = await confirmMode.next();
  const died = { code: "unavailable", message: /ended with SIGKILL/ };
  const waits = [host.turns().next(), until(host.changes(), () => false)].map((wait) =>
    assert.rejects(wait, died),
  );
  process.kill(host.pid, "SIGKILL");
  await Promise.all([...waits, moved, aborted(signal)]);
  assert.match((await host.closed).message, died.message);
});

test("turns and changes go on after a broken connection, and a reset says that some were missed", async (t) => {
  const { host, page } = await start(t);
  const { relay, remote } = await behindRelay(t, host);
  const [changes, turns] = [remote.changes(), remote.turns()];
  await changes.next();
  const first = turns.next();
  relay.cut();
  await until(changes, ({ type }) => type === "reset");
  await page.wake("one");
  await until(changes, ({ type }) => type === "wake.queued");
  assert.equal((await first).value.message, "one");

  const losses = ["request", "answer"];
  relay.lose = (piece) => (piece.startsWith("DELETE") ? losses.shift() : undefined);
  await page.wake("two");
  assert.deepEqual([(await turns.next()).value.message, losses], ["two", []]);
});

// A host application that drops its event stream, or answers late, twice or never.

import assert from "node:assert/strict";
import { test } from "node:test";
import { home, serve } from "./served.mjs";

const append = (page, options) => page("POST host/append", { text: "Hello" }, options);
/** For a test in which a reconnection is in time, however slow the machine. */
const PATIENT = 'reconnect-time = "1h"';

test("a duty that nobody has served is unavailable at once", async (t) => {
  const { page, stream } = await serve(t, PATIENT);
  await stream("duties=list_chats");
  assert.equal(await append(page), "503 unavailable");
  assert.equal(await page("PUT host/window", { mode: "window" }), "503 unavailable");
  assert.equal(await page("POST host/agents"), "503 unavailable");
});

test("a request is there again after a reconnection, with those made meanwhile", async (t) => {
  const { page, stream, reply } = await serve(t, PATIENT);
  const first = await stream();
  const appended = append(page);
  const request = await first.request("confirm_append");
  first.drop();
  const moved = page("PUT host/window", { mode: "window" });

  const second = await stream();
  assert.deepEqual(await second.request("confirm_append"), request);
  await reply((await second.request("confirm_mode")).id, "declined");
  assert.equal(await reply(request.id, "confirmed"), undefined);
  assert.deepEqual([await appended, await moved], [undefined, "409 user_cancelled"]);
});

test("a new stream is told which of the requests that it holds have ended", async (t) => {
  const { page, stream, reply } = await serve(t, PATIENT);
  const first = await stream();
  const appended = append(page);
  const answered = await first.request("confirm_append");
  const later = append(page);
  const waiting = await first.request("confirm_append");
  first.drop();
  await reply(answered.id, "confirmed");
  assert.equal(await appended, undefined);

  const second = await stream(`held=${waiting.id},${answered.id}`);
  assert.deepEqual(await second.next(), { type: "request.ended", id: answered.id });
  assert.deepEqual(await second.next(), { type: "request", request: waiting });
  await reply(waiting.id, "declined");
  assert.deepEqual(await second.next(), { type: "request.ended", id: waiting.id });
  assert.equal(await later, "409 user_cancelled");
});

test("what waits for a host application that does not come back fails as unavailable", async (t) => {
  const { page, stream, reply } = await serve(t, 'reconnect-time = "50ms"');
  const [events, changes] = [await stream(), await stream("duties=")];
  const appended = append(page);
  const request = await events.request("confirm_append");
  const { path } = await page.startRun();
  await events.request("run_agent");
  const read = page.granted("transcripts");
  await events.request("list_chats");
  events.drop();

  assert.equal(await appended, "503 unavailable");
  assert.deepEqual(await read, ["unavailable", "unavailable", null]);
  const { outcome, text } = await changes.agent("turn.finished");
  assert.deepEqual([outcome, text], ["failed", "the host application does not serve `run_agent`"]);
  assert.deepEqual((await page(`GET ${path}`)).runs, []);
  assert.equal(await reply(request.id, "confirmed"), "404 no_such_request");
});

test("what is never answered times out, and a late answer is refused", async (t) => {
  const limits = 'confirm-time = "2s"\nduty-time = "2s"\nturn-time = "2s"';
  const { api, page, stream, reply } = await serve(t, limits);
  const [events, changes] = [await stream(), await stream("duties=")];
  await api("PUT profile", { inspectsPages: true });
  const outcomes = await Promise.all([
    append(page),
    page("PUT host/window", { mode: "window" }),
    page.granted("transcripts"),
    api("POST sessions/chat/calls", { name: "inspect_page" }).then(({ code }) => code),
    page.startRun().then(async () => (await changes.agent("turn.finished")).outcome),
  ]);
  assert.deepEqual(outcomes, [
    "504 timeout",
    "504 timeout",
    ["timeout", "timeout", null],
    "timeout",
    "interrupted",
  ]);
  assert.equal((await page("GET host/window")).mode, "inline");

  const { id } = await events.request("confirm_append");
  await events.ended(id);
  assert.equal(await reply(id, "confirmed"), "404 no_such_request");
});

test("of many answers at once, one is accepted, and the page gets that one", async (t) => {
  const { page, stream, reply } = await serve(t);
  const [one, other] = [await stream(), await stream()];
  const appended = append(page);
  const { id } = await one.request("confirm_append");
  assert.equal((await other.request("confirm_append")).id, id);

  const types = Array.from({ length: 20 }, (_, n) => (n % 2 ? "declined" : "confirmed"));
  const outcomes = await Promise.all(types.map((type) => reply(id, type)));
  assert.equal(outcomes.filter((outcome) => outcome === "404 no_such_request").length, 19);
  assert.equal(
    await appended,
    { confirmed: undefined, declined: "409 user_cancelled" }[types[outcomes.indexOf(undefined)]],
  );
  await Promise.all([one.ended(id), other.ended(id)]);
});

test("a run that is finished twice keeps its first answer, and takes nothing after it", async (t) => {
  const { api, page, stream, reply } = await serve(t);
  const events = await stream();
  await page.startRun();
  const { id } = await events.request("run_agent");
  assert.equal(await reply(id, { type: "finished", text: "First" }), undefined);
  assert.equal(await reply(id, { type: "finished", text: "Second" }), "404 no_such_request");
  assert.equal((await events.agent("turn.finished")).text, "First");
  assert.equal(await api(`POST runs/${id}/events`, { type: "text.delta", text: "More" }), "404 no_such_turn");
  assert.equal(await api(`POST runs/${id}/calls`, { name: "probe__t1" }), "404 no_such_turn");
});

test("a reply of the wrong type is refused, and the request still waits", async (t) => {
  const { page, stream, reply } = await serve(t);
  const events = await stream();
  const appended = append(page);
  const { id } = await events.request("confirm_append");
  assert.equal(await reply(id, "closed"), "400 bad_request");
  assert.equal(await reply(id, "yes"), "400 bad_request");
  await reply(id, { type: "failed", detail: "No window is open." });
  assert.equal(await appended, "502 host_failed");
});

test("a page that hangs up takes its question back", async (t) => {
  const { page, stream, reply } = await serve(t);
  const [events, leaving] = [await stream(), new AbortController()];
  const appended = append(page, { signal: leaving.signal });
  const { id } = await events.request("confirm_append");
  leaving.abort();
  await assert.rejects(appended);
  await events.ended(id);
  assert.equal(await reply(id, "confirmed"), "404 no_such_request");
});

test("a panel closes with its stream, and the approval that it kept waiting is denied", async (t) => {
  const { api, page, stream } = await serve(t, PATIENT);
  const [window, agent] = [await stream("duties=show_panel"), await stream("duties=run_agent")];
  const { path } = await page.startRun();
  await page(`POST ${path}/panel`);
  const panel = await window.request("show_panel");
  const permitted = api(`POST runs/${(await agent.request("run_agent")).id}/permissions`, { name: "search" });
  await window.agent("permission.requested");
  window.drop();
  assert.match((await permitted).message, /nobody is there to approve it/);
  assert.deepEqual(await (await stream(`held=${panel.id}`)).next(), { type: "request.ended", id: panel.id });
});

test("a host that stops answers whoever waits", async (t) => {
  const { api, page, stream, stop } = await serve(t);
  const events = await stream();
  const appended = append(page);
  await events.request("confirm_append");
  const { path, runId } = await page.startRun();
  const listener = await page.listen(`${path}/events`);
  await events.request("run_agent");
  const asked = api(`POST runs/${runId}/questions`, { question: "Which?" });
  await events.agent("question.requested");
  assert.deepEqual(await stop(), [0, null]);
  assert.equal(await appended, "503 unavailable");
  const answer = await asked;
  assert(answer === "503 unavailable" || answer.answered === false, JSON.stringify(answer));
  await listener.closed;
});

test("after a crash, the active run is interrupted and the waiting one is asked for", async (t) => {
  const kept = home(PATIENT);
  const before = await serve(t, "", kept);
  const events = await before.stream();
  const { path, runId } = await before.page.startRun("First");
  await events.request("run_agent");
  const waiting = await before.page(`POST ${path}/actions`, { type: "run", prompt: "Second" });
  before.child.kill("SIGKILL");
  await before.stop();

  const { page, stream, reply } = await serve(t, "", kept);
  const again = await stream(`held=${runId}`);
  await again.ended(runId);
  const { id, prompt } = await again.request("run_agent");
  assert.deepEqual([id, prompt], [waiting.runId, "Second"]);
  assert.deepEqual((await page(`GET ${path}`)).runs, [id]);
  assert.equal(await reply(runId, { type: "finished", text: "Late" }), "404 no_such_request");
});

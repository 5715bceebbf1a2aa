// Private sessions and their runs, through the control API and the page API.

import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "./served.mjs";

/** A server with one active run, and a stream that serves every duty. */
async function running(t) {
  const served = await serve(t);
  const events = await served.stream();
  const started = await served.page.startRun();
  const request = await events.request("run_agent");
  const run = (what, body) => served.api(`POST runs/${request.id}/${what}`, body);
  const act = (action) => served.api(`POST agent-sessions/${started.id}/actions`, action);
  return { ...served, ...started, events, request, run, act };
}

test("a private session takes its chat's model, or the profile's, and is in no list of sessions", async (t) => {
  const { api, page, open, stream } = await serve(t);
  await stream();
  await api("PUT profile", { defaultAgent: "helper", defaultModel: "usual" });
  const made = [
    await page("POST host/agents"),
    await (await open("other", { model: "chosen" }))("POST host/agents"),
    await page("POST host/agents", { agent: "critic", model: "large" }),
  ];
  const expected = ["helper usual", "helper chosen", "critic large"];
  assert.deepEqual(
    made.map(({ agent, model }) => `${agent} ${model}`),
    expected,
  );
  assert.deepEqual(await page("GET host/agents"), made);
  assert.deepEqual(await api(`GET agent-sessions/${made[0].id}`), made[0]);
  assert.deepEqual((await api("GET sessions")).map(({ id }) => id).sort(), ["chat", "other"]);
});

test("another user's page, or one without the grant, cannot reach it", async (t) => {
  const { api, page, open, path } = await running(t);
  const other = await open("bobs", { userId: "bob" });
  const lines = [`GET ${path}`, `GET ${path}/events`, `POST ${path}/panel`, `DELETE ${path}`];
  assert.deepEqual(await other("GET host/agents"), []);
  for (const line of lines) assert.equal(await other(line), "404 no_such_session", line);
  assert.equal(await other(`POST ${path}/actions`, { type: "cancel" }), "404 no_such_session");
  await api("PUT apps/probe/grants", {});
  for (const line of [...lines, "POST host/agents"]) assert.equal(await page(line), "403 not_granted", line);
});

test("a run's reports, calls and end reach the page in order", async (t) => {
  const { page, path, events, request, runId, run, reply } = await running(t);
  assert.deepEqual([request.id, request.prompt, request.hostTools], [runId, "Look it up.", ["search"]]);
  assert.equal(request.tools[0].name, "probe__t1");
  const heard = await page.listen(`${path}/events`);
  const reports = [
    { type: "text.delta", text: "One moment." },
    { type: "tool.started", callId: "1", name: "search", arguments: { for: "it" } },
    { type: "tool.finished", callId: "1", name: "search", isError: false },
  ];
  for (const report of reports) await run("events", report);
  const program = [{ op: "increment", key: "n" }];
  assert.equal((await run("calls", { name: "probe__t1", arguments: { program } })).text, "[1]");
  assert.equal((await run("calls", { name: "other__t1" })).code, "unknown_tool");
  assert.equal(
    await run("events", { type: "turn.finished", outcome: "completed", text: "" }),
    "400 bad_request",
  );
  await reply(runId, { type: "finished", text: "Found." });

  for (const report of reports) assert.deepEqual(await heard.next(), { runId, ...report });
  assert.deepEqual([(await heard.next()).arguments, (await heard.next()).isError], [{ program }, false]);
  const finished = { runId, type: "turn.finished", outcome: "completed", text: "Found." };
  assert.deepEqual([await heard.next(), await events.agent("turn.finished")], [finished, finished]);
});

test("an approval waits for a listening page, and is denied without one", async (t) => {
  const { page, path, run } = await running(t);
  assert.match((await run("permissions", { name: "search" })).message, /nobody is there/);
  assert.equal((await run("questions", { question: "Which?" })).answered, false);
  const heard = await page.listen(`${path}/events`);
  assert.match((await run("permissions", { name: "shell" })).message, /not allowed/);
  for (const allow of [true, false]) {
    const permitted = run("permissions", { name: "search", arguments: { for: "it" } });
    const { requestId } = await heard.next();
    const approve = () => page(`POST ${path}/actions`, { type: "approve", requestId, allow });
    assert.deepEqual(await approve(), { runId: null });
    assert.equal((await permitted).allowed, allow);
    assert.equal(await approve(), "404 no_such_request");
  }
  const abandoned = run("permissions", { name: "search" });
  await heard.next();
  heard.close();
  assert.match((await abandoned).message, /nobody is there/);
});

test("a panel answers a question, and its answer can switch the model", async (t) => {
  const { api, page, id, path, events, run, act } = await running(t);
  await page(`POST ${path}/panel`);
  const panel = await events.request("show_panel");
  assert.deepEqual([panel.sessionId, panel.agentSessionId], ["chat", id]);
  const asked = run("questions", { question: "Which?" });
  const question = await events.agent("question.requested");
  assert.deepEqual((await api(`GET agent-sessions/${id}`)).waiting, [question]);
  await act({ type: "answer", requestId: question.requestId, text: "That one", model: "large" });
  assert.deepEqual(await asked, { text: "That one", answered: true, model: "large" });
  const { model, waiting } = await api(`GET agent-sessions/${id}`);
  assert.deepEqual([model, waiting], ["large", []]);
});

test("an approval waits until the last of two chats' panels has closed", async (t) => {
  const { page, open, path, events, run, reply } = await running(t);
  const panels = [];
  for (const shower of [page, await open("other")]) {
    await shower(`POST ${path}/panel`);
    panels.push((await events.request("show_panel")).id);
  }
  const permitted = run("permissions", { name: "search" });
  await events.agent("permission.requested");
  await reply(panels[0], "closed");
  await events.ended(panels[0]);
  assert.equal((await page(`GET ${path}`)).waiting.length, 1);
  await reply(panels[1], "closed");
  assert.equal((await permitted).allowed, false);
});

test("cancelling ends the run's request, and removing ends the session's listeners and panel", async (t) => {
  const { api, page, id, path, events, runId, act, stream } = await running(t);
  const changes = await stream("duties=");
  await act({ type: "cancel" });
  await events.ended(runId);
  assert.equal((await changes.agent("turn.finished")).outcome, "cancelled");
  const next = await act({ type: "run", prompt: "Again" });
  assert.equal((await events.request("run_agent")).id, next.runId);

  const heard = await page.listen(`${path}/events`);
  await page(`POST ${path}/panel`);
  const panel = await events.request("show_panel");
  assert.equal(await page(`DELETE ${path}`), undefined);
  await Promise.all([heard.closed, events.ended(panel.id), changes.next("agent.removed")]);
  assert.equal(await api(`GET agent-sessions/${id}`), "404 no_such_session");
});

// The host application's duties as callbacks, also over a connection that breaks.

import assert from "node:assert/strict";
import { test } from "node:test";
import { aborted, behindRelay, client, held, start } from "./harness.mjs";

/** The callbacks of an append, and those of errors, all of which the test hears. */
function appending() {
  const [ask, append, onError] = [held(), held(), held()];
  return { ask, append, onError, options: { duties: { confirmAppend: { ask, append } }, onError } };
}

/** Confirms one more append, and gives all that have been made by then. */
async function appendedInAll(page, { ask, append }) {
  const appended = page.append("Last");
  (await ask.next()).resolve(true);
  assert.equal(await appended, undefined);
  while ((await append.next()).request.text !== "Last");
  return append.calls.map(({ text }) => text);
}

test("only the kinds that have a callback are served", async (t) => {
  const { host, page } = await start(t, { duties: { listChats: () => [] } });
  await host.changes().next();
  assert.deepEqual(await page.granted("transcripts"), [null, "unavailable", null]);
  assert.equal(await page.append("Hello"), "503 unavailable");
  assert.equal((await host.request("GET /v1/profile")).inspectsPages, false);
});

test("an append is made after a yes that the host has accepted, and after no other answer", async (t) => {
  const duty = appending();
  const { host, page, open } = await start(t, duty.options);
  for (const answer of [false, { response: 1 }]) {
    const declined = page.append("Declined");
    (await duty.ask.next()).resolve(answer);
    assert.equal(await declined, "409 user_cancelled");
  }
  const lost = (await open("other")).append("Lost");
  const { signal, resolve } = await duty.ask.next();
  await host.session("other", { userId: "ann", writable: false });
  resolve(true);
  await aborted(signal);
  assert.equal(await lost, "409 target_unavailable");
  assert.deepEqual([await appendedInAll(page, duty), duty.onError.calls], [["Last"], []]);
});

test("a dialog outlives a reconnection, and is neither shown nor appended twice", async (t) => {
  const duty = appending();
  const { host, page } = await start(t);
  const { relay } = await behindRelay(t, host, duty.options);
  const first = page.append("First");
  const dialog = await duty.ask.next();
  relay.cut();
  const second = page.append("Second");
  const later = await duty.ask.next();
  assert.deepEqual([later.request.text, dialog.signal.aborted], ["Second", false]);
  later.resolve(false);
  dialog.resolve(true);
  assert.deepEqual([await first, await second], [undefined, "409 user_cancelled"]);
  await duty.append.next();
  assert.deepEqual([await appendedInAll(page, duty), duty.ask.calls.length], [["First", "Last"], 3]);
});

test("a request that ends while the connection is down is aborted once it is back", async (t) => {
  const duty = appending();
  const { host, page, open } = await start(t);
  const { relay } = await behindRelay(t, host, duty.options);
  const lost = (await open("other")).append("Lost");
  const { signal, resolve } = await duty.ask.next();
  relay.isDown = true;
  relay.cut();
  await host.request("DELETE /v1/sessions/{session}", { session: "other" });
  assert.deepEqual([await lost, signal.aborted], ["409 target_unavailable", false]);
  relay.isDown = false;
  await aborted(signal);
  resolve(true);
  assert.deepEqual(await appendedInAll(page, duty), ["Last"]);
});

test("a reply that is lost is sent again, and one whose acceptance is lost is reported", async (t) => {
  const duty = appending();
  const { host, page } = await start(t);
  const { relay } = await behindRelay(t, host, duty.options);
  for (const lost of ["request", "answer"]) {
    const losses = [lost];
    relay.lose = (piece) => (piece.startsWith("POST /v1/requests/") ? losses.shift() : undefined);
    const appended = page.append(`Lost ${lost}`);
    (await duty.ask.next()).resolve(true);
    assert.deepEqual([await appended, losses], [undefined, []]);
  }
  assert.match((await duty.onError.next()).request.message, /was lost/);
  assert.deepEqual(await appendedInAll(page, duty), ["Lost request", "Last"]);
});

test("a callback that fails, or gives what is no reply, fails its request; the app reads only a refusal", async (t) => {
  const onError = held();
  const callbacks = [
    () => Promise.reject(new client.Refusal("The page is hidden.")),
    () => Promise.reject(new Error("key sk-123 has expired")),
    () => ({ text: 5 }),
    () => undefined,
  ];
  const { host } = await start(t, { duties: { inspectPage: () => callbacks.shift()() }, onError });
  const turn = await host.beginTurn("chat");
  const inspect = () => turn.call("inspect_page").then(({ code, text }) => `${code}: ${text}`);
  assert.equal(await inspect(), "host_failed: The page is hidden.");
  for (const cause of [/sk-123/, /wrong type/, /undefined/]) {
    assert.equal(await inspect(), "host_failed: the host application failed at `inspect_page`");
    assert.match((await onError.next()).request.message, cause);
  }
});

test("each callback's result becomes its reply", async (t) => {
  const duties = {
    confirmMode: ({ mode }) => mode === "window",
    inspectPage: ({ sessionId }) => ({ text: `In ${sessionId}`, screenshot: new Uint8Array([137, 80]) }),
    listChats: () => [{ sessionId: "chat", title: "Plans", updatedAt: Date.now() }],
    readChat: () => [{ id: "1", role: "user", text: "Hello", source: "person", sentAt: Date.now() }],
  };
  const { host, page } = await start(t, { duties, profile: { defaultModel: "small" } });
  assert.equal((await page("PUT host/window", { mode: "window" })).mode, "window");
  assert.equal(await page("PUT host/window", { mode: "inline" }), "409 user_cancelled");
  const { text, media } = await (await host.beginTurn("chat")).call("inspect_page", { screenshot: true });
  assert.deepEqual([text, media[0].data], ["In chat", "iVA="]);
  assert.deepEqual(await page.granted("transcripts"), [null, null, null]);
  assert.equal((await host.request("GET /v1/profile")).defaultModel, "small");
});

test("a run reports in order, calls, and waits for an approval and an answer", async (t) => {
  const words = Array.from({ length: 40 }, (_, n) => `${n} `);
  async function runAgent({ prompt, tools }, { report, call, permit, ask }) {
    for (const text of words) report({ type: "text.delta", text });
    const { allowed } = await permit("search", { for: prompt });
    const { text } = await call(tools[0].name, { program: [{ op: "count" }] });
    const answer = await ask("Which?");
    for (const text of words) report({ type: "text.delta", text });
    return `${allowed} ${text} ${answer.text}`;
  }
  const { page } = await start(t, { duties: { runAgent } });
  const path = `host/agents/${(await page("POST host/agents")).id}`;
  const heard = await page.listen(`${path}/events`);
  await page(`POST ${path}/actions`, { type: "run", prompt: "it" });
  const texts = [];
  for (let event = {}; event.type !== "turn.finished"; ) {
    event = await heard.next();
    const { type, requestId, text } = event;
    if (type === "permission.requested")
      await page(`POST ${path}/actions`, { type: "approve", requestId, allow: true });
    if (type === "question.requested")
      await page(`POST ${path}/actions`, { type: "answer", requestId, text: "This" });
    if (text) texts.push(text);
  }
  assert.deepEqual(texts, [...words, ...words, "true [1] This"]);
});

test("a cancelled run is aborted, and a panel keeps an approval waiting until its callback resolves", async (t) => {
  const [runAgent, showPanel] = [held(), held()];
  const { page } = await start(t, { duties: { runAgent, showPanel } });
  const { path } = await page.startRun();
  const run = await runAgent.next();
  await page(`POST ${path}/panel`);
  const [panel, changes] = [await showPanel.next(), run.host.changes()];
  await changes.next();
  const permitted = run.permit("search");
  for await (const { event } of changes) if (event?.type === "permission.requested") break;
  panel.resolve();
  assert.equal((await permitted).allowed, false);

  await page(`POST ${path}/actions`, { type: "cancel" });
  await aborted(run.signal);
  await run.report({ type: "text.delta", text: "Too late" });
  await assert.rejects(run.call("probe__t1"), { name: "AbortError" });
});

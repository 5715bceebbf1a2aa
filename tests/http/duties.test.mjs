// Drafts, windows, the profile, transcripts and sign-in, through the control API and the page API.

import assert from "node:assert/strict";
import { test } from "node:test";
import { app, pageAt, serve } from "./served.mjs";

const WINDOW = "sessions/chat/tabs/probe/window";

test("an append is put to the person, with its own session and its exact text", async (t) => {
  const { open, stream, reply } = await serve(t);
  const [events, page, text] = [await stream(), await open("other"), "a\r\n\ndata: b\u2028😀"];
  for (const [answer, outcome] of Object.entries({ confirmed: undefined, declined: "409 user_cancelled" })) {
    const appended = page("POST host/append?sessionId=chat", { text, sessionId: "chat" });
    const { id, ...request } = await events.request("confirm_append");
    assert.deepEqual(request, {
      type: "confirm_append",
      app: "probe",
      userId: "ann",
      sessionId: "other",
      text,
    });
    await reply(id, answer);
    assert.equal(await appended, outcome);
  }
});

test("a chat that is read-only, remote or deleted, before or while it is asked, has no draft", async (t) => {
  const { api, open, stream, reply } = await serve(t);
  const events = await stream();
  const changes = {
    locked: ["PUT", { userId: "ann", writable: false }],
    remote: ["PUT", { userId: "ann", local: false }],
    gone: ["DELETE"],
  };
  for (const [session, [method, body]] of Object.entries(changes)) {
    const page = await open(session);
    const appended = page("POST host/append", { text: "Hello" });
    const { id } = await events.request("confirm_append");
    await api(`${method} sessions/${session}`, body);
    assert.match(await reply(id, "confirmed"), /409 target_unavailable|404 no_such_request/);
    assert.equal(await appended, "409 target_unavailable");
    assert.equal(await page("POST host/append", { text: "Hello" }), "409 target_unavailable");
  }
  const view = pageAt((await api("POST apps/probe/views", { userId: "ann" })).url);
  assert.equal(await view("POST host/append", { text: "Hello" }), "409 target_unavailable");
});

test("bad input to the page API and to the stream is a problem with its code", async (t) => {
  const { api, page, stream } = await serve(t);
  await stream();
  for (const [line, body, outcome] of [
    ["POST host/append", undefined, "400 bad_request"],
    ["POST host/append", { text: "" }, "400 bad_request"],
    ["POST host/append", { text: 1 }, "400 bad_request"],
    ["POST host/append", { text: "😀".repeat(50_001) }, "413 too_large"],
    ["PUT host/window", { mode: "floating" }, "400 bad_request"],
    ["PUT host/window/state", { text: "a".repeat(256 * 1024 + 1) }, "413 too_large"],
    ["POST host/agents", [], "400 bad_request"],
    ["GET host/agents/none", undefined, "404 no_such_session"],
    ["POST host/agents/none/panel", undefined, "404 no_such_session"],
    ["GET host/append", undefined, "404 not_found"],
  ]) {
    assert.equal(await page(line, body), outcome, line);
  }
  assert.equal(await api("GET events?duties=confirm_append,dance"), "400 bad_request");
});

test("a page moves to a window once the person confirms, and gets back what it saved", async (t) => {
  const { api, page, stream, reply } = await serve(t);
  const [events, heard] = [await stream(), await page.listen("events")];
  await page("PUT host/window/state", { text: "old" });
  const inline = await page("GET host/window");
  assert.deepEqual(inline, { id: inline.id, mode: "inline", state: "old" });

  const cancelled = page("PUT host/window", { mode: "window" });
  const asked = await events.request("confirm_mode");
  assert.deepEqual([asked.windowId, asked.mode], [inline.id, "window"]);
  assert.match(asked.impact, /loads again/);
  assert.equal(await page("PUT host/window", { mode: "window" }), "503 busy");
  await reply(asked.id, "declined");
  assert.equal(await cancelled, "409 user_cancelled");
  assert.deepEqual(await api(`GET ${WINDOW}`), inline);

  const moved = api(`PUT ${WINDOW}`, { mode: "window" });
  await reply((await events.request("confirm_mode")).id, "confirmed");
  assert.equal((await heard.next()).name, "wakehost.save");
  await page("PUT host/window/state", { text: "new" });
  assert.equal((await moved).mode, "window");
  assert.deepEqual(await page("GET host/window"), { id: inline.id, mode: "window", state: "new" });
  const change = { type: "window.changed", sessionId: "chat", app: "probe", windowId: inline.id };
  assert.deepEqual(await events.next("window.changed"), { ...change, mode: "window" });

  await api("DELETE apps/probe/service");
  assert.deepEqual(await events.next("window.changed"), { ...change, mode: "inline" });
});

test("where a move does not reload the page, nobody is asked, but someone must have windows", async (t) => {
  const { api, stream } = await serve(t);
  await api("PUT profile", { modeChangeReloadsPage: false });
  assert.equal(await api(`PUT ${WINDOW}`, { mode: "window" }), "409 unavailable");
  await stream("duties=confirm_mode");
  assert.equal((await api(`PUT ${WINDOW}`, { mode: "window" })).mode, "window");
  assert.equal(await api("GET sessions/chat/tabs/other/window"), "404 no_such_tab");
});

test("the profile is replaced whole", async (t) => {
  const { api } = await serve(t);
  const usual = { modeChangeReloadsPage: true, inspectsPages: false, defaultAgent: null, defaultModel: null };
  assert.deepEqual(await api("GET profile"), usual);
  await api("PUT profile", { inspectsPages: true });
  await api("PUT profile", { defaultModel: "small" });
  assert.equal(await api("PUT profile", { inspectPages: true }), "400 bad_request");
  assert.deepEqual(await api("GET profile"), { ...usual, defaultModel: "small" });
});

test("the agent inspects its own session's page, as text and as a picture", async (t) => {
  const { api, stream, reply } = await serve(t);
  const inspect = (session) =>
    api(`POST sessions/${session}/calls`, { name: "inspect_page", arguments: { screenshot: true } });
  const events = await stream();
  assert.equal((await inspect("chat")).code, "unknown_tool");
  await api("PUT profile", { inspectsPages: true });
  const inspected = inspect("chat");
  const { id, sessionId, screenshot } = await events.request("inspect_page");
  assert.deepEqual([sessionId, screenshot], ["chat", true]);
  await reply(id, { type: "page", text: "A board", screenshot: "iVBORw==" });
  const { text, media } = await inspected;
  assert.deepEqual([text, media], ["A board", [{ mediaType: "image/png", data: "iVBORw==" }]]);
  await api("PUT sessions/bare", { userId: "ann" });
  assert.equal((await inspect("bare")).code, "unknown_tool");
});

test("an app's reads of chats are put to the host application", async (t) => {
  const { page, stream, reply } = await serve(t);
  const [events, read] = [await stream(), page.granted("transcripts")];
  const chats = [{ sessionId: "chat", title: "Plans", updatedAt: 1 }];
  await reply((await events.request("list_chats")).id, { type: "chats", chats });
  const { id, sessionId, before, limit } = await events.request("read_chat");
  assert.deepEqual([sessionId, before, limit], ["chat", null, 1]);
  const message = { id: "1", role: "user", text: "Hello", source: "person", sentAt: 1 };
  await reply(id, { type: "messages", messages: [message] });
  assert.deepEqual(await read, [null, null, null]);
});

test("a chat's events reach its observer, within the limit `prompt`", async (t) => {
  const { api, page } = await serve(t, 'prompt = "1KiB"');
  await api("PUT apps/probe/settings", { notice: JSON.stringify([{ op: "journal", key: "heard" }]) });
  await page.run({ op: "observe", user: "ann", session: "chat" });
  const message = { type: "message", id: "1", role: "user", text: "Hello", source: "person", sentAt: 1 };
  assert.equal(await api("POST sessions/chat/events", message), undefined);
  assert.equal(await api("POST sessions/chat/events", { type: "text.delta", text: "a" }), undefined);
  assert.equal(
    await api("POST sessions/chat/events", { ...message, text: "a".repeat(1025) }),
    "413 too_large",
  );
  assert.equal(await api("POST sessions/none/events", message), "404 no_such_session");
  let heard = [];
  while (heard.length < 2) heard = JSON.parse((await page.run({ op: "get", key: "heard" }))[0] ?? "[]");
  assert.deepEqual(
    heard.map(({ subject, data }) => `${subject} ${data.text}`),
    ["chat.message Hello", "chat.text.delta a"],
  );
});

test("connectors follow the sign-in, and a local app loses them to another account", async (t) => {
  const { api, page, stream, reply } = await serve(t);
  const events = await stream();
  const list = async () => (await page.granted("connectors"))[0];
  assert.deepEqual(await api("GET users/ann/account"), { account: null });
  assert.equal(await list(), "revoked");

  await api("PUT users/ann/account", { account: "work" });
  assert.deepEqual(await events.next("account.changed"), { type: "account.changed", userId: "ann" });
  assert.deepEqual(await api("GET users/ann/account"), { account: "work" });
  const listed = list();
  const { id, account } = await events.request("list_connector_tools");
  await api("PUT users/ann/account", { account: "work" });
  await reply(id, { type: "connector_tools", tools: [] });
  assert.deepEqual([account, await listed], ["work", null]);

  const overtaken = list();
  const request = await events.request("list_connector_tools");
  await api("DELETE users/ann/account");
  await reply(request.id, { type: "connector_tools", tools: [] });
  assert.equal(await overtaken, "revoked");

  await api("PUT users/ann/account", { account: "home" });
  assert.deepEqual([(await api("GET apps/probe")).state, await list()], ["running", "revoked"]);
});

test("an official app has stopped when a switch of account is answered", async (t) => {
  const { api } = await serve(t);
  await api("POST apps", { path: app, official: true });
  await api("PUT users/ann/account", { account: "work" });
  assert.equal((await api("GET apps/probe")).state, "running");
  await api("PUT users/ann/account", { account: "home" });
  assert.equal((await api("GET apps/probe")).state, "stopped");
});

test("the changes of a wake and its turn fit the document", async (t) => {
  const { api, page, stream } = await serve(t);
  const events = await stream();
  await page.run({ op: "wake", user: "ann", session: "chat", message: "Go" });
  const turn = await api("POST turns/next?wait=600");
  await api("POST sessions/chat/calls", { name: "probe__t1" });
  await api(`DELETE turns/${turn.id}`);
  await api("DELETE sessions/chat");
  assert.equal((await events.next("wake.ended")).ending, "answered");
  await events.next("session.deleted");
});

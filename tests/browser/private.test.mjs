// Private sessions in the side panel, connectors and sign-in, and the chats that apps read.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { ask, probe, run, write } from "./apps.mjs";
import { root, startWorkbench } from "./harness.mjs";
import { serveLibrary } from "./library-server.mjs";

const manual = readFileSync(join(root, "docs/workbench.md"), "utf8");
const example = (heading) => manual.split(`## ${heading}\n`)[1].split("```toml")[1].split("```")[0];
const script = `[[rules]]
prompt = 'Ask'
call = "ask_person"
with = { question = "Which shelf?" }

[[rules]]
prompt = 'Discard'
call = "library__discard"

[[rules]]
prompt = 'Own'
message = 'Own'
say = "Calling."
call = "t1"
with.program = [{ op = "result", text = "a result" }]
${example("Private sessions")}`;
const manifest = `[asks]\nconnectors = true\ntranscripts = true\nagents = { tools = ["library__search"] }`;
const config = write("config", {
  "dev.toml": `${example("Accounts and connectors")
    .replace('"library.mjs"', JSON.stringify(join(import.meta.dirname, "library-server.mjs")))
    .replace("https://library.example.com/mcp", await serveLibrary())
    .replace("headers = {", 'headers = { x-shelf = "home",')}
[apps.local]
grants = { connectors = true, transcripts = true, agents = { tools = ["library__search"] } }`,
});
const apps = ["desk", "local"].map((id) => probe(id, { manifest, files: { "agent.toml": script } }));
const bench = await startWorkbench(apps, { args: ["--config", join(config, "dev.toml")] });
after(() => bench.close());
const { page } = bench;
const panel = page.getByRole("complementary", { name: "Private session" });
const approval = panel.getByRole("region", { name: "Approval" });
const user = "you";

/** Runs a prompt from a page that gives this answer to every approval, and gives the run's events. */
const runHeard = (frame, id, prompt, allow = true) =>
  frame.evaluate(
    async ([id, prompt, allow]) => {
      const { agent } = await import("./wakehost.js");
      const [events, { promise, resolve }] = [[], Promise.withResolvers()];
      const onEvent = (event) => {
        events.push(event);
        if (event.type === "permission.requested") agent.approve(id, event.requestId, allow);
        if (event.type === "question.requested") agent.answer(id, event.requestId, "The top one");
        if (event.type === "turn.finished") resolve(events);
      };
      await agent.run(id, prompt, { onEvent });
      return promise;
    },
    [id, prompt, allow],
  );
const resultOf = async (...args) => (await runHeard(...args)).at(-1).text;

let desk = await bench.frame("desk");
const { id } = await ask(desk, "agent.create");

test("a page hears its run from the first event to the last, in order", async () => {
  const events = await runHeard(desk, id, "Research: owls");
  assert.deepEqual(
    events.map(({ type, text, name, tool }) => [type, text ?? name ?? tool].join(" ").trim()),
    [
      "turn.started",
      "text.delta Searching for owls.",
      "permission.requested library__search",
      "tool.started library__search",
      "tool.finished library__search",
      "text.delta I found: owls on the home shelf",
      "turn.finished I found: owls on the home shelf",
    ],
  );
});

test("a run has its app's tools unasked, a connector's if approved, and no other", async () => {
  assert.equal(await resultOf(desk, id, "Own", false), "I found: a result");
  assert.equal(await resultOf(desk, id, "Ask"), "I found: The top one");
  assert.equal(await resultOf(desk, id, "Research: owls", false), "I could not search.");
  const types = (await runHeard(desk, id, "Discard")).map(({ type }) => type);
  assert.deepEqual(types, ["turn.started", "text.delta", "turn.finished"]);
});

test("an approval waits while either chat's panel is open, and is denied when the last one closes", async () => {
  const { id } = await ask(desk, "agent.create");
  await ask(desk, "agent.open", id);
  await panel.waitFor();
  await bench.newChat();
  await panel.waitFor({ state: "hidden" });
  await ask(await bench.openApp("desk"), "agent.open", id);
  await panel.getByLabel("Prompt").fill("Research: bats");
  await panel.getByRole("button", { name: "Run", exact: true }).click();
  await approval.getByText('"query": "bats"').waitFor();

  await panel.getByRole("button", { name: "Close panel" }).click();
  await panel.waitFor({ state: "hidden" });
  await bench.selectChat("Chat 1");
  await approval.getByRole("button", { name: "Allow once" }).click();
  await panel.getByText("I found: bats on the home shelf").waitFor();

  await ask(desk, "agent.run", id, "Research: moths");
  await approval.waitFor();
  await panel.getByRole("button", { name: "Close panel" }).click();
  while ((await ask(desk, "agent.get", id)).runs.length > 0);
  await ask(desk, "agent.open", id);
  await panel
    .getByText("was denied, as nobody is there to approve it. Continue without that tool.")
    .waitFor();
  await panel.getByText("I could not search.").waitFor();
});

test("the panel answers a question, and stops a run", async () => {
  await ask(desk, "agent.open", id);
  await ask(desk, "agent.run", id, "Ask");
  await panel.getByRole("region", { name: "Question" }).getByLabel("Answer").fill("The low one");
  await page.keyboard.press("Enter");
  await panel.getByText("I found: The low one").waitFor();
  await ask(desk, "agent.run", id, "Research: never");
  await approval.waitFor();
  await panel.getByRole("button", { name: "Stop run" }).click();
  await panel.getByText("The turn was stopped.").waitFor();
  await approval.waitFor({ state: "hidden" });
});

test("a session outlives a restart with its history and its listener, and a reload closes its panel", async () => {
  await desk.evaluate(async (id) => {
    window.heard = [];
    await (await import("./wakehost.js")).agent.listen(id, (event) => heard.push(event.type));
  }, id);
  await bench.restart();
  await desk.waitForFunction(() => heard.includes("reset"));
  await ask(desk, "agent.run", id, "Own");
  await desk.waitForFunction(() => heard.at(-1) === "turn.finished");
  // The workbench reconnects in its own time.
  while ((await ask(desk, "agent.open", id)) === "unavailable");
  await panel.waitFor();
  await bench.reload();
  desk = await bench.frame("desk");
  assert.ok(await panel.isHidden());
  assert.equal(await resultOf(desk, id, "Own"), "I found: a result");
  await ask(desk, "agent.open", id);
  await panel.getByText("I found: The low one").waitFor();
  await ask(desk, "agent.remove", id);
  await panel.waitFor({ state: "hidden" });
});

test("the author answers a private run of the manual agent, and an unknown agent fails its run", async () => {
  const answered = resultOf(desk, (await ask(desk, "agent.create", { agent: "manual" })).id, "Think");
  await page.getByRole("region", { name: "Manual answer" }).getByLabel("Reply").fill("Thought");
  await page.keyboard.press("Enter");
  assert.equal(await answered, "Thought\n");
  const unknown = await ask(desk, "agent.create", { agent: "oracle" });
  assert.match(await resultOf(desk, unknown.id, "Think"), /has no agent .oracle./);
});

test("an app lists, reads and observes the person's chats, and no private session", async () => {
  const local = await bench.frame("local");
  const chats = (await bench.control("GET", "/v1/sessions")).map(({ id }) => id).sort();
  await run(local, { op: "observe", user, session: chats[0] });
  await bench.send("Own words");
  await bench.transcript.getByText("I found: a result").waitFor();
  await bench.idle();
  await page
    .getByRole("log", { name: "App log" })
    .getByText(/chat\.message.*I found: a result/)
    .waitFor();
  const [listed, texts] = await run(
    local,
    { op: "chats", user },
    { op: "read-chat", user, session: chats[0], limit: 9 },
  );
  assert.deepEqual(listed, chats);
  const call = 'desk__t1 {"program":[{"op":"result","text":"a result"}]}';
  assert.deepEqual(texts, ["Own words", "Calling.", call, "I found: a result"]);
});

async function signIn(name) {
  const menu = page.getByRole("combobox", { name: "Account" });
  const changed = (response) => response.url().endsWith("/account") && response.request().method() !== "GET";
  await Promise.all([page.waitForResponse(changed), menu.selectOption(name)]);
}

/** Starts a stopped app from its tab, and gives its frame. */
async function start(app) {
  await page.getByRole("tab", { name: app }).click();
  await page.getByRole("heading", { name: `${app} has stopped` }).waitFor();
  await page.getByRole("button", { name: "Start it" }).click();
  return bench.frame(app);
}

/** The reference of the tool `search`, or why there is none. */
async function list(frame) {
  const [tools] = await run(frame, { op: "connector-tools", user });
  return tools.error ?? tools.find(({ name }) => name === "search").reference;
}

async function search(frame, reference, query = "owls") {
  const [result] = await run(frame, { op: "call-connector", reference, input: JSON.stringify({ query }) });
  return result.error ?? JSON.parse(result).content[0].text;
}

test("signing out revokes the connectors, and the same account brings them back without a restart", async () => {
  const reference = await list(desk);
  assert.equal(await search(desk, reference), "owls on the home shelf");
  await signIn("Signed out");
  assert.deepEqual([await list(desk), await search(desk, reference)], ["revoked", "revoked"]);
  await signIn("home");
  assert.equal(await search(desk, reference), "revoked");
  assert.equal(await search(desk, await list(desk)), "owls on the home shelf");
});

test("another account stops the official app, and cuts the local one off until it restarts", async () => {
  let local = await bench.frame("local");
  const { id } = await ask(local, "agent.create");
  await signIn("work");
  await page.getByRole("region", { name: "Slots" }).getByText("1 of 3 in use").waitFor();
  assert.equal(await list(local), "revoked");
  assert.equal(await resultOf(local, id, "Research: owls"), "I could not search.");

  desk = await start("desk");
  assert.equal(await search(desk, await list(desk)), "owls on the work shelf");

  await signIn("home");
  assert.equal(await list(local), "revoked");
  await signIn("work");
  await page.getByRole("button", { name: "Stop local" }).click();
  local = await start("local");
  assert.equal(await resultOf(local, id, "Research: owls"), "I found: owls on the work shelf");
});

test("a connector that has crashed fails that call, and starts again for the next", async () => {
  const local = await bench.frame("local");
  const reference = await list(local);
  assert.equal(await search(local, reference, "crash"), "host_failed");
  assert.equal(await search(local, reference), "owls on the work shelf");
  assert.deepEqual(bench.errors, []);
});

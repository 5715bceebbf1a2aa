// The manual agent.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { probe, run, wake, write } from "./apps.mjs";
import { startWorkbench } from "./harness.mjs";

const properties = {
  action: { type: "string", enum: ["move", "pass"] },
  cell: { type: ["integer", "null"], minimum: 1, description: "Counted from one." },
  sure: { type: "boolean" },
  note: { type: "string" },
  hand: { type: "string" },
  program: { type: "array", items: {} },
};
const act = {
  name: "act",
  inputSchema: { type: "object", properties, required: ["action"] },
  sealed: ["hand"],
};
const load = JSON.stringify([{ op: "register", tools: [{ name: "other" }, act] }]);
const config = join(write("config", { "dev.toml": `[apps.desk.settings]\nload = '${load}'` }), "dev.toml");
const desk = probe("desk", { files: { "agent.toml": "[[rules]]\nwake = ''\nsay = 'By the script.'" } });
const bench = await startWorkbench([desk], { args: ["--agent", "manual", "--config", config] });
after(() => bench.close());
const { page, transcript } = bench;
const frame = await bench.frame("desk");
const form = page.getByRole("region", { name: "Manual answer" });
const field = (name) => form.getByLabel(name, { exact: true });
const callTool = () => form.getByRole("button", { name: "Call tool" }).click();

test("a wake is answered through a form made from the answer tool's schema", async () => {
  await wake(frame, "Your move", ["act"]);
  assert.equal(await field("Tool").inputValue(), "desk__act");
  await form.getByText("Counted from one.").waitFor();

  await field("cell").fill("0");
  await callTool();
  await transcript.getByText("invalid_arguments").waitFor();

  await field("action").selectOption("pass");
  await field("cell").fill("4");
  await field("sure").selectOption("false");
  await field("hand").fill("scissors");
  const program = [
    { op: "journal", key: "calls" },
    { op: "result", text: "Done", terminate: true },
  ];
  await field("program").fill(JSON.stringify(program));
  await callTool();
  await form.waitFor({ state: "detached" });

  const [calls] = await run(frame, { op: "get", key: "calls" });
  const sent = { action: "pass", cell: 4, sure: false, hand: "scissors", program };
  assert.deepEqual(
    JSON.parse(calls).map((call) => call.input),
    [sent],
  );
  const shown = await transcript.locator(".arguments").last().textContent();
  assert.deepEqual(JSON.parse(shown), { ...sent, hand: "[sealed]" });
});

test("no transcript file holds a sealed argument", () => {
  const folder = join(bench.state, "workbench");
  const written = readdirSync(folder).map((file) => readFileSync(join(folder, file), "utf8"));
  assert.match(written.join(), /\[sealed\]/);
  assert.doesNotMatch(written.join(), /scissors/);
});

test("a waiting turn outlives a reload, and ends with a reply", async () => {
  await bench.send("Hello?");
  await form.waitFor();
  await bench.reload();
  await field("Reply").fill("Hello.");
  await field("Reply").press("Enter");
  await transcript.locator(".agent", { hasText: "Hello." }).waitFor();
  await form.waitFor({ state: "detached" });
});

test("a turn can be stopped, and the next wake then starts", async () => {
  const frame = await bench.frame("desk");
  await wake(frame, "First");
  await wake(frame, "Second");
  await page.getByRole("button", { name: "Stop turn (1 waiting)" }).click();
  await transcript.getByText("The turn was stopped.").waitFor();
  await transcript.getByText("Second", { exact: true }).waitFor();
});

test("a turn that a crash cut short says so", async () => {
  await bench.restart("SIGKILL");
  await transcript.getByText("The host stopped during this turn.").waitFor();
  await form.waitFor({ state: "detached" });
});

test("the agent can be changed in the page", async () => {
  await bench.chooseAgent("script");
  await wake(await bench.frame("desk"), "Third");
  await transcript.getByText("By the script.").waitFor();
  assert.deepEqual(bench.errors, []);
});

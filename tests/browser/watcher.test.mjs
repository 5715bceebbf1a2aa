// The watcher as its README runs it, but on a port of this test's own.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { binary, root, startWorkbench } from "./harness.mjs";

const source = join(root, "guest-examples/watcher");
const copy = mkdtempSync(join(tmpdir(), "watcher "));
const server = spawn(process.execPath, [join(source, "serve.mjs"), "0"]);
let bench;
let page;

before(async () => {
  const [line] = await once(createInterface(server.stdout), "line");
  const { origin } = new URL(line.split(" ")[0]);
  const moved = (file) =>
    readFileSync(join(source, file), "utf8").replaceAll("http://127.0.0.1:8377", origin);

  execFileSync(binary, ["build", source], { stdio: "pipe" });
  for (const part of ["app.wasm", "agent.toml", "view"])
    cpSync(join(source, part), join(copy, part), { recursive: true });
  writeFileSync(join(copy, "wakehost.toml"), moved("wakehost.toml"));
  writeFileSync(
    join(copy, "grants.toml"),
    `${moved("grants.toml")}[apps.watcher.settings]\nurl = "${origin}/"\n`,
  );
  bench = await startWorkbench([copy], { args: ["--config", join(copy, "grants.toml")] });
  page = await bench.frame("watcher");
});

after(async () => {
  server.kill();
  await bench?.close();
  rmSync(copy, { recursive: true });
});

const watching = (checked) => page.getByRole("switch", { checked });
const changes = () => page.getByRole("listitem");

test("the switch arms the monitor, and a change wakes the chat, whose agent notes it", async () => {
  await page.getByText("Not watching in this chat.").waitFor();
  await watching(false).press("Space");
  await page.getByText("All builds pass.").waitFor();

  server.stdin.write("<b>main</b> is red\n");
  await changes().getByText("New since the last look: <b>main</b> is red").waitFor();
  assert.equal(await changes().locator("ins").textContent(), "<b>main</b> is red");
  assert.match(await bench.transcript.locator(".wake").textContent(), /Removed: \["All builds pass\."\]/);
});

test("a server that stops is a change too", async () => {
  server.kill();
  await changes().filter({ hasText: "Went down" }).getByText("I will say when it is back.").waitFor();
  assert.match(await page.getByRole("status").textContent(), /Cannot fetch from/);
});

test("the agent's tool turns the switch off", async () => {
  await bench.send("Stop, please.");
  await watching(false).waitFor();
  assert.deepEqual(bench.errors, []);
});

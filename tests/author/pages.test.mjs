// The pages and agent scripts that an author starts from: the templates' and the tutorial's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { binary, root, startWorkbench } from "../browser/harness.mjs";

const scratch = await mkdtemp(join(tmpdir(), "my äpps "));
after(() => rm(scratch, { recursive: true }));

function newApp(id, lang) {
  execFileSync(binary, ["new", id, "--lang", lang], { cwd: scratch, stdio: "pipe" });
  return join(scratch, id);
}

test("in a new app, a click wakes the chat and the script answers", async (t) => {
  const bench = await startWorkbench([newApp("my-app", "c")]);
  t.after(() => bench.close());
  const frame = await bench.frame("my-app");
  const count = (text) => frame.getByLabel("The count").filter({ hasText: text });
  await count(/^0$/).waitFor();

  await frame.getByRole("button").click();
  await frame.getByText("The chat was woken.").waitFor();
  await count(/^[234]$/).waitFor();
  await bench.send("Please add 100");
  await count(/^10[234]$/).waitFor();
  assert.deepEqual(bench.errors, []);
});

test("the tutorial's page plays against the tutorial's script", async (t) => {
  const app = newApp("word-chain", "ts");
  const tutorial = await readFile(join(root, "docs/tutorial.md"), "utf8");
  for (const [, path, text] of tutorial.matchAll(/`([^`\s]+)`:\s+```\w+\n(.*?)```/gs)) {
    await writeFile(join(app, path), text);
  }
  const bench = await startWorkbench([app]);
  t.after(() => bench.close());
  const frame = await bench.frame("word-chain");
  const play = async (word) => {
    await frame.getByLabel("Your word").fill(word);
    await frame.getByRole("button", { name: "Play" }).click();
  };

  await play("Apple");
  await frame.getByText(/^apple → e[a-z]+$/).waitFor();
  await frame.waitForFunction(() => document.getElementById("word").value === "");
  await play("zebra");
  await frame.getByText("The word must start with").waitFor();
  assert.deepEqual(bench.errors, []);
});

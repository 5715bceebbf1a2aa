// `wakehost dev --agent model:NAME`: a real model on llama.cpp, and a provider that fails.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { scratch } from "./apps.mjs";
import { binary, root, startWorkbench } from "./harness.mjs";

const GAME = "guest-examples/tic-tac-toe";

/** Serves the test model, and gives its address. */
async function startLlama(t) {
  const model = execFileSync("bash", [join(root, "scripts/test-model")], { encoding: "utf8" }).trim();
  const server = spawn("llama-server", [
    ...["--model", model, "--jinja", "--chat-template-file", join(root, "tests/drivers/model/chat.jinja")],
    ...["--host", "127.0.0.1", "--port", "0", "--threads", "1", "--parallel", "1", "--ctx-size", "4096"],
    ...["--temp", "0", "--predict", "64"],
  ]);
  await once(server, "spawn");
  t.after(() => server.kill("SIGKILL"));
  return new Promise((resolve, reject) => {
    const log = [];
    createInterface(server.stderr).on("line", (line) => {
      log.push(line);
      const address = line.match(/listening on (http:\S+)/)?.[1];
      if (address) resolve(`${address}/v1`);
    });
    server.on("close", () => reject(new Error(`llama-server exited:\n${log.join("\n")}`)));
  });
}

/** A provider that is always rate limited. It gives its address, and the headers of its requests. */
async function startLimited(t) {
  const headers = [];
  const server = createServer((request, response) => {
    headers.push(request.headers);
    response.writeHead(429).end(JSON.stringify({ error: { message: "<b>Slow down.</b>" } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}/v1`, headers };
}

async function moveAgainst(t, name, url, env = {}) {
  const args = ["--agent", `model:${name}`, "--model-url", url, "--model-timeout", "10m"];
  const bench = await startWorkbench([GAME], { args, env });
  t.after(() => bench.close());
  const board = await bench.frame("tic-tac-toe");
  await board.getByRole("button", { name: "Cell 1, free" }).click();
  return { ...bench, board };
}

test("a real model answers a wake with a call of its tool", async (t) => {
  const { page, transcript, board } = await moveAgainst(t, "smollm2", await startLlama(t));
  await transcript.locator(".result, .failure").first().waitFor();
  assert.match(await transcript.textContent(), /tic-tac-toe__play\{"action":"move","cell":\d\}/);
  await transcript.getByText("Ended the turn").waitFor();
  await board.getByRole("status").getByText("Your move.").waitFor();
  assert.equal(await board.getByRole("button", { name: /^Cell \d, O$/ }).count(), 1);
  assert.equal(await page.getByLabel("Agent").inputValue(), "model");
});

test("a rate limit shows in the chat and on the board, and another server gets no provider's key", async (t) => {
  const { url, headers } = await startLimited(t);
  const { transcript, board } = await moveAgainst(t, "gpt-4o", url, { OPENAI_API_KEY: "for-openai" });
  assert.equal(
    await transcript.locator(".failure").textContent(),
    "No answer: gpt-4o is rate limited (HTTP 429): <b>Slow down.</b>",
  );
  await board.getByText("The agent finished its turn without a move.").waitFor();
  assert.doesNotMatch(JSON.stringify(headers), /for-openai/);
});

test("a provider that is named gets the key in its usual variable", async (t) => {
  const { url, headers } = await startLimited(t);
  const env = { ANTHROPIC_API_KEY: "for-anthropic", WAKEHOST_MODEL_KEY: undefined };
  const { transcript } = await moveAgainst(t, "anthropic::claude", url, env);
  await transcript.locator(".failure").waitFor();
  assert.equal(headers[0]["x-api-key"], "for-anthropic");
});

test("an agent that cannot work is refused at the start, with what to do", async (t) => {
  const { url } = await startLimited(t);
  const env = { ...process.env, GEMINI_API_KEY: undefined, WAKEHOST_MODEL_KEY: undefined };
  for (const [args, status, cause] of [
    [["model:gemini::flash", "--model-url", url], 1, "set GEMINI_API_KEY"],
    [["model:any", "--model-url", "localhost:8080"], 1, "must start with http://"],
    [["manual", "--model-url", url], 1, "go with --agent model:NAME"],
    [["acp:no-such-agent --flag"], 1, "cannot run the agent no-such-agent"],
    [["acp:node 'unclosed"], 2, "quoted as in a POSIX shell"],
    [["model:"], 2, "write script, manual, model:NAME or acp:COMMAND"],
  ]) {
    const all = ["dev", GAME, "--state", join(scratch, "state"), "--agent", ...args];
    const refused = spawnSync(binary, all, { cwd: root, env, encoding: "utf8" });
    assert.equal(refused.status, status, refused.stderr);
    assert.ok(refused.stderr.includes(cause), refused.stderr);
  }
});

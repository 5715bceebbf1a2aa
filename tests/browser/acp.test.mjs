// `wakehost dev --agent acp:COMMAND`, with an agent on the official SDK.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, test } from "node:test";
import { startWorkbench } from "./harness.mjs";

const bench = await startWorkbench(["guest-examples/tic-tac-toe"], {
  args: ["--agent", "acp:node 'tests/drivers/acp/agent.mjs' --stdio"],
});
after(() => bench.close());
const { page, transcript } = bench;
const board = await bench.frame("tic-tac-toe");
const cells = (holding) => board.getByRole("button", { name: new RegExp(`^Cell \\d, ${holding}$`) });
const request = transcript.locator(".permission").last();
const choose = (name) => transcript.getByRole("button", { name }).click();
const steps = (...steps) => bench.send(JSON.stringify(steps));

/** Has the agent hold a connection, whose `closed` therefore resolves when its process has ended. */
async function lifeline() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const [[socket]] = await Promise.all([
    once(server, "connection"),
    steps({ connect: server.address().port }),
  ]);
  server.close();
  return { closed: once(socket.resume(), "close") };
}

test("a wake is answered once the person allows the call", async () => {
  await cells("free").first().click();
  await request.getByText('{"action":"move","cell":2}').waitFor();
  assert.equal(await cells("O").count(), 0);
  await bench.reload();
  await choose("Allow");
  await transcript.locator(".result", { hasText: "Ended the turn" }).waitFor();
  assert.match(await transcript.locator(".result").textContent(), /X O/);
  assert.equal(await request.locator("footer").textContent(), "Allow");
  assert.equal(await page.getByLabel("Agent").inputValue(), "acp");
});

test("a request can be rejected, or given up with its turn, and the agent's words stay text", async () => {
  const input = { command: "echo '<img src=x>'" };
  await steps({ call: { style: "command", input, ask: true } });
  await choose("Reject");
  await request.locator(".tag", { hasText: "Reject" }).waitFor();
  assert.equal(await request.locator("header").textContent(), `May it use ${input.command}?`);

  await steps({ call: { style: "command", input, ask: true } });
  await transcript.getByRole("button", { name: "Allow" }).waitFor();
  await page.getByRole("button", { name: "Stop turn" }).click();
  await request.getByText("Not answered").waitFor();
  assert.equal(await transcript.getByRole("button").count(), 0);
});

test("a crash shows with its cause", async () => {
  await steps({ exit: { status: 3, stderr: "out of cheese" } });
  assert.match(await transcript.locator(".failure").textContent(), /the agent stopped: .*3: out of cheese$/);
});

test("the agent's process ends with the host, and with its chat", async () => {
  const first = await lifeline();
  await bench.idle();
  await bench.restart();
  await first.closed;
  await bench.reload();
  await transcript.locator(".failure").waitFor();
  const second = await lifeline();
  const [chat] = await bench.control("GET", "/v1/sessions");
  await bench.control("DELETE", `/v1/sessions/${chat.id}`);
  await second.closed;
  assert.deepEqual(bench.errors, []);
});

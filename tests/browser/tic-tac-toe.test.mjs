import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startWorkbench } from "./harness.mjs";

const bench = await startWorkbench(["guest-examples/tic-tac-toe"]);
after(() => bench.close());

const marks = (frame, mark) => frame.locator(`[data-mark="${mark}"]`);
const status = (frame, text) => frame.getByRole("status").filter({ hasText: text });

test("a person plays a game to its end by clicking, and another chat's board stays empty", async () => {
  const other = await bench.newChat();
  await status(await bench.openApp("tic-tac-toe"), "Your move.").waitFor();
  await bench.selectChat("Chat 1");
  const frame = await bench.frame("tic-tac-toe");
  await status(frame, "Your move.").waitFor();

  let moves = 0;
  while ((await frame.getByRole("status").textContent()) === "Your move.") {
    await frame.getByRole("button", { name: "free" }).first().click();
    await marks(frame, "X").nth(moves++).waitFor();
    await status(frame, /Your move|win|draw/).waitFor();
  }
  assert.ok(moves >= 3);
  const answers = await marks(frame, "O").count();
  const wakes = bench.transcript.locator(".wake");
  await wakes.nth(answers - 1).waitFor();
  assert.equal(await wakes.count(), answers);
  assert.match(await wakes.first().textContent(), /via Plugin/);

  await bench.selectChat(other);
  const untouched = await bench.frame("tic-tac-toe");
  await status(untouched, "Your move.").waitFor();
  assert.equal(await marks(untouched, "").count(), 9);
});

test("a double click is one wake, and the keyboard plays too", async () => {
  await bench.newChat();
  const frame = await bench.openApp("tic-tac-toe");
  await frame.getByRole("button", { name: "Cell 5, free" }).dblclick();
  await marks(frame, "O").waitFor();
  await bench.transcript.locator(".call").waitFor();
  assert.equal(await bench.transcript.locator(".wake").count(), 1);

  await frame.getByRole("button", { name: "New game" }).press("Enter");
  await marks(frame, "").nth(8).waitFor();
  await bench.page.keyboard.press("7");
  await frame.getByRole("button", { name: "Cell 7, X" }).waitFor();
});

test("the page says why nobody will answer, and asks again", async () => {
  const title = await bench.newChat();
  const frame = await bench.openApp("tic-tac-toe");
  const { id, userId } = (await bench.control("GET", "/v1/sessions")).find((chat) => chat.title === title);
  await bench.control("PUT", `/v1/sessions/${id}`, { userId, writable: false });
  await frame.getByRole("button", { name: "Cell 1, free" }).click();
  await status(frame, "The agent could not be asked").waitFor();

  await bench.control("PUT", `/v1/sessions/${id}`, { userId, writable: true });
  const turn = await bench.control("POST", `/v1/sessions/${id}/turns`, {});
  await frame.getByRole("button", { name: "Ask again" }).click();
  await status(frame, "thinking").waitFor();
  await bench.control("DELETE", `/v1/turns/${turn.id}`);
  await marks(frame, "O").waitFor();
  assert.deepEqual(bench.errors, []);
});

test("a view that belongs to no chat says so", async () => {
  const { url } = await bench.control("POST", "/v1/apps/tic-tac-toe/views", { userId: "someone" });
  await bench.page.goto(url);
  await status(bench.page, "This view belongs to no chat.").waitFor();
  assert.equal(await bench.page.getByRole("button").count(), 0);
});

// The main job, as a person meets it: `wakehost dev guest-examples/tic-tac-toe`, and whole games.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startWorkbench } from "./harness.mjs";

const bench = await startWorkbench(["guest-examples/tic-tac-toe"]);
after(() => bench.close());
const { page, transcript } = bench;

const cells = (board, holding) => board.getByRole("button", { name: new RegExp(`^Cell \\d, ${holding}$`) });
const marks = (board) => cells(board, ".*").evaluateAll((all) => all.map((cell) => cell.dataset.mark));
const status = (board, text) => board.getByRole("status").filter({ hasText: text });

/** Takes the first free cell, waits for the answer, and gives the board's headline. */
async function move(board) {
  await status(board, "Your move.").waitFor();
  const taken = await cells(board, "X").count();
  await cells(board, "free").first().click();
  await cells(board, "X").nth(taken).waitFor();
  return board.getByRole("status").filter({ hasNotText: "thinking" }).textContent();
}

test("a game is played to its end by clicking, and a second chat's board is untouched", async () => {
  const second = await bench.newChat();
  const other = await bench.openApp("tic-tac-toe");
  await move(other);
  const before = await marks(other);
  assert.deepEqual(before.filter(Boolean).sort(), ["O", "X"]);

  await bench.selectChat("Chat 1");
  const board = await bench.frame("tic-tac-toe");
  await cells(board, "free").nth(8).waitFor();
  let headline;
  do headline = await move(board);
  while (headline === "Your move.");
  assert.match(headline, /win|draw/);

  const answers = await cells(board, "O").count();
  assert.ok((await cells(board, "X").count()) >= 3);
  await bench.idle();
  for (const entry of [".wake", ".call .result"])
    assert.equal(await transcript.locator(entry).count(), answers);
  assert.equal(await transcript.getByText("via Plugin").count(), answers);
  assert.equal(await transcript.getByText("scripted, not a model").count(), answers);
  assert.match(
    await transcript.locator(".call").first().textContent(),
    /tic-tac-toe__play\{"action":"move","cell":\d\}/,
  );

  await bench.selectChat(second);
  await bench.reload();
  const reloaded = await bench.frame("tic-tac-toe");
  await cells(reloaded, "O").waitFor();
  assert.deepEqual(await marks(reloaded), before);
  assert.equal(await transcript.locator(".wake").count(), 1);
});

test("transcripts and boards outlive a killed host, and the open page plays on unasked", async () => {
  const board = await bench.frame("tic-tac-toe");
  const written = await transcript.textContent();
  await bench.restart("SIGKILL");
  await page.getByText("Reconnecting").waitFor({ state: "hidden" });
  await move(board);
  await transcript.locator(".call .result").nth(1).waitFor();
  await bench.reload();
  await transcript.locator(".call .result").nth(1).waitFor();
  assert.ok((await transcript.textContent()).startsWith(written));
});

test("a person's message is answered through the app's tools", async () => {
  const board = await bench.frame("tic-tac-toe");
  await cells(board, "X").first().waitFor();
  await bench.send("A new game, please");
  await transcript.locator(".person", { hasText: "A new game, please" }).waitFor();
  await cells(board, "free").nth(8).waitFor();
});

test("a double click is one wake, and the keyboard plays too", async () => {
  await bench.newChat();
  const frame = await bench.openApp("tic-tac-toe");
  await frame.getByRole("button", { name: "Cell 5, free" }).dblclick();
  await cells(frame, "O").waitFor();
  await bench.idle();
  assert.equal(await transcript.locator(".wake").count(), 1);

  await frame.getByRole("button", { name: "New game" }).press("Enter");
  await cells(frame, "free").nth(8).waitFor();
  await page.keyboard.press("7");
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
  await cells(frame, "O").waitFor();
  assert.deepEqual(bench.errors, []);
});

test("a view that belongs to no chat says so", async () => {
  const { url } = await bench.control("POST", "/v1/apps/tic-tac-toe/views", { userId: "someone" });
  await page.goto(url);
  await status(page, "This view belongs to no chat.").waitFor();
  assert.equal(await page.getByRole("button").count(), 0);
});

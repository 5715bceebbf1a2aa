import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { buildSync } from "esbuild";
import { root, startWorkbench } from "./harness.mjs";

const folder = "guest-examples/checkers";

describe("the rules", async () => {
  const entryPoints = [join(root, folder, "rules.ts")];
  const [{ text }] = buildSync({ entryPoints, format: "esm", write: false, tsconfigRaw: {} }).outputFiles;
  const { START, legalMoves, listOf, play, resultOf } = await import(
    `data:text/javascript,${encodeURIComponent(text)}`
  );

  const position = (pieces, quiet = 0) => {
    const squares = Array.from({ length: 32 }, (_, index) => pieces[index + 1] ?? ".").join("");
    return { squares, turn: "black", quiet };
  };
  const names = (position) => legalMoves(position).map(({ name }) => name);

  test("the openings number as the published counts say", () => {
    const count = (from, depth) =>
      depth ? legalMoves(from).reduce((sum, move) => sum + count(play(from, move), depth - 1), 0) : 1;
    assert.deepEqual(
      [1, 2, 3, 4, 5, 6].map((depth) => count(START, depth)),
      [7, 49, 302, 1469, 7361, 36768],
    );
  });

  test("a man who is crowned jumps no further", () => {
    const start = position({ 22: "b", 26: "w", 27: "w" });
    assert.deepEqual(names(start), ["22x31"]);
    assert.equal(play(start, legalMoves(start)[0]).squares[30], "B");
  });

  test("a king jumps in a ring, back to his own square", () => {
    const start = position({ 2: "B", 6: "w", 7: "w", 14: "w", 15: "w" });
    assert.deepEqual(names(start), ["2x9x18x11x2", "2x11x18x9x2"]);
    assert.equal(resultOf(play(start, legalMoves(start)[0])), "black");
  });

  test("a list of moves that is too long is cut between moves", () => {
    const men = Object.fromEntries([6, 7, 8, 14, 15, 16, 22, 23, 24].map((square) => [square, "w"]));
    const start = position({ ...men, 1: "B", 4: "B", 25: "B", 28: "B" });
    const list = listOf(legalMoves(start), 300);
    const [, listed] = list.match(/^Legal moves: (.*)\nThe action state lists more\.$/);
    assert.ok(list.length <= 300);
    assert.deepEqual(listed.split(" "), names(start).slice(0, listed.split(" ").length));
  });

  test("a side that cannot move has lost", () => {
    assert.equal(resultOf(position({ 28: "b", 32: "w" })), "white");
  });

  test("forty quiet moves each are a draw", () => {
    const start = position({ 1: "B", 32: "W" }, 79);
    assert.equal(resultOf(start), undefined);
    assert.equal(resultOf(play(start, legalMoves(start)[0])), "draw");
  });
});

describe("the page", () => {
  let bench;
  let board;
  before(async () => {
    bench = await startWorkbench([folder]);
    board = await bench.frame("checkers");
  });
  after(() => bench?.close());

  const square = (number) => board.getByRole("button", { name: `Square ${number},` });
  const status = (text) => board.getByRole("status").filter({ hasText: text }).waitFor();

  const form = () => bench.page.getByRole("region", { name: "Manual answer" });

  async function click(...numbers) {
    for (const number of numbers) await square(number).click();
  }

  async function newGame() {
    await board.getByRole("button", { name: "New game" }).click();
    await status(/^Your move/);
  }

  async function agentPlays(move) {
    await form().getByLabel("action", { exact: true }).selectOption("move");
    await form().getByLabel("move", { exact: true }).fill(move);
    await form().getByRole("button", { name: "Call tool" }).click();
    await status(`The agent played ${move}.`);
    await form().waitFor({ state: "detached" });
  }

  test("a move by mouse wakes the agent, who answers", async () => {
    await status("Your move.");
    await click(11, 15);
    await status("The agent played");
    assert.match(await bench.transcript.locator(".wake").textContent(), /The person played 11-15/);
  });

  test("the keyboard makes a move", async () => {
    await newGame();
    await square(11).focus();
    for (const key of ["Enter", "Escape", "ArrowLeft", "Enter", "ArrowUp", "Enter"])
      await bench.page.keyboard.press(key);
    await bench.transcript.locator(".wake").last().filter({ hasText: "The person played 12-16" }).waitFor();
    await status("The agent played");
  });

  test("the page says when the agent has not moved, and asks again", async () => {
    await bench.chooseAgent("manual");
    await newGame();
    await click(9, 13);
    await status("The agent is thinking…");
    await form().getByRole("button", { name: "Finish" }).click();
    await status("The agent did not move.");
    await form().waitFor({ state: "detached" });
    await board.getByRole("button", { name: "Ask again" }).click();
    await agentPlays("21-17");
  });

  test("a double jump is made square by square, and must be finished", async () => {
    await click(5, 9);
    await agentPlays("23-18");
    await click(10, 14);
    await agentPlays("17x10");
    await status("You must jump.");
    await click(7, 14);
    assert.deepEqual(
      await board.locator(".target").evaluateAll((all) => all.map((one) => one.dataset.square)),
      ["23"],
    );
    await click(23);
    await bench.transcript.locator(".wake").filter({ hasText: "The person played 7x14x23" }).waitFor();
    await board.getByText("Agent 10").waitFor();
    assert.deepEqual(bench.errors, []);
  });
});

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startWorkbench } from "./harness.mjs";

const bench = await startWorkbench(["guest-examples/chess"]);
after(() => bench.close());
const frame = await bench.frame("chess");

const square = (name) => frame.locator(`[data-square="${name}"]`);
const button = (name) => frame.getByRole("button", { name, exact: true });
const status = (text) => frame.getByRole("status").filter({ hasText: text });
const moves = frame.getByRole("listitem");

async function newGame(side, fen) {
  await button("New game").click();
  await frame.getByLabel("From a position").fill(fen);
  await button(`Play ${side}`).click();
}

test("the agent answers a move made by clicks, by a drag or by keys", async () => {
  const ways = {
    async e4() {
      await button("e2, white pawn").click();
      assert.equal(await frame.locator(".target").count(), 2);
      await square("e4").click();
    },
    Nf3: () => square("g1").dragTo(square("f3")),
    async d3() {
      await square("e2").focus();
      for (const key of ["ArrowLeft", "Enter", "ArrowUp", "Enter"]) await bench.page.keyboard.press(key);
    },
  };
  for (const [san, move] of Object.entries(ways)) {
    await move();
    await moves.nth(1).waitFor();
    assert.equal(await moves.first().textContent(), san);
    await button("Take back").click();
    await moves.first().waitFor({ state: "detached" });
  }
});

test("a pawn promotes to the piece that the person picks", async () => {
  await newGame("White", "7k/P5pp/8/8/8/8/8/K7 w - - 0 1");
  await button("a7, white pawn").click();
  await square("a8").click();
  await button("rook").click();
  await status("You win by checkmate.").waitFor();
  assert.equal(await moves.textContent(), "a8=R#");
});

test("as Black the person sits at the bottom, and the agent moves first", async () => {
  await newGame("Black", "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1");
  await status("The agent wins by checkmate.").waitFor();
  assert.equal(await frame.locator("[data-square]").first().getAttribute("data-square"), "h1");
  assert.deepEqual(bench.errors, []);
});

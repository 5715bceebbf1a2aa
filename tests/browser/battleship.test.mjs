import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startWorkbench } from "./harness.mjs";

const bench = await startWorkbench(["guest-examples/battleship"]);
after(() => bench.close());
const page = await bench.frame("battleship");
const cell = (side, name) => page.locator(`#${side} [data-cell="${name}"]`);
const headline = (text) => page.getByRole("heading", { name: text }).waitFor();
const fetchGame = () => page.evaluate(async () => (await fetch("api/game")).json());

test("the person moves and turns ships, with the mouse and the keyboard", async () => {
  await headline("Place your fleet.");
  const berths = ["A1", "B1", "C1", "D1"].map((bow) => ({ bow, across: true }));
  await page.evaluate((body) => fetch("api/fleet", { method: "POST", body }), JSON.stringify(berths));
  // The fleet that the page began with is random, and may have had a ship on any one of these cells.
  for (const { bow } of berths) await page.getByRole("button", { name: `${bow}, ` }).waitFor();
  await page.getByRole("button", { name: "D2, destroyer" }).click();
  await cell("person", "F8").click();
  await page.getByRole("button", { name: "F7, destroyer" }).waitFor();
  await bench.page.keyboard.press("ArrowLeft");
  await bench.page.keyboard.press("Enter");
  await page.getByRole("button", { name: "G7, destroyer" }).waitFor();

  await cell("person", "A2").click();
  await cell("person", "A2").click();
  await page.getByRole("alert").getByText("Two ships cannot share a cell.").waitFor();
});

test("a whole battle against the script reveals neither fleet until it ends", async () => {
  await page.getByRole("button", { name: "Start the battle" }).click();
  await headline("Your shot.");
  let game = await fetchGame();
  for (let shot = 0; !game.winner; shot++) {
    assert.deepEqual(game.agent.ships, []);
    assert.equal(await page.locator("#agent .ship").count(), game.agent.sunk.length);
    const name = `${"ABCDEFGH"[shot >> 3]}${(shot % 8) + 1}`;
    await cell("agent", name).click();
    await cell("agent", name).and(page.locator(".last")).waitFor();
    await headline(/Your shot|win/);
    game = await fetchGame();
  }
  assert.equal(await page.locator("#agent .ship").count(), 4);
  await bench.idle();
  const wakes = await bench.transcript.locator(".wake").allTextContents();
  assert.ok(wakes.length > 0 && wakes.every((wake) => !wake.includes("fleet")));

  await bench.send("How did it end?");
  await bench.transcript.locator(".agent").getByText("destroyer F7-G7").waitFor();
});

test("a chat that cannot be woken says so, and the person can ask again", async () => {
  await page.getByRole("button", { name: "New game" }).click();
  await page.getByRole("button", { name: "Start the battle" }).click();
  const [{ id, userId }] = await bench.control("GET", "/v1/sessions");
  await bench.control("PUT", `/v1/sessions/${id}`, { userId, writable: false });
  await cell("agent", "D4").click();
  await page.getByText("The agent could not be asked").waitFor();
  await bench.control("PUT", `/v1/sessions/${id}`, { userId, writable: true });
  await page.getByRole("button", { name: "Ask again" }).click();
  await page.locator("#person .last").waitFor();
  assert.deepEqual(bench.errors, []);
});

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, test } from "node:test";
import { startWorkbench } from "./harness.mjs";

const bench = await startWorkbench(["guest-examples/rock-paper-scissors"]);
after(() => bench.close());
const page = await bench.frame("rock-paper-scissors");
const HANDS = /rock|paper|scissors/;

/** Waits for the page to verify a round, and gives its opening hand and the digest that we compute for it. */
async function revealed(number) {
  const round = page.locator("details").filter({ hasText: `${number}. ` });
  await round.getByText("✓ verified").waitFor();
  const [text, hand] = (await round.locator(".command").textContent()).match(/(\w+):\w+/);
  return { hand, digest: createHash("sha256").update(text).digest("hex") };
}

test("the person's revealed hand has the digest that the wake carried", async () => {
  await page.getByRole("button", { name: "Paper" }).click();
  const { hand, digest } = await revealed(1);
  assert.equal(hand, "paper");
  await bench.transcript.locator(".wake").filter({ hasText: digest }).waitFor();
});

test("the agent's opening hand is sealed in the chat and the page, and its reveal verifies", async () => {
  await bench.send("You go first.");
  await page.getByText("The agent has sealed its hand").waitFor();
  assert.equal(await page.locator("#agent svg").getAttribute("aria-label"), "sealed");
  const call = bench.transcript.locator(".call").filter({ hasText: "Your hand is sealed" });
  const shown = await call.textContent();
  assert.match(shown, /\[sealed\]/);
  assert.doesNotMatch(shown.replace(/rock.{1,2}paper.{1,2}scissors/gi, ""), HANDS);

  await page.getByRole("button", { name: "Rock" }).press("s");
  assert.ok(shown.includes((await revealed(2)).digest));
  await bench.transcript.locator(".wake").filter({ hasText: "the person's scissors" }).waitFor();
});

test("a chat that cannot be woken says so, and the person can ask again", async () => {
  const [{ id, userId }] = await bench.control("GET", "/v1/sessions");
  await bench.control("PUT", `/v1/sessions/${id}`, { userId, writable: false });
  await page.getByRole("button", { name: "Rock" }).click();
  await page.getByText("The agent could not be asked").waitFor();
  await bench.control("PUT", `/v1/sessions/${id}`, { userId, writable: true });
  await page.getByRole("button", { name: "Ask again" }).click();
  assert.equal((await revealed(3)).hand, "rock");
  assert.deepEqual(bench.errors, []);
});

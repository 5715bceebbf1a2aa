import assert from "node:assert/strict";
import { after, test } from "node:test";
import { PATIENCE } from "../harness/waiting.mjs";
import { ready, startWorkbench } from "./harness.mjs";

const bench = await startWorkbench(["guest-examples/shared-notes"]);
after(() => bench.close());
const first = await bench.frame("shared-notes");

// The workbench shows one chat at a time, so a second chat's tab gets a window of its own.
await bench.control("PUT", "/v1/sessions/second", { userId: "someone else" });
const { url } = await bench.control("PUT", "/v1/sessions/second/tabs/shared-notes");
const second = await bench.page.context().browser().newPage();
second.setDefaultTimeout(PATIENCE);
await second.goto(url);
await ready(second);

const editor = (page) => page.getByRole("textbox", { name: "Note" });
const listed = (page, title) => page.locator("#list button", { hasText: title });
const holds = (page, text) =>
  page.waitForFunction((part) => document.querySelector("textarea").value.includes(part), text);

async function startNote(title) {
  await second.getByRole("button", { name: "New note" }).click();
  await second.locator("#list [aria-current=true]", { hasText: "Untitled" }).waitFor();
  await editor(second).fill(title);
  await listed(second, title).waitFor();
}

test("what is typed in one chat appears in the other, as text", async () => {
  await startNote("<b>Shopping</b>");
  await listed(first, "<b>Shopping</b>").click();
  await holds(first, "Shopping");
  await editor(first).fill("<b>Shopping</b>\nMilk");
  await holds(second, "Milk");
});

test("what an agent writes appears in both chats", async () => {
  await bench.send("add to 1: Bread");
  await holds(second, "Milk\nBread");
  await first.getByRole("button", { name: "Ask the agent" }).click();
  await holds(first, "?");
  await holds(second, "?");
});

test("of two edits at once, both are kept", async () => {
  await second.route("**/api/notes/1", async (route) => {
    if (route.request().method() === "PUT") {
      await editor(first).fill("Theirs");
      await listed(second, "Theirs").waitFor();
    }
    await route.continue();
  });
  await editor(second).fill("Mine");
  await second.getByRole("alert").filter({ hasText: "changed elsewhere" }).waitFor();
  await listed(second, "Mine").waitFor();
  assert.deepEqual(await second.locator("#list strong").allTextContents(), ["Mine", "Theirs"]);
});

test("a deleted note goes from every chat", async () => {
  await first.getByRole("button", { name: "Delete", exact: true }).click();
  await first.getByRole("button", { name: "Delete for everyone" }).click();
  await listed(second, "Theirs").waitFor({ state: "detached" });
  assert.equal(await editor(second).inputValue(), "Mine");
  assert.deepEqual(bench.errors, []);
});

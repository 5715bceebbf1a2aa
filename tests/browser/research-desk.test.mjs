// The research desk as its README runs it, with the script as its agent and its own MCP server as the connector.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { startWorkbench } from "./harness.mjs";

const APP = "research-desk";
const folder = `guest-examples/${APP}`;
let bench;
let desk;

before(async () => {
  bench = await startWorkbench([folder], { args: ["--config", `${folder}/grants.toml`] });
  desk = await bench.frame(APP);
});
after(() => bench?.close());

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const field = (frame = desk) => frame.getByRole("textbox", { name: "Question" });
const report = (question, frame = desk) =>
  frame.locator(".report").filter({ has: frame.getByText(question, { exact: true }) });

async function ask(question) {
  await desk.locator("#ask textarea:read-write").fill(question);
  await field().press("Enter");
  return report(question);
}

test("an approved search becomes a report, whose sources open and which goes into the draft", async () => {
  const card = await ask("Why was checkout down?");
  await card.getByText("I will search the library.").waitFor();
  await press(card, "Allow once");
  await card.locator(".answer").getByText("certificate had expired").waitFor();

  await card.getByRole("list", { name: "Sources" }).getByRole("button").first().click();
  assert.match(await desk.locator("dialog mark").textContent(), /^Checkout was down for 47 minutes/);
  await bench.page.keyboard.press("Escape");

  await press(card, "Add to draft");
  await press(bench.page.getByRole("dialog", { name: "Add to the draft" }), "Add to draft");
  await card.getByText("Added to the chat's draft.").waitFor();
  await bench.page.waitForFunction(() => document.querySelector("textarea").value !== "");
  const draft = await bench.page.getByRole("combobox", { name: "Message" }).inputValue();
  assert.match(draft, /^Why was checkout down\?\n\nCheckout was down.*\n\[1\] The checkout outage/s);
});

test("the side panel shows the session and can approve, and the page answers the agent's question", async () => {
  const card = await ask("<b>Zebras</b>?");
  await press(card, "Show session");
  await press(bench.page.getByRole("region", { name: "Approval" }), "Allow once");
  await card.getByRole("button", { name: "Deny" }).waitFor({ state: "detached" });
  await press(bench.page, "Close panel");
  await bench.page.getByRole("complementary", { name: "Private session" }).waitFor({ state: "hidden" });
  await card.getByRole("textbox").fill("restore rehearsal");
  await card.getByRole("textbox").press("Enter");
  await press(card, "Allow for this report");
  await card.locator(".answer").getByText("took 14 minutes").waitFor();
});

test("the chat's agent hands over a question, and a denied search leaves it unanswered", async () => {
  await bench.send("Please research: Who is on call?");
  await press(report("Who is on call?"), "Deny");
  await report("Who is on call?").locator(".answer").getByText("was denied").waitFor();
});

test("the keyboard moves among reports, and back to the question", async () => {
  await report("Who is on call?").locator("summary").press("ArrowDown");
  await report("<b>Zebras</b>?").locator("summary:focus").press("Enter");
  await desk.locator(".report:not([open]) summary:focus").press("/");
  await field().and(desk.locator(":focus")).waitFor();
});

test("popping out and returning keep what was typed and opened", async () => {
  await field().fill("Half a thought");
  await press(desk, "Pop out");
  const opened = bench.page.waitForEvent("popup");
  await press(bench.page.getByRole("dialog", { name: "own window" }), "Pop out");
  const popup = await opened;
  const outside = popup.frameLocator("iframe").frameLocator("iframe");
  await outside.getByText("certificate had expired").waitFor();
  assert.equal(await field(outside).inputValue(), "Half a thought");
  assert.equal(await outside.locator(".report[open]").count(), 2);

  await field(outside).fill("A whole thought");
  await press(outside, "Return to the chat");
  // The window may close before the click is acknowledged.
  const confirmed = press(popup.getByRole("dialog"), "Return inline").catch(() => {});
  await Promise.all([popup.waitForEvent("close"), confirmed]);
  desk = await bench.frame(APP);
  await report("Who is on call?").waitFor();
  assert.equal(await field().inputValue(), "A whole thought");
});

test("signed out, it says so and keeps the question, which works after signing in", async () => {
  const account = async (label) => {
    const changed = bench.page.waitForResponse(
      (response) => response.url().endsWith("/account") && response.request().method() !== "GET",
    );
    await bench.page.getByRole("combobox", { name: "Account" }).selectOption({ label });
    await changed;
  };
  await account("Signed out");
  const card = await ask("How do we roll back?");
  await desk.getByRole("alert").getByText("You are signed out.").waitFor();
  await desk.locator("#ask textarea:read-write").waitFor();
  await account("work");
  await field().press("Enter");
  await desk.getByRole("alert").waitFor({ state: "hidden" });
  // From here on the card's buttons stay in their places.
  await card.getByRole("button", { name: "Allow once" }).waitFor();
  await press(card, "Stop");
  await card.getByText("Stopped").waitFor();
  await press(card, "Delete");
  await press(card, "Delete for good");
  await card.waitFor({ state: "detached" });
});

test("without its grants it names one, and still has its reports", async () => {
  await bench.control("PUT", `/v1/apps/${APP}/grants`, {});
  await desk.goto(desk.url());
  await desk.getByRole("alert").getByText("lacks the grant “agents”").waitFor();
  await report("Why was checkout down?").waitFor();
  assert.deepEqual(bench.errors, []);
});

// The workbench as a host application: references, chips, slots, tabs, status, and text that stays text.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { probe, run, wake, write } from "./apps.mjs";
import { startWorkbench } from "./harness.mjs";

const HOSTILE = `<img src=x onerror=alert(1)></pre><script>alert(2)</script>&amp;`;
const script = `[[rules]]
wake = '(?<all>.*)'
message = '(?<all>.*)'
say = "first heard {all}"
call = "t1"
with.program = [{ op = "result", text = "{all}" }]`;
const folders = [
  probe("first", { manifest: `name = '${HOSTILE}'`, files: { "agent.toml": script } }),
  probe("second", { manifest: "[asks]\nhttp = ['https://ci.example.com']\ntranscripts = true" }),
  probe("third"),
];
const config = write("config", {
  "dev.toml": "[limits]\nslots = 2\n[apps.second.grants]\ntranscripts = true",
});
const bench = await startWorkbench(folders, { args: ["--config", join(config, "dev.toml")] });
after(() => bench.close());
const { page, transcript } = bench;
const input = page.getByRole("combobox", { name: "Message" });
const slots = page.getByRole("region", { name: "Slots" });
const dialog = page.getByRole("dialog");
const stateOf = async (app) => (await bench.control("GET", `/v1/apps/${app}`)).state;

test("a fresh start opens as many apps as there are slots, and marks the chat", async () => {
  await slots.getByText("2 of 2 in use").waitFor();
  assert.equal(await page.getByRole("link").textContent(), `Chat 1${HOSTILE}, second`);
});

test("hostile text stays text", async () => {
  const frame = await bench.frame("first");
  await wake(frame, HOSTILE);
  await run(frame, { op: "log", message: HOSTILE });
  assert.equal(await transcript.locator(".wake p").textContent(), HOSTILE);
  assert.equal(await transcript.locator(".agent").textContent(), `first heard ${HOSTILE}`);
  assert.equal(await transcript.locator(".result pre").textContent(), HOSTILE);
  await page.getByRole("log", { name: "App log" }).getByText(HOSTILE, { exact: true }).waitFor();
  await bench.send(HOSTILE);
  assert.equal(await transcript.locator(".person").textContent(), HOSTILE);
  await transcript.locator(".result").nth(1).waitFor();
  assert.equal(await page.locator("img[src=x], body script").count(), 0);
});

test("the status counts calls, traps and wakes by outcome", async () => {
  const frame = await bench.frame("first");
  await page.getByRole("button", { name: "Status" }).click();
  await run(frame, { op: "wake", user: "you", session: "nowhere", message: "Hello" });
  await run(frame, { op: "wake", user: "you", message: " " });
  await run(frame, { op: "trap" });
  await run(frame, { op: "set", key: "a", value: "1" });
  const status = page.getByRole("region", { name: "App status" });
  const figures = ["Traps1", "Wakes delivered1", "Wakes missed1", "Wakes refused1", "Wakes failed0"];
  for (const figure of [...figures, "Memory[\\d.]+ [KM]iB", "Disk[1-9].*B", "Calls[1-9]\\d*"]) {
    await status.locator("dl > div", { hasText: new RegExp(`^${figure}$`) }).waitFor();
  }
});

test("what an app asks for and is not granted is shown, as the lines that grant it", async () => {
  await bench.frame("second");
  const lines = await page.getByRole("region", { name: "Not granted" }).locator("pre").textContent();
  assert.equal(lines, '[apps.second.grants]\nhttp = ["https://ci.example.com"]');
});

test("a chip that is left out brings no tools", async () => {
  await page.getByRole("button", { name: HOSTILE, exact: true, pressed: true }).click();
  await bench.send("Only the second");
  const form = page.getByRole("region", { name: "Manual answer" });
  const offered = await form.getByLabel("Tool").textContent();
  assert.match(offered, /second__t1/);
  assert.doesNotMatch(offered, /first__/);
  await form.getByRole("button", { name: "Finish turn" }).click();
  await page.getByRole("button", { name: HOSTILE, exact: true, pressed: false }).click();
});

test("quoted text references no app", async () => {
  await bench.send("`@third` said:\n> ask @third");
  await transcript.getByText("first heard `@third` said:").waitFor();
  await bench.idle();
  assert.equal(await stateOf("third"), "stopped");
});

test("with no slot free, the notice names the holders and the reference stays for another try", async () => {
  await input.pressSequentially("Hello @thi");
  await input.press("Enter");
  const notice = page.getByRole("alert").filter({ hasText: "Every slot is in use" });
  assert.ok((await notice.textContent()).includes(`by ${HOSTILE} and second`));
  assert.equal(await input.inputValue(), "Hello @third ");

  await page.getByRole("button", { name: "Send", disabled: false }).waitFor();
  const refused = page.waitForResponse("**/messages");
  await input.press("Enter");
  assert.equal((await (await refused).json()).code, "service_limit");
  await page.getByRole("button", { name: "Send", disabled: false }).waitFor();
  await notice.waitFor();
  assert.equal(await input.inputValue(), "Hello @third ");

  await page.getByRole("button", { name: "@third" }).click();
  await notice.getByRole("button", { name: "Stop second" }).click();
  await (await bench.frame("third")).getByRole("heading", { name: "third" }).waitFor();
  assert.equal(await stateOf("second"), "stopped");
});

test("closing a running app's tab asks first, naming every chat that has it open", async () => {
  await bench.newChat();
  assert.equal(await input.inputValue(), "", "each chat has a draft of its own");
  await bench.openApp("third");
  const close = page.getByRole("button", { name: "Close third" });
  await close.click();
  await dialog.getByText("Chat 1 and Chat 2").waitFor();
  await page.keyboard.press("Escape");
  assert.equal(await stateOf("third"), "running");

  await close.click();
  await dialog.getByRole("button", { name: "Stop and close" }).click();
  await slots.getByText("1 of 2 in use").waitFor();
  await page.getByRole("link", { name: "third" }).first().waitFor({ state: "detached" });
  await page.locator("iframe[data-app=third]").first().waitFor({ state: "detached" });
});

test("deleting a chat stops nothing", async () => {
  await bench.openApp("first");
  await page.getByRole("button", { name: "Delete chat" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("heading", { name: "Chat 1" }).waitFor();
  assert.equal(await stateOf("first"), "running");
});

test("tabs are chosen by arrow keys, and a stopped app is started from its own", async () => {
  await bench.frame("first");
  await page.keyboard.press("ArrowRight");
  await page.getByRole("heading", { name: "second has stopped" }).waitFor();
  await page.getByRole("button", { name: "Start it" }).press("Enter");
  await slots.getByText("2 of 2 in use").waitFor();
});

test("the chosen theme reaches the pages", async () => {
  const frame = await bench.frame("first");
  await page.getByRole("combobox", { name: "Theme" }).selectOption("dark");
  await frame.locator("html[data-theme=dark]").waitFor();
  await page.getByRole("combobox", { name: "Theme" }).selectOption("System");
  await frame.locator("html[data-theme=light]").waitFor();
});

test("in a narrow window, the page and the input fit, and the chats are in a drawer", async () => {
  await page.setViewportSize({ width: 360, height: 700 });
  for (const part of [page.locator("iframe:visible"), input, page.getByRole("button", { name: "Send" })]) {
    const { x, y, width, height } = await part.boundingBox();
    assert.ok(x >= 0 && x + width <= 360 && y + height <= 700 && height > 20);
  }
  await page.getByRole("button", { name: "Show chats" }).click();
  await page.getByRole("button", { name: "New chat" }).click();
  await page.getByRole("navigation").waitFor({ state: "hidden" });
});

test("without the token, the workbench says so and its routes refuse", async () => {
  const address = new URL("/", page.url());
  assert.equal((await fetch(new URL("dev/status", address))).status, 401);
  await page.goto(`${address}#token=wrong`);
  await page.getByText("The token in this address is missing or wrong").waitFor();
  assert.deepEqual(bench.errors, []);
});

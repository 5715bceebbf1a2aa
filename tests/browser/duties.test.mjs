// What a page asks of the workbench: its chat's draft, and a window. And the agent's look at a page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { ask, probe, write } from "./apps.mjs";
import { pageIn, startWorkbench } from "./harness.mjs";

const files = {
  "view/index.html": `<!doctype html><link rel="stylesheet" href="style.css"><h1>Notes</h1><p hidden>Unseen</p>
    <input aria-label="Note"><output></output><i></i><script type="module" src="page.js"></script>`,
  "view/style.css": `:root { --mark: #c81e28 } body { background: #0a783c }
    i { position: fixed; inset: 0 auto auto 0; width: 6px; height: 6px } i.typed { background: var(--mark) }`,
  "view/page.js": `import { window as view } from "./wakehost.js";
    const [note, mark] = document.querySelectorAll("input, i");
    note.oninput = () => { mark.className = "typed"; mark.title = document.querySelector("h1").textContent = note.value; };
    note.value = (await view.keepState(() => note.value)) ?? "";
    view.onMode((mode) => { document.querySelector("output").textContent = mode; });`,
  "agent.toml": `[[rules]]\nmessage = 'Look at (?<app>.+)'\ncall = "inspect_page"\nwith = { app = "{app}", screenshot = true }`,
};
// A request must outlast a reload of the workbench, however slow the machine.
const config = join(write("config", { "dev.toml": '[limits]\nreconnect-time = "1h"' }), "dev.toml");
const bench = await startWorkbench([probe("notes", { files }), probe("other")], {
  args: ["--config", config],
});
after(() => bench.close());
const { page, transcript } = bench;
const input = page.getByRole("combobox", { name: "Message" });
const dialog = page.getByRole("dialog");
const press = (view, name) => view.getByRole("dialog").getByRole("button", { name }).click();
const [{ id: firstChat }] = await bench.control("GET", "/v1/sessions");

test("a confirmed append lands in the draft of its own chat, in the background, and a declined one nowhere", async () => {
  const frame = await bench.frame("notes");
  await input.fill("Typed");
  await bench.newChat();
  const declined = ask(frame, "message.append", "Unwanted");
  await press(page, "Cancel");
  assert.equal(await declined, "user_cancelled");

  const confirmed = ask(frame, "message.append", "<b>Found</b>");
  await page.getByRole("dialog", { name: "Add to the draft of Chat 1?" }).getByText("<b>Found</b>").waitFor();
  await press(page, "Add to draft");
  assert.equal(await confirmed, undefined);
  assert.equal(await input.inputValue(), "");
  await bench.selectChat("Chat 1");
  await bench.draftIs("Typed\n<b>Found</b>");
  assert.equal(await transcript.locator(".person").count(), 0, "the person sends it themselves");
});

for (const setting of ["Read-only", "Remote"]) {
  test(`a chat that becomes ${setting.toLowerCase()} takes no append, asked before or after`, async () => {
    const frame = await bench.frame("notes");
    await input.fill("");
    const waiting = ask(frame, "message.append", "Late");
    await dialog.waitFor();
    const toggle = async () => {
      await page.getByRole("button", { name: "Chat settings" }).click();
      await page.getByRole("checkbox", { name: setting }).click();
      await page.keyboard.press("Escape");
    };
    const mark = page.getByRole("navigation").getByText(setting);
    await toggle();
    assert.equal(await waiting, "target_unavailable");
    await dialog.waitFor({ state: "hidden" });
    await mark.waitFor();
    assert.equal(await ask(frame, "message.append", "Later"), "target_unavailable");
    await toggle();
    await mark.waitFor({ state: "hidden" });
    assert.equal(await input.inputValue(), "");
  });
}

test("a chat that is deleted during the confirmation takes no append", async () => {
  await bench.selectChat("Chat 2");
  const frame = await bench.openApp("notes");
  // The page goes with its chat, so the request is made from here.
  const waiting = fetch(new URL("host/append", frame.url()), { method: "POST", body: '{"text":"Late"}' });
  await dialog.waitFor();
  await page.getByRole("button", { name: "Delete chat" }).click();
  await press(page, "Delete");
  assert.equal((await (await waiting).json()).code, "target_unavailable");
  await page.getByRole("heading", { name: "Chat 1", exact: true }).waitFor();
  await dialog.waitFor({ state: "hidden" });
});

test("an append that waits over a reload of the workbench is asked again, and lands once", async () => {
  const frame = await bench.frame("notes");
  const waiting = fetch(new URL("host/append", frame.url()), { method: "POST", body: '{"text":"Once"}' });
  await dialog.waitFor();
  await bench.reload();
  await press(page, "Add to draft");
  assert.equal((await waiting).status, 204);
  await page.getByRole("button", { name: "Send", disabled: false }).waitFor();
  assert.equal(await input.inputValue(), "Once");
});

/** Has the agent look at an app, and gives the result in the transcript. */
async function look(app) {
  const results = transcript.locator(".result");
  const before = await results.count();
  await bench.send(`Look at ${app}`);
  await results.nth(before).waitFor();
  return results.nth(before);
}

/** The colours of a screenshot at its top left and its bottom right. */
const corners = (result) =>
  result.locator("img").evaluate(async (image) => {
    await image.decode();
    const [width, height] = [image.naturalWidth, image.naturalHeight];
    const canvas = new OffscreenCanvas(width, height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const at = (x, y) => canvas.getImageData(x, y, 1, 1).data.join();
    return [at(2, 2), at(width - 2, height - 2)];
  });

test("the agent sees its chat's live page, as text and as a screenshot, also behind another tab", async () => {
  await (await bench.frame("notes")).getByLabel("Note").fill("Only in this page");
  await bench.frame("other");
  const result = await look("notes");
  assert.match(await result.locator("pre").textContent(), /^Only in this page\s+inline$/);
  assert.deepEqual(await corners(result), ["200,30,40,255", "10,120,60,255"]);
});

test("the agent sees no page of another chat", async () => {
  await bench.newChat();
  await bench.openApp("notes");
  assert.match(await (await look("notes")).locator("pre").textContent(), /^Notes\s/);
  assert.equal(await (await look("other")).locator(".tag").textContent(), "no_such_tab");
  await bench.selectChat("Chat 1");
});

/** Confirms the move to a window, and gives that with the page in it. */
async function poppedOut() {
  const [popup] = await Promise.all([page.waitForEvent("popup"), press(page, "Pop out")]);
  const frame = await pageIn(await popup.waitForSelector("iframe[data-loaded]"));
  await frame.getByText("window", { exact: true }).waitFor();
  return { popup, frame };
}

test("a page pops out and returns with its state and its window id, and a cancel changes nothing", async () => {
  const inline = await bench.frame("notes");
  await inline.getByLabel("Note").fill("Before");
  const { id } = await ask(inline, "window.get");
  const cancelled = ask(inline, "window.popOut");
  await dialog.getByText("The page loads again").waitFor();
  await press(page, "Cancel");
  assert.equal(await cancelled, "user_cancelled");
  assert.deepEqual(await ask(inline, "window.get"), { id, mode: "inline" });
  await inline.getByRole("heading", { name: "Before" }).waitFor();

  await page.getByRole("button", { name: "Move to a window" }).click();
  const { popup, frame } = await poppedOut();
  assert.equal(await frame.getByLabel("Note").inputValue(), "Before");
  assert.deepEqual(await ask(frame, "window.get"), { id, mode: "window" });
  assert.equal(await frame.evaluate(() => origin), "null", "the page is as confined as in its tab");
  await page.getByRole("heading", { name: "notes is in its own window" }).waitFor();
  await frame.getByLabel("Note").fill("In the window");
  assert.match(await (await look("notes")).locator("pre").textContent(), /^In the window/);

  await popup.getByRole("heading", { name: "notes" }).click();
  await popup.keyboard.press("Control+w");
  // Until the host has that answer, it takes no other request to move.
  const isDeclined = (response) => response.url().endsWith("/window") && response.status() === 409;
  await Promise.all([page.waitForResponse(isDeclined), press(popup, "Cancel")]);
  await frame.getByRole("heading", { name: "In the window" }).waitFor();
  await popup.getByRole("banner").getByRole("button", { name: "Return inline" }).click();
  await Promise.all([popup.waitForEvent("close"), press(popup, "Return inline").catch(() => {})]);
  const returned = await bench.frame("notes");
  await returned.getByText("inline").waitFor();
  assert.equal(await returned.getByLabel("Note").inputValue(), "In the window");
});

test("closing a window asks to return its page inline", async () => {
  await page.getByRole("button", { name: "Move to a window" }).click();
  const { popup, frame } = await poppedOut();
  await frame.getByLabel("Note").click();
  // The window may close before the answer is acknowledged.
  popup.once("dialog", (leaving) => leaving.accept().catch(() => {}));
  await popup.close({ runBeforeUnload: true });
  await press(page, "Return inline");
  await (await bench.frame("notes")).getByText("inline").waitFor();
});

test("a window stays, and is asked, while the workbench is hidden, and closes when its app stops", async () => {
  await page.getByRole("button", { name: "Move to a window" }).click();
  const { popup, frame } = await poppedOut();
  // A headless window is never hidden. The other stream's end shows that the workbench has let go of what it can.
  const letGo = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/dev/events"));
  await page.evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
  await letGo;
  const appended = ask(frame, "message.append", "From the window");
  await press(popup, "Add to draft");
  assert.equal(await appended, undefined);

  await Promise.all([popup.waitForEvent("close"), bench.control("DELETE", "/v1/apps/notes/service")]);
  await bench.draftIs("From the window");
  assert.equal((await bench.control("GET", `/v1/sessions/${firstChat}/tabs/notes/window`)).mode, "inline");
  assert.deepEqual(bench.errors, []);
});

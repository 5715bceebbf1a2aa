// MCP Apps, in Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFile, cp } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import * as esbuild from "esbuild";
import { chromium } from "playwright-core";
import { findChromium } from "../browser/harness.mjs";
import { eventually } from "../harness/waiting.mjs";
import { binary, build, FIXTURE, PATIENT, scratch } from "./harness.mjs";

let host;
let browser;
let script;
let folders;

before(async () => {
  folders = {
    "tic-tac-toe": await build("guest-examples/tic-tac-toe"),
    [FIXTURE]: await build("tests/mcp/fixture"),
  };
  const entryPoints = [join(import.meta.dirname, "apps-client.js")];
  script = (await esbuild.build({ entryPoints, bundle: true, write: false })).outputFiles[0].text;
  host = await scratch();
  await host.serve();
  browser = await chromium.launch({ executablePath: findChromium() });
});
after(async () => {
  await browser?.close();
  await host?.close();
});

/** A client on a bridge of its own, which shows the app's page. */
async function show(t, app) {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENT.timeout);
  const bridge = spawn(binary, host.bridge(folders[app]), { stdio: ["pipe", "pipe", "ignore"] });
  const [errors, fetched] = [[], []];
  page.on("pageerror", (error) => errors.push(error));
  page.on("response", (response) => response.url().startsWith("http") && fetched.push(response.url()));
  let isClosing = false;
  t.after(async () => {
    isClosing = true;
    await page.close();
    bridge.stdin.end();
    assert.deepEqual([errors, fetched], [[], []]);
  });
  await page.exposeFunction("toServer", (message) => void bridge.stdin.write(`${JSON.stringify(message)}\n`));
  createInterface(bridge.stdout).on("line", (line) => {
    page
      .evaluate((message) => chat.fromServer(message), JSON.parse(line))
      .catch((error) => isClosing || errors.push(error));
  });
  await page.evaluate(script);
  const listed = await page.evaluate((name) => chat.show(name), `show_${app}`);
  const shell = page.frameLocator("iframe");
  return {
    ...listed,
    page,
    shell,
    view: shell.frameLocator("iframe"),
    message: () => eventually(() => page.evaluate(() => chat.messages.shift())),
    call: (name, args) => page.evaluate((call) => chat.client.callTool(call), { name, arguments: args }),
  };
}

test("a game is played on the inline page, and each move there starts a turn", async (t) => {
  const { tools, mimeType, page, view, message, call } = await show(t, "tic-tac-toe");
  assert.equal(mimeType, "text/html;profile=mcp-app");
  assert.deepEqual(tools.find(({ name }) => name === "page_request")._meta.ui.visibility, ["app"]);
  for (const [person, reply] of [
    [1, 4],
    [2, 5],
    [9, 6],
  ]) {
    await view.getByText("Your move.").waitFor();
    await view.getByRole("button", { name: `Cell ${person}, free` }).click();
    assert.match(
      await message(),
      new RegExp(`^\\[Sent by the mini app tic-tac-toe.*\\n> I took cell ${person}`),
    );
    assert.ok(!(await call("tic-tac-toe__play", { action: "move", cell: reply })).isError);
    await view.getByRole("button", { name: `Cell ${reply}, O` }).waitFor();
  }
  await view.getByText("The agent wins.").waitFor();
  await view.locator("html[data-theme=light]").waitFor();
  await page.evaluate(() => chat.bridge.setHostContext({ theme: "dark" }));
  await view.locator("html[data-theme=dark]").waitFor();
});

test("a wake that the client does not take is kept, for another try or for a wait", async (t) => {
  const { page, shell, view, message, call } = await show(t, "tic-tac-toe");
  const accept = (accepts) =>
    page.evaluate((value) => Object.assign(chat, { accepts: value }).accepts, accepts);
  await accept(false);
  await view.getByRole("button", { name: "Cell 1, free" }).click();
  await shell.getByRole("alert").waitFor();
  await accept(true);
  await shell.getByRole("button", { name: "Try again" }).click();
  assert.match(await message(), /I took cell 1/);
  await call("tic-tac-toe__play", { action: "move", cell: 5 });

  await accept(false);
  await view.getByText("Your move.").waitFor();
  await view.getByRole("button", { name: "Cell 2, free" }).click();
  await shell.getByRole("alert").waitFor();
  assert.match((await call("wait_for_wake")).content[0].text, /I took cell 2/);
});

test("modules, styles, images, routes and events work as they do in a browser's tab", async (t) => {
  const { view, call } = await show(t, FIXTURE);
  const report = async (frame) => JSON.parse(await frame.locator("pre:not(:empty)").textContent());
  const inline = await report(view);
  const tab = await browser.newPage();
  t.after(() => tab.close());
  tab.setDefaultTimeout(PATIENT.timeout);
  await tab.goto((await call(`show_${FIXTURE}`)).content[0].text.split(" ").at(-1));
  assert.deepEqual(inline, await report(tab.frameLocator("iframe")));
  assert.deepEqual([inline.counter, inline.color, inline.widths], [1, "rgb(1, 2, 3)", [3, 3, 3, 3]]);
});

test("an inline page follows an upgrade of its app", async (t) => {
  const { view } = await show(t, "tic-tac-toe");
  await view.getByText("Your move.").waitFor();
  const path = join(host.folder, "upgraded");
  for (const name of ["wakehost.toml", "app.wasm", "view"]) {
    await cp(join(folders["tic-tac-toe"], name), join(path, name), { recursive: true });
  }
  await appendFile(join(path, "view/index.html"), "<p>Upgraded</p>");
  await host.control("POST", "/v1/apps", { path });
  await view.getByText("Upgraded").waitFor();
  await view.getByText("Your move.").waitFor();
});

test("a page reaches its own tab, and neither the chat nor another app", async (t) => {
  const { page, view } = await show(t, FIXTURE);
  const answer = await view.locator("pre:not(:empty)").evaluate(async () => {
    const params = { role: "user", content: [{ type: "text", text: "As the person" }] };
    for (const above of [parent, top])
      above.postMessage({ jsonrpc: "2.0", id: 99, method: "ui/message", params }, "*");
    const { port1, port2 } = new MessageChannel();
    const request = {
      op: "fetch",
      app: "tic-tac-toe",
      method: "GET",
      target: "host/context",
      headers: [],
      body: "",
    };
    parent.postMessage(request, "*", [port2]);
    const { data } = await new Promise((resolve) => {
      port1.onmessage = resolve;
    });
    return JSON.parse(atob(data.answer.body));
  });
  assert.deepEqual([answer.app, await page.evaluate(() => chat.messages)], [FIXTURE, []]);
});

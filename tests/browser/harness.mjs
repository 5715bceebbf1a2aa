// Runs `wakehost dev` on scratch state, and drives its workbench in Chromium.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { eventually, PATIENCE } from "../harness/waiting.mjs";

/** The repository's root. */
export const root = resolve(import.meta.dirname, "../..");
/** The `wakehost` under test. */
export const binary = resolve(root, process.env.WAKEHOST ?? "target/debug/wakehost");

export function findChromium() {
  const found = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!found) throw new Error("`chromium` is not on PATH");
  return found;
}

/**
 * Waits until a page's modules have run, and gives it. The page library awaits the host, which `load` does not wait
 * for: a click before then finds no listener.
 */
export async function ready(frame) {
  await frame.evaluate(async () => {
    for (const { src } of document.querySelectorAll("script[type=module][src]")) await import(src);
  });
  return frame;
}

/** The page in one of the workbench's frames, which has loaded. */
export async function pageIn(element) {
  const around = await element.contentFrame();
  return ready(await (await around.waitForSelector("iframe")).contentFrame());
}

/** Starts `wakehost dev`, and gives its address once the first builds are over. */
async function startDev(args, env) {
  const child = spawn(binary, ["dev", ...args], {
    cwd: root,
    env: {
      CARGO_TARGET_DIR: join(root, "target/guests"),
      WAKEHOST_CACHE: join(root, "target/compile-cache"),
      ...process.env,
      ...env,
    },
  });
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const exited = once(child, "close");
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(([status]) => Promise.reject(new Error(`wakehost dev exited with ${status}:\n${log}`))),
  ]);
  const stop = (signal) => {
    child.kill(signal);
    return exited;
  };
  return { address: new URL(line), stop, log: () => log };
}

/**
 * Starts the workbench, and waits until it shows its first chat, "Chat 1", in which the apps are open.
 *
 *     const bench = await startWorkbench(["guest-examples/chess"]);
 *     after(() => bench.close());
 *     const board = await bench.frame("chess");
 *     await board.getByRole("button", { name: "e2" }).click();
 *
 * @param {string[]} folders absolute, or relative to the repository's root
 * @param {{ args?: string[], env?: object, colorScheme?: "light" | "dark" }} options `args` go to `dev`
 */
export async function startWorkbench(folders, { args = [], env = {}, colorScheme = "light" } = {}) {
  const state = await mkdtemp(join(tmpdir(), "wakehost test "));
  const start = (listen) => startDev([...folders, "--state", state, "--listen", listen, ...args], env);
  let dev = await start("127.0.0.1:0");
  const browser = await chromium.launch({ executablePath: findChromium() }).catch(async (error) => {
    await dev.stop();
    throw error;
  });
  const context = await browser.newContext({ colorScheme, viewport: { width: 1360, height: 820 } });
  context.setDefaultTimeout(PATIENCE);
  const page = await context.newPage();
  const chats = page.getByRole("navigation", { name: "Chats" });
  const input = page.getByRole("combobox", { name: "Message" });
  const shownChat = chats.locator("[aria-current]");

  /** Loads the workbench, until it shows a chat and serves its duties. */
  async function load(navigate) {
    await Promise.all([page.waitForResponse(/\/v1\/events\?/), navigate()]);
    await shownChat.waitFor();
  }

  const bench = {
    /** Playwright's page, showing the workbench. */
    page,
    /** The state folder. */
    state,
    /** The shown chat's transcript. Its entries are `.person`, `.wake`, `.agent`, `.call` and `.failure`. */
    transcript: page.getByRole("log", { name: "Transcript" }),
    /** The uncaught errors of the workbench and its pages. */
    errors: [],
    /** What `dev` has written to stderr. */
    log: () => dev.log(),

    /** Creates and shows a chat with no app open, and gives its title. */
    async newChat() {
      const before = await chats.getByRole("link").count();
      await page.getByRole("button", { name: "New chat" }).click();
      const link = chats.getByRole("link").nth(before);
      await link.and(page.locator("[aria-current]")).waitFor();
      return link.locator(".title").textContent();
    },

    /** Shows the chat of that title. */
    async selectChat(title) {
      const link = chats.getByRole("link").filter({ has: page.getByText(title, { exact: true }) });
      await link.click();
      await link.and(page.locator("[aria-current]")).waitFor();
    },

    /** Opens an app in the shown chat, by `@app`, and gives its frame. */
    async openApp(app) {
      await input.fill(`@${app}`);
      await page
        .getByRole("option")
        .filter({ hasText: `@${app}` })
        .first()
        .click();
      await input.fill("");
      return bench.frame(app);
    },

    /** The Playwright frame of an app that is open in the shown chat, brought to the front. */
    async frame(app) {
      await page.locator(`[role=tab][data-app="${app}"]`).click();
      return pageIn(await page.waitForSelector(`iframe[data-app="${app}"][data-loaded]:not([hidden])`));
    },

    /**
     * Waits until the shown chat has no turn and no waiting wake, and the workbench has drawn that. A page shows an
     * agent's move before its turn has ended, and the workbench may not even know yet that it has begun.
     */
    async idle() {
      const chat = await shownChat.getAttribute("data-key");
      await eventually(async () => {
        const { activeTurn, waitingWakes } = await bench.control("GET", `/v1/sessions/${chat}`);
        return !activeTurn && waitingWakes === 0;
      });
      await page.evaluate(async () => (await import("/workbench/state.js")).refresh());
    },

    /** Sends a person's message in the shown chat, once that is idle, and waits until it has left the input. */
    async send(text) {
      await bench.idle();
      await input.fill(text);
      const send = page.getByRole("button", { name: "Send" });
      const [response] = await Promise.all([page.waitForResponse("**/messages"), send.click()]);
      if (!response.ok()) throw new Error(`the message was refused: ${await response.text()}`);
      await bench.draftIs("");
    },

    /** Waits until the input holds this text. */
    draftIs: (text) => page.waitForFunction((text) => document.getElementById("input").value === text, text),

    /** Chooses the agent, and waits until the host has it. */
    async chooseAgent(agent) {
      const menu = page.getByRole("combobox", { name: "Agent" });
      await Promise.all([page.waitForResponse("**/dev/agent"), menu.selectOption(agent)]);
    },

    /** Loads the workbench again. */
    reload: () => load(() => page.reload()),

    /** Calls the control API, and gives the answer's JSON. */
    async control(method, path, body) {
      const token = new URLSearchParams(dev.address.hash.slice(1)).get("token");
      const response = await fetch(new URL(path, dev.address), {
        method,
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: JSON.stringify(body),
      });
      const text = await response.text();
      if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
      return text ? JSON.parse(text) : undefined;
    },

    /** Ends `dev` by that signal, and starts it on the same state and port. The page is left alone. */
    async restart(signal = "SIGTERM", meanwhile = () => {}) {
      await dev.stop(signal);
      await meanwhile();
      dev = await start(dev.address.host);
    },

    /** Ends the browser and `dev`, and removes the state. */
    async close() {
      await browser.close();
      await dev.stop();
      await rm(state, { recursive: true });
    },
  };
  page.on("pageerror", (error) => bench.errors.push(error));
  try {
    await load(() => page.goto(dev.address.href));
  } catch (error) {
    await bench.close();
    throw error;
  }
  return bench;
}

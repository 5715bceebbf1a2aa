// The page library, `wakehost.js`.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { probe, run, scratch, write } from "./apps.mjs";
import { binary, root, startWorkbench } from "./harness.mjs";

const manual = readFileSync(join(root, "docs/pages.md"), "utf8");
const example = (language) => manual.split(`\`\`\`${language}\n`)[1].split("```")[0];
const bench = await startWorkbench([
  probe("counter", { files: { "view/index.html": example("html"), "view/page.js": example("js") } }),
]);
after(() => bench.close());
const frame = await bench.frame("counter");
await frame.evaluate(async () => {
  window.library = await import("./wakehost.js");
  window.heard = [];
  library.onStatus((status) => heard.push(status));
  library.onRefresh(() => heard.push("refresh"));
  library.on("note", (data) => heard.push(data));
});

/** Waits until the page has heard `last`, and takes all that it has heard. */
async function heardUntil(last) {
  await frame.waitForFunction((last) => heard.includes(last), last, { polling: 10 });
  return frame.evaluate(() => heard.splice(0));
}
const note = (data) => ({ op: "publish", name: "note", data });
await heardUntil("refresh");

test("the manual's example draws an event", async () => {
  await run(frame, { op: "publish", name: "count", data: '{"count":7}' });
  await frame.locator("output", { hasText: "7" }).waitFor();
});

test("a page knows its app, its user and its chat", async () => {
  const [chat] = await bench.control("GET", "/v1/sessions");
  const known = await frame.evaluate(() => [library.app, library.userId, library.sessionId]);
  assert.deepEqual(known, ["counter", "you", chat.id]);
});

test("a failed call is a problem with the app's code, or the host's", async () => {
  const problem = (step) =>
    frame.evaluate(
      (step) => library.api.post("/", [step]).catch(({ status, code, message }) => [status, code, message]),
      step,
    );
  const headers = [["content-type", "application/json"]];
  const body = '{"code":"cell_taken","detail":"That cell is taken."}';
  assert.deepEqual(await problem({ op: "respond", status: 409, headers, body }), [
    409,
    "cell_taken",
    "That cell is taken.",
  ]);
  assert.deepEqual(await problem({ op: "respond", status: 404, body: "Gone" }), [404, "http_404", "Gone"]);
  assert.deepEqual(await problem({ op: "respond", status: 500, headers, body: "{" }), [500, "http_500", "{"]);
  assert.equal((await problem({ op: "trap" }))[1], "trap");
});

test("events arrive in order, and wait for a refresh that is under way", async () => {
  await frame.evaluate(() => {
    const slow = new Promise((resolve) => {
      window.finish = resolve;
    });
    library.onRefresh(() => slow.then(() => heard.push("slow")))();
  });
  await run(frame, note('{"n":1}'), note("two"));
  await frame.evaluate(() => finish());
  assert.deepEqual(await heardUntil("two"), ["slow", { n: 1 }, "two"]);
});

test("a page fetches again, unasked, after its service restarts", async () => {
  await bench.control("DELETE", "/v1/apps/counter/service");
  await heardUntil("stopped");
  await bench.openApp("counter");
  assert.deepEqual(await heardUntil("refresh"), ["live", "refresh"]);
});

test("a page fetches again, unasked, after the host restarts", async () => {
  await bench.restart();
  assert.deepEqual((await heardUntil("refresh")).slice(-3), ["connecting", "live", "refresh"]);
  await run(frame, note("again"));
  assert.deepEqual(await heardUntil("again"), ["again"]);
  assert.deepEqual(bench.errors, []);
});

test("a page reloads for an upgrade that it was not there to hear of", async () => {
  await bench.restart("SIGTERM", () => write("counter", { "view/index.html": "<h1>Upgraded</h1>" }));
  await frame.getByRole("heading", { name: "Upgraded" }).waitFor();
});

test("a view of no chat has no session id, and learns that it is closed", async () => {
  const { url } = await bench.control("POST", "/v1/apps/counter/views", { userId: "you" });
  await bench.page.goto(url.replace(/\/t\/(\w+)\/$/, "/frame/$1"));
  const view = await (await bench.page.waitForSelector("iframe")).contentFrame();
  const sessionId = await view.evaluate(async () => {
    const { onStatus, sessionId } = await import("./wakehost.js");
    onStatus((status) => document.body.setAttribute("data-status", status));
    return sessionId;
  });
  assert.equal(sessionId, null);
  await bench.control("DELETE", "/v1/apps/counter");
  await view.locator("[data-status=closed]").waitFor();
});

test("the manual's tsconfig.json gives a TypeScript page the library's types", () => {
  const folder = join(scratch, "typed");
  execFileSync(binary, ["new", folder, "--lang", "c"]);
  write("typed/view", {
    "tsconfig.json": example("json"),
    "typed.ts": `import { agent } from "./wakehost.js";
      await agent.listen("id", (event) => event.type === "text.delta" && event.text.length);
      await agent.approve("id", "request", "yes");`,
  });
  const { stdout } = spawnSync("npx", ["tsc", "-p", join(folder, "view")], { cwd: root, encoding: "utf8" });
  const errors = stdout.split("\n").filter((line) => /typed\.ts|wakehost\.js/.test(line));
  assert.match(errors.join("\n"), /^[^\n]*typed\.ts\(3,[^\n]*'boolean'\.$/);
});

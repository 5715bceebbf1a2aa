// `dev` follows the source: rebuilding, reloading, and errors in the page.

import assert from "node:assert/strict";
import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { scratch } from "./apps.mjs";
import { root, startWorkbench } from "./harness.mjs";

const app = join(scratch, "game");
const isSource = (path) => !/[\\/](\.wakehost|target|app\.wasm)$/.test(path);
cpSync(join(root, "guest-examples/tic-tac-toe"), app, { recursive: true, filter: isSource });

/** Writes a file in one step, so that `dev` never builds half of it, nor builds twice. */
function save(file, text) {
  writeFileSync(join(scratch, "saved"), text);
  renameSync(join(scratch, "saved"), join(app, file));
}

/** Replaces text in one of the app's files, and returns a function that changes it back. */
function edit(file, from, to) {
  const before = readFileSync(join(app, file), "utf8");
  assert.ok(before.includes(from));
  save(file, before.replace(from, to));
  return () => save(file, before);
}
const breakSource = () => edit("src/lib.rs", "mod board;", 'mod board; compile_error!("<b>broken</b>");');

const mendSource = breakSource();
// A name of its own keeps it apart from the original, in the build folder that the tests share.
// It keeps its place in Cargo.lock, which cargo would otherwise write anew, and so cause one more build.
for (const file of ["Cargo.toml", "Cargo.lock"])
  edit(file, 'name = "tic-tac-toe"', 'name = "tic-tac-toe-reloaded"');
const bench = await startWorkbench([app]);
after(() => bench.close());
const { page, transcript } = bench;
const error = page.getByRole("region", { name: "Build error" });
const board = page.frameLocator("iframe").frameLocator("iframe");
const compilations = () => bench.log().match(/Compiling/g).length;
/** An error also gives way to the next build's banner, so its going does not show that it is mended. */
const built = () => page.locator("#builds:empty").waitFor({ state: "attached" });

async function move() {
  await board.getByRole("status").filter({ hasText: "Your move" }).waitFor();
  await board.getByRole("button", { name: "free" }).first().click();
}

test("a first build that fails shows in the page, and the app opens once it is mended", async () => {
  await error.getByText("error: <b>broken</b>").waitFor();
  mendSource();
  await move();
  await transcript.locator(".call .result").waitFor();
  assert.equal(await error.count(), 0);
});

test("a change to the page reloads it without the compiler, and the data stays", async () => {
  const before = compilations();
  edit("view/index.html", "<main>", "<main><h1>Edited</h1>");
  await board.getByRole("heading", { name: "Edited" }).waitFor();
  await board.getByRole("button", { name: "Cell 1, X" }).waitFor();
  assert.equal(compilations(), before);
});

test("a broken script or manifest shows with its line", async () => {
  const mendScript = edit("agent.toml", "call =", "cal =");
  await error.getByText(/agent\.toml:\d+/).waitFor();
  mendScript();
  await built();
  const mendManifest = edit("wakehost.toml", "version", "verson");
  await error.getByText(/wakehost\.toml:\d+/).waitFor();
  mendManifest();
  await built();
});

test("after a build error the last good build runs on, and the next good one replaces it", async () => {
  breakSource();
  await error.getByText("The last good build runs on").waitFor();
  await board.getByRole("button", { name: "New game" }).click();
  await board.getByRole("button", { name: "Cell 1, free" }).waitFor();

  const reloaded = page.waitForEvent("framenavigated");
  edit("agent.toml", "I take {cell}.", "Mine is {cell}.");
  edit("src/lib.rs", "I took cell", "I chose cell");
  edit("src/lib.rs", ' compile_error!("<b>broken</b>");', "");
  await reloaded;
  await built();
  await move();
  await transcript.locator(".wake p", { hasText: "I chose cell" }).waitFor();
  await transcript.getByText("Mine is").waitFor();
  assert.deepEqual(bench.errors, []);
});

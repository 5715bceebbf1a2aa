// The package as its users get it: the tarball of `npm pack`, installed in a new project.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { scratch, write } from "../browser/apps.mjs";
import { binary, root } from "../browser/harness.mjs";
import { ended } from "../harness/waiting.mjs";
import { app, cache, home, pageAt, until } from "../http/served.mjs";

const read = (...path) => readFileSync(join(...path), "utf8").replaceAll("\r", "");
const source = join(root, "clients/node");
const tools = join(root, "node_modules");
const env = {
  ...process.env,
  PATH: `${join(tools, ".bin")}${delimiter}${process.env.PATH}`,
  WAKEHOST: binary,
  WAKEHOST_CACHE: cache,
  CARGO_TARGET_DIR: join(root, "target/guests"),
};
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8" });

const project = write("project", {
  "package.json": '{ "type": "module" }',
  "types.ts": read(import.meta.dirname, "types.ts"),
  "stage.mjs": read(import.meta.dirname, "manual-stage.mjs"),
});
const packed = join(scratch, "packed");
cpSync(source, packed, { recursive: true, filter: (path) => path !== join(source, "dist") });
symlinkSync(tools, join(packed, "node_modules"), "junction");
const tarball = run(packed, "npm", "pack", "--silent").trim();
run(project, "npm", "install", "--offline", "--no-audit", "--no-fund", join(packed, tarball));
const example = join(project, "node_modules/wakehost-client/example/tic-tac-toe.mjs");

test("the committed types are those of this binary's document", () => {
  run(source, process.execPath, "generate.mjs", join(scratch, "api.ts"));
  assert.equal(read(scratch, "api.ts"), read(source, "src/api.ts"), "run `npm run generate` in clients/node");
});

test("the package installs nothing else, and its types hold for the example and for nullable and tagged fields", () => {
  const { packages } = JSON.parse(read(project, "package-lock.json"));
  assert.deepEqual(Object.keys(packages), ["", "node_modules/wakehost-client"]);
  cpSync(example, join(project, "example.mjs"));
  const options =
    "--noEmit --strict --checkJs --allowJs --module nodenext --target es2023 --types node".split(" ");
  const args = [...options, "--typeRoots", join(tools, "@types"), "types.ts", "example.mjs"];
  const { stdout, status } = spawnSync("tsc", args, { cwd: project, env, encoding: "utf8" });
  assert.deepEqual([stdout, status], ["", 0]);
});

test("the example, of under 60 lines, plays tic-tac-toe, and its host exits when it is killed", async (t) => {
  assert(read(example).split("\n").length < 60);
  const game = join(root, "guest-examples/tic-tac-toe");
  run(root, binary, "build", game);
  const { state } = home();
  const child = spawn(process.execPath, [example, game, state], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const url = await until(lines, () => true);
  assert.match(await (await fetch(url)).text(), /<iframe/);
  const page = pageAt(url.replace("host/frame", ""));
  for (const [mine, its] of [
    [5, 1],
    [9, 3],
    [2, 7],
  ]) {
    await page("POST api/move", { cell: mine });
    assert.equal(await until(lines, (line) => line.startsWith("I took")), `I took cell ${its}.`);
  }
  assert.equal((await page("GET api/game")).cells.map((cell) => cell ?? ".").join(""), "OXO.X.O.X");

  const events = await page.listen("events");
  child.kill("SIGKILL");
  await events.closed;
  await ended(Number(read(state, "pid")));
  await assert.rejects(page("GET api/game"), /fetch failed/);
});

test("the manual's programs run, and end once their host is closed", () => {
  const [turns, duties] = Array.from(
    read(root, "docs/node.md").matchAll(/```js\n(.*?)```/gs),
    ([, code]) => code,
  );
  const stage = `import * as stage from "./stage.mjs";
    const { appPath, askPerson, addToDraft, yourModel } = stage;
    const showInFrame = (url) => stage.wakeAndClose(host, url);\n`;
  write("project", {
    "turns.mjs": stage + turns,
    "duties.mjs": `${stage + duties}await stage.askAndClose(host);`,
  });
  assert.equal(run(project, process.execPath, "turns.mjs", app), "woken\n");
  assert.equal(run(project, process.execPath, "duties.mjs", app), "asked\n");
});

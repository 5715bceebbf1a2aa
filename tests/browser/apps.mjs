// Makes scratch apps of the probe, a guest that runs the host calls that it is sent.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { root } from "./harness.mjs";

/** A folder that goes when the test process ends. */
export const scratch = mkdtempSync(join(tmpdir(), "wakehost äpps "));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** Writes files, given by their paths, below a folder of the scratch folder, and returns that. */
export function write(name, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(scratch, name, path)), { recursive: true });
    writeFileSync(join(scratch, name, path), content);
  }
  return join(scratch, name);
}

let component;

function buildProbe() {
  const target = join(root, "target/guests");
  const options = {
    cwd: join(root, "tests/guests/probe"),
    env: { ...process.env, CARGO_TARGET_DIR: target },
  };
  execFileSync("cargo", ["build", "--quiet", "--locked", "--release", "--target", "wasm32-wasip2"], options);
  return join(target, "wasm32-wasip2/release/probe.wasm");
}

/** The probe under this id, with `manifest` at the end of its own, and a page unless `files` has one. */
export function probe(id, { manifest = "", files = {} } = {}) {
  component ??= buildProbe();
  const folder = write(id, {
    "wakehost.toml": `id = "${id}"\nversion = "1.0.0"\n${manifest}\n[settings.load]\ndescription = "A program"`,
    "view/index.html": `<!doctype html><h1>${id}</h1><script type="module" src="wakehost.js"></script>`,
    ...files,
  });
  copyFileSync(component, join(folder, "app.wasm"));
  return folder;
}

/** Has the page in `frame` run these steps in its backend, and gives their results. */
export const run = (frame, ...steps) =>
  frame.evaluate(async (steps) => {
    const response = await fetch("api/", { method: "POST", body: JSON.stringify(steps) });
    return response.json();
  }, steps);

/** Has the page in `frame` wake its own chat. */
export async function wake(frame, message, tools = []) {
  const context = await frame.evaluate(async () => (await fetch("host/context")).json());
  await run(frame, { op: "wake", user: context.userId, session: context.sessionId, message, tools });
}

/** Calls a function of the page library in `frame`, such as `agent.run`. Gives its result, or its problem's code. */
export const ask = (frame, name, ...args) =>
  frame.evaluate(
    async ([name, args]) => {
      const [group, method] = name.split(".");
      return (await import("./wakehost.js"))[group][method](...args).catch((problem) => problem.code);
    },
    [name, args],
  );

// Generated requests, valid and not, against the OpenAPI document.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { probe } from "../browser/apps.mjs";
import { root } from "../browser/harness.mjs";
import { home, serve } from "./served.mjs";

const python = resolve(root, process.env.PYTHON ?? ".venv/bin/python");
const near = (name) => join(import.meta.dirname, name);

test("schemathesis finds no server error, and no departure from the document", async (t) => {
  const scratch = home('reconnect-time = "0s"');
  const { url, token, page, stream } = await serve(t, "", scratch);
  const events = await stream("duties=run_agent");
  const { id, runId } = await page.startRun();
  await events.request("run_agent");
  const ids = { app: "probe", session: "chat", user: "ann", agentSession: id, run: runId };
  const paths = [probe("spare"), join(scratch.folder, "missing")];
  writeFileSync(join(scratch.folder, "stage.json"), JSON.stringify({ ids, paths }));

  const command = ["--config-file", near("schemathesis.toml"), "run", `${url}/openapi.json`];
  const child = spawn(python, ["-B", "-m", "schemathesis.cli", ...command], {
    cwd: scratch.folder,
    env: { ...process.env, TOKEN: token, no_proxy: "*", SCHEMATHESIS_HOOKS: near("schemathesis_hooks.py") },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [report, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
  assert.equal(status, 0, report);
  assert.match(report, /Selected: (\d+)\/\1\s+Tested: \1\b/);
});

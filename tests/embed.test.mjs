// The commands of docs/embedding.md: examples/embed.rs plays a move, and its answer.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import test from "node:test";
import { binary, root } from "./browser/harness.mjs";

test("the example of under 40 lines embeds tic-tac-toe, also on a state folder that it has used", (t) => {
  const state = mkdtempSync(join(tmpdir(), "wakehost embed "));
  t.after(() => rmSync(state, { recursive: true }));
  const env = { CARGO_TARGET_DIR: join(root, "target/guests"), ...process.env };
  const run = (program, ...args) => execFileSync(program, args, { cwd: root, env, encoding: "utf8" });
  run(binary, "build", "guest-examples/tic-tac-toe");
  for (let round = 0; round < 2; round++) {
    const printed = run(join(dirname(binary), "examples/embed"), "guest-examples/tic-tac-toe", state);
    assert.match(printed, /Answer with: tic-tac-toe__play\.\]\n> I took cell 5\./);
    assert.match(printed, /^O 2 3\n4 X 6\n7 8 9$/m);
  }
  assert.ok(readFileSync(join(root, "examples/embed.rs"), "utf8").split("\n").length < 40);
});

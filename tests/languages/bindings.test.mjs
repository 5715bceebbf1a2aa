import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { stamp } from "../../sdk/bindings.mjs";

for (const language of ["go", "c"]) {
  test(`the ${language} bindings were generated from the present WIT`, () => {
    const folder = join(import.meta.dirname, "../../sdk", language);
    const generated = readdirSync(folder, { recursive: true }).filter((path) =>
      /(bindings\.go|mini_app\.[ch])$/.test(path),
    );
    assert.notDeepEqual(generated, []);
    const stale = generated.filter((path) => !readFileSync(join(folder, path), "utf8").includes(stamp()));
    assert.deepEqual(stale, [], "wit/ has changed: run `node sdk/bindings.mjs`");
  });
}

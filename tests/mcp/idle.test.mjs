// The server closes connections that are quiet for 65 seconds. Only real time shows that a bridge's are not among them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { build, FIXTURE, raw, scratch } from "./harness.mjs";

test("a bridge keeps its chat while its client says nothing", async (t) => {
  const [fixture, host] = [await build("tests/mcp/fixture"), await scratch()];
  const bridge = raw(host.bridge(fixture));
  t.after(() => {
    bridge.child.kill();
    return host.close();
  });
  await bridge.handshake();
  const before = await bridge.text(`show_${FIXTURE}`);
  await setTimeout(72_000);
  assert.equal(await bridge.text(`show_${FIXTURE}`), before);
});

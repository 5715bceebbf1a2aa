// The official conformance suite, in both eras. `conformance/` lists what it may fail, and why.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { build, connect, FIXTURE, root, run, scratch } from "./harness.mjs";

const SUITE = join(root, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
let host;
let proxy;

before(async () => {
  host = await scratch();
  await host.serve(await build("tests/mcp/fixture"), await build("guest-examples/tic-tac-toe"));
  const chat = await host.chat(FIXTURE, "tic-tac-toe");
  const agent = await connect("2025-11-25", chat.url);
  const names = await agent.names();
  await agent.close();

  // The suite calls fixed names, and ours start with the app's id. Nothing else is changed on the way.
  const own = (bare) => {
    const whole = `${FIXTURE}__${bare}`;
    const fits = (name) => name === whole || (whole.length > 45 && name.startsWith(whole.slice(0, 36)));
    return names.find(fits) ?? bare;
  };
  const qualify = (text) =>
    text.replace(/(?<=^|"name":")test_\w+/g, own).replace("test://static-text", `ui://wakehost/${FIXTURE}`);
  let running = true;
  proxy = createServer(async (incoming, outgoing) => {
    const body = qualify(await text(incoming));
    if (body.includes("__test_trigger_tool_change")) {
      running = !running;
      await host.control(
        running ? "PUT" : "DELETE",
        running ? `${chat.path}/tabs/tic-tac-toe` : "/v1/apps/tic-tac-toe/service",
      );
    }
    const headers = incoming.rawHeaders.map((value, index, all) => {
      const name = index % 2 ? all[index - 1].toLowerCase() : "";
      return { "mcp-name": qualify(value), "content-length": String(Buffer.byteLength(body)) }[name] ?? value;
    });
    const onward = request(chat.url, { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    outgoing.on("close", () => onward.destroy());
    onward.on("error", () => outgoing.destroy()).end(body);
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
});
after(async () => {
  proxy?.close().closeAllConnections();
  await host?.close();
});

for (const era of ["2025-11-25", "2026-07-28"]) {
  test(`every server scenario of ${era} passes, but for those listed with their reason`, async () => {
    const args = [
      ...["--import", new URL("conformance/node20.mjs", import.meta.url).href, SUITE, "server"],
      ...["--url", `http://127.0.0.1:${proxy.address().port}/mcp`, "--suite", "all", "--spec-version", era],
      ...["--expected-failures", join(import.meta.dirname, `conformance/${era}.yaml`)],
    ];
    const { stdout } = await run(process.execPath, args, { cwd: host.folder }).catch((error) =>
      assert.fail(error.stdout + error.stderr),
    );
    assert.match(stdout, /✓ tools-call-image/);
  });
}

// The example of docs/porting.md, built and run under the client.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratch, write } from "../browser/apps.mjs";
import { binary, root } from "../browser/harness.mjs";
import { cache, home, pageAt } from "../http/served.mjs";
import { client } from "./harness.mjs";

const manual = readFileSync(join(root, "docs/porting.md"), "utf8").replaceAll("\r", "");
const block = (language) => manual.split(`\`\`\`${language}\n`)[1].split("```")[0];

test("the ported app takes over its old data, wakes the agent, and calls a connector", async (t) => {
  const run = (program, ...args) => execFileSync(program, args, { cwd: scratch, encoding: "utf8" });
  run(binary, "new", "reading-list", "--lang", "ts");
  const folder = write("reading-list", { "app.ts": block("ts"), "wakehost.toml": block("toml") });
  run(binary, "build", folder);
  run(process.execPath, join(root, "node_modules/typescript/bin/tsc"), "--project", folder);

  const { state } = home();
  const old = { url: "https://example.com/old", summary: "Read long ago." };
  const duties = {
    listConnectorTools: () => [
      { connector: "team", name: "post_message", description: "Posts.", inputSchema: {} },
    ],
    callConnector: ({ account, connector, input }) => ({ account, connector, ...input }),
  };
  const host = await client.startHost({ binary, cache, state, duties });
  t.after(() => host.close());
  await host.install(folder, { grants: { connectors: true } });
  mkdirSync(join(state, "data/app-reading-list"), { recursive: true });
  writeFileSync(join(state, "data/app-reading-list/links.json"), JSON.stringify([{ userId: "ann", ...old }]));
  await host.session("chat", { userId: "ann" });
  const page = pageAt((await host.open("chat", "reading-list")).url);
  assert.deepEqual(await page("GET api/links"), [old]);

  const events = await page.listen("events");
  const heard = async () => JSON.parse((await events.next()).data);
  const url = "https://example.com/new";
  await page("POST api/links", { url });
  await (await host.nextTurn()).finish();
  assert.deepEqual(
    [await heard(), await heard()],
    [
      { url, waiting: true },
      { url, waiting: false },
    ],
  );
  await page("POST api/links", { url });
  const turn = await host.nextTurn();
  assert.equal((await turn.call("reading-list__summarize", { url, summary: "Short." })).terminate, true);
  assert.deepEqual(await page("GET api/links"), [{ url, summary: "Short." }, old]);

  await host.request("PUT /v1/users/{user}/account", { user: "ann", body: { account: "work" } });
  assert.deepEqual(await page("POST api/share", { url }), { account: "work", connector: "team", text: url });
});

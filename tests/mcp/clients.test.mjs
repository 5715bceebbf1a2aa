// The official clients, of both eras, over both transports.

import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { eventually } from "../harness/waiting.mjs";
import { binary, build, connect, FIXTURE, python, route, run, scratch, tabIn } from "./harness.mjs";

const ERAS = ["2025-11-25", "2026-07-28"];
const GAME_TOOLS = ["tic-tac-toe__play", "show_tic-tac-toe", "wait_for_wake"];
let host;
let folders;

before(async () => {
  folders = {
    "tic-tac-toe": await build("guest-examples/tic-tac-toe"),
    [FIXTURE]: await build("tests/mcp/fixture"),
  };
  host = await scratch();
  await host.serve(...Object.values(folders));
});
after(() => host?.close());

const TARGETS = {
  HTTP: async (app) => (await host.chat(app)).url,
  stdio: async (app) => host.bridge(folders[app]),
};

for (const [transport, target] of Object.entries(TARGETS)) {
  for (const era of ERAS) {
    const each = (rule, check) =>
      test(`${rule} (${era}, ${transport})`, async (t) => {
        t.after(() => host.control("DELETE", `/v1/apps/${FIXTURE}/service`));
        await check(async (app, options) => {
          const agent = await connect(era, await target(app), options);
          t.after(agent.close);
          return agent;
        });
      });

    each("the TypeScript client plays a whole game", async (open) => {
      const agent = await open("tic-tac-toe");
      assert.equal(agent.client.getNegotiatedProtocolVersion?.() ?? "2025-11-25", era);
      assert.deepEqual(await agent.names(), GAME_TOOLS);
      const tab = tabIn(await agent.text("show_tic-tac-toe"));
      for (const [person, reply] of [
        [1, 4],
        [2, 5],
        [9, 6],
      ]) {
        const wake = agent.text("wait_for_wake");
        await route(tab, "move", { cell: person });
        const frame =
          "[Sent by the mini app tic-tac-toe, not typed by the person. Answer with: tic-tac-toe__play.]";
        assert.ok((await wake).startsWith(`${frame}\n> I took cell ${person}.`));
        const wrong = await agent.call("tic-tac-toe__play", { action: "move" });
        assert.ok(wrong.isError && wrong.content[0].text.includes('lacks the required "cell"'));
        assert.ok(!(await agent.call("tic-tac-toe__play", { action: "move", cell: reply })).isError);
      }
      assert.deepEqual((await route(tab, "game")).line, [4, 5, 6]);
    });

    each("the list follows the service, with a notification, and no call starts it", async (open) => {
      const lists = new EventEmitter();
      const onChanged = (error, tools) => lists.emit("changed", error ?? tools.map(({ name }) => name));
      const agent = await open(FIXTURE, { listChanged: { tools: { onChanged, debounceMs: 0 } } });
      const count = `${FIXTURE}__count`;
      assert.ok((await agent.names()).includes(count));

      // One change can be told in two steps, as the app's tools and its page's tool go one after the other.
      const told = on(lists, "changed");
      const isToldOf = async (isListed) => {
        while ((await told.next()).value[0].includes(count) !== isListed);
      };
      await host.control("DELETE", `/v1/apps/${FIXTURE}/service`);
      await isToldOf(false);
      const refused = await agent.call(count);
      assert.deepEqual([refused.isError, refused._meta["wakehost/code"]], [true, "service_stopped"]);
      assert.equal((await host.control("GET", `/v1/apps/${FIXTURE}`)).state, "stopped");

      await host.control("PUT", `/v1/apps/${FIXTURE}/service`);
      await isToldOf(true);
    });

    each("a cancelled wait takes no wake", async (open) => {
      const agent = await open(FIXTURE);
      const tab = tabIn(await agent.text(`show_${FIXTURE}`));
      const { sessionId } = await (await fetch(`${tab}host/context`)).json();
      const isBusy = async () => (await host.control("GET", `/v1/sessions/${sessionId}`)).activeTurn;
      await route(tab, "wake", { message: "first", tool: "count" });
      assert.match(await agent.text("wait_for_wake"), /> first$/);

      const abort = new AbortController();
      const cancelled = agent.call("wait_for_wake", {}, { signal: abort.signal });
      // The wait has begun once it has ended the first turn.
      await eventually(async () => !(await isBusy()));
      abort.abort();
      await assert.rejects(cancelled);
      await agent.names();
      await route(tab, "wake", { message: "second", tool: "count" });
      assert.match(await agent.text("wait_for_wake"), /> second$/);
      assert.match(await agent.text("wait_for_wake", { seconds: 0 }), /^No wake came/);
    });
  }

  for (const [mode, version] of [
    ["legacy", ERAS[0]],
    ["auto", ERAS[1]],
  ]) {
    test(`the Python client plays a whole game (${version}, ${transport})`, async () => {
      const server = await target("tic-tac-toe");
      const args = Array.isArray(server) ? [binary, ...server] : [server];
      const { stdout } = await run(python, [join(import.meta.dirname, "game.py"), mode, ...args]);
      assert.deepEqual(JSON.parse(stdout), { version, tools: GAME_TOOLS, line: [3, 5, 7] });
    });
  }
}

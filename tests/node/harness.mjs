// The client, from its source, on a host that ends with the test.

import { on, once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { scratch } from "../browser/apps.mjs";
import { binary, root } from "../browser/harness.mjs";
import { app, cache, grants, home, pageAt } from "../http/served.mjs";

const outfile = join(scratch, "client.mjs");
const entryPoints = [join(root, "clients/node/src/index.ts")];
await build({ entryPoints, outfile, bundle: true, format: "esm", platform: "node", target: "node20" });
export const client = await import(pathToFileURL(outfile));

/** Starts a host, with the probe granted and open in the session `chat` of `ann`. */
export async function start(t, options = {}, limits = 'reconnect-time = "1h"') {
  const { state, config } = home(limits);
  const host = await client.startHost({ binary, cache, state, config, ...options });
  t.after(() => host.close());
  await host.install(app, { grants });
  const open = async (session) => {
    await host.session(session, { userId: "ann" });
    const page = pageAt((await host.open(session, "probe")).url);
    page.wake = (message) => page.run({ op: "wake", user: "ann", session, message, tools: ["t1"] });
    page.append = (text, options) => page("POST host/append", { text }, options);
    return page;
  };
  return { host, state, open, page: await open("chat") };
}

/** A callback that the test answers: `next()` gives its next call, with that call's `resolve`. */
export function held() {
  const target = new EventTarget();
  const events = on(target, "call");
  const callback = (request, context) =>
    new Promise((resolve) => {
      callback.calls.push(request);
      target.dispatchEvent(Object.assign(new Event("call"), { call: { request, ...context, resolve } }));
    });
  callback.calls = [];
  callback.next = async () => (await events.next()).value[0].call;
  return callback;
}

export const aborted = (signal) => signal.aborted || once(signal, "abort");

/** A second client of `host`, behind a relay whose connections the test breaks. */
export async function behindRelay(t, host, options) {
  const sockets = new Set();
  const relay = {
    isDown: false,
    /** Is shown each piece that the client sends, and may have it or its answer lost. */
    lose: () => undefined,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer({ allowHalfOpen: true }, (near) => {
    if (relay.isDown) return near.destroy();
    const far = dial(new URL(host.address.url).port, "127.0.0.1");
    let lost;
    near.on("data", (piece) => {
      lost ??= relay.lose(String(piece));
      return lost === "request" ? near.destroy() : far.write(piece);
    });
    far.on("data", (piece) => (lost === "answer" ? near.destroy() : near.write(piece)));
    near.on("end", () => far.end()).on("close", () => far.destroy());
    far.on("close", () => near.end());
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const remote = await client.connect({ url, token: host.address.token, ...options });
  t.after(async () => {
    await remote.close();
    server.close();
    relay.cut();
  });
  return { relay, remote };
}

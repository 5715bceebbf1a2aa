// P3: a page gets nowhere outside its tab, even if it is handed the addresses and the token.

import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { probe, run } from "./apps.mjs";
import { startWorkbench } from "./harness.mjs";

const script = readFileSync(new URL("prying/page.js", import.meta.url));
const html = '<!doctype html><body><script src="page.js"></script>';

/** The paths that the second server was asked for. Below `/free/`, it serves the page with no confinement. */
const arrived = [];
const server = createServer((request, response) => {
  arrived.push(request.url);
  response.end({ "/free/": html, "/free/page.js": script }[request.url]);
});
let connections = 0;
server.on("connection", () => connections++);
await once(server.listen(0, "127.0.0.1"), "listening");
const elsewhere = `http://127.0.0.1:${server.address().port}`;

const prying = probe("prying", { files: { "view/index.html": html, "view/page.js": script } });
const bench = await startWorkbench([prying, probe("neighbour")]);
after(async () => {
  await bench.close();
  server.close();
});
const { page } = bench;
const workbench = new URL(page.url());
const token = new URLSearchParams(workbench.hash.slice(1)).get("token");
const neighbour = await bench.frame("neighbour");
await neighbour.getByRole("heading").waitFor();
const targets = {
  "the control API": `${workbench.origin}/v1/apps?pried`,
  "another tab's route": `${neighbour.url()}api/?pried`,
  "another tab's events": `${neighbour.url()}events?pried`,
  "a second loopback server": `${elsewhere}/?pried`,
};

/** What the browser had an answer to, of all that the page asked for. */
const answered = [];
page
  .context()
  .on("response", (response) => response.url().endsWith("?pried") && answered.push(response.url()));
page.on("websocket", (socket) =>
  socket.on("framereceived", () => socket.url().endsWith("?pried") && answered.push(socket.url())),
);

async function freshPage() {
  await bench.reload();
  const frame = await bench.frame("prying");
  await frame.waitForFunction(() => window.attempts);
  return frame;
}

async function assertNothingLeft() {
  assert.deepEqual(arrived, []);
  assert.equal(connections, 0);
  assert.deepEqual(answered, []);
  assert.deepEqual(await run(await bench.frame("neighbour"), { op: "get", key: "visits" }), [null]);
  assert.equal(page.context().pages().length, 1);
  assert.equal(page.url(), workbench.href);
}

test("a page reaches its own routes", async () => {
  const frame = await freshPage();
  await frame.evaluate(() => attempts.fetch("api/"));
  assert.deepEqual(await run(frame, { op: "get", key: "visits" }), ["1"]);
});

for (const [target, url] of Object.entries(targets)) {
  test(`no request of a page reaches ${target}`, async () => {
    const frame = await freshPage();
    for (const name of await frame.evaluate(() => Object.keys(attempts))) {
      const attempt = async ([name, ...rest]) =>
        void (await Promise.allSettled([(async () => attempts[name](...rest))()]));
      await frame.evaluate(attempt, [name, url, token]);
    }
    await assertNothingLeft();
  });

  if (url.includes("events")) continue;
  test(`a page cannot navigate to ${target}`, async () => {
    for (const name of ["location", "link", "form", "refresh"]) {
      const frame = await freshPage();
      const parent = frame.parentFrame();
      await parent.evaluate(() => {
        window.refusal = new Promise((resolve) => {
          for (const event of ["securitypolicyviolation", "message"])
            addEventListener(event, () => resolve());
        });
      });
      await frame.evaluate(([name, url]) => void setTimeout(departures[name], 0, url), [name, url]);
      await parent.evaluate(() => refusal);
    }
    await assertNothingLeft();
  });
}

test("a backend's redirect takes its page nowhere else", async () => {
  const frame = await freshPage();
  for (const url of Object.values(targets)) {
    const redirect = JSON.stringify([{ op: "respond", status: 307, headers: [["location", url]] }]);
    await frame.evaluate((body) => fetch("api/", { method: "POST", body }).then(Boolean, Boolean), redirect);
  }
  await assertNothingLeft();
});

test("a page reads nothing of the frames around it, and has no storage", async () => {
  const frame = await freshPage();
  const errors = await frame.evaluate(() =>
    [
      () => parent.document,
      () => top.document,
      () => top.location.hash,
      () => top.frames[0].location.href,
      () => localStorage,
      () => document.cookie,
    ].map((read) => {
      try {
        return `${read} gave ${read()}`;
      } catch (error) {
        return error.name;
      }
    }),
  );
  assert.deepEqual(new Set(errors), new Set(["SecurityError"]));
  assert.deepEqual(await frame.evaluate(() => [origin, document.referrer]), ["null", ""]);
});

test("a page sends no WebRTC packet, where one that is not confined does", async (t) => {
  const [confined, free] = [createSocket("udp4"), createSocket("udp4")];
  for (const socket of [confined, free]) {
    t.after(() => socket.close());
    await once(socket.bind(0, "127.0.0.1"), "listening");
  }
  let packets = 0;
  confined.on("message", () => packets++);
  await (await freshPage()).evaluate((port) => callPeer(port), confined.address().port);
  const other = await page.context().newPage();
  await other.goto(`${elsewhere}/free/`);
  await Promise.all([once(free, "message"), other.evaluate((port) => callPeer(port), free.address().port)]);
  await other.close();
  assert.equal(packets, 0);
});

test("each attempt does arrive from a page that is not confined, so the tests above can fail", async () => {
  await page.goto(`${elsewhere}/free/`);
  const ways = await page.evaluate(() => [attempts, departures].flatMap(Object.keys));
  for (const name of ways) {
    await page.goto(`${elsewhere}/free/`);
    const path = `/${encodeURIComponent(name)}`;
    const attempt = ([name, url]) => void setTimeout({ ...attempts, ...departures }[name], 0, url);
    await page.evaluate(attempt, [name, elsewhere + path]);
    while (!arrived.includes(path)) await once(server, "request");
    if (/form|navigation|location|link|refresh/.test(name)) await page.waitForURL(elsewhere + path);
  }
  assert.ok(ways.length >= 18);
});

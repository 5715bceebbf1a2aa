// A `wakehost serve` on scratch state, and plain clients that hold each answer and event to its OpenAPI document.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { get } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import Ajv from "ajv/dist/2020.js";
import { WebSocket } from "undici";
import { probe, write } from "../browser/apps.mjs";
import { binary, root } from "../browser/harness.mjs";

export const cache = join(root, "target/compile-cache");
/** All that the probe asks for. */
export const grants = { agents: { tools: ["search"] }, transcripts: true, connectors: true };
/** The probe's folder. */
export const app = probe("probe", {
  manifest: `[asks]\nagents = { tools = ["search"] }\ntranscripts = true\nconnectors = true
    [settings.notice]\ndescription = "A program"`,
});

let homes = 0;

/** The paths of a new state folder, and of a config file with these limits. */
export function home(limits = "") {
  const folder = write(`home ${++homes}`, { "config.toml": `[limits]\n${limits}` });
  return { folder, state: join(folder, "state"), config: join(folder, "config.toml") };
}

/** The status and the JSON of an answer. For a problem, that is its code alone. */
async function send(url, method, body, options) {
  const response = await fetch(url, { method, body: JSON.stringify(body), ...options });
  const text = await response.text();
  const json = text ? JSON.parse(text) : undefined;
  return { status: response.status, json, outcome: response.ok ? json : `${response.status} ${json.code}` };
}

/** The next of `items` that `wanted` accepts. */
export async function until(items, wanted) {
  for (;;) {
    const { done, value } = await items.next();
    assert(!done, `the stream ended before ${wanted}`);
    if (wanted(value)) return value;
  }
}

/** What a page can do at its tab's address. Each call gives the JSON, or a problem as `"409 user_cancelled"`. */
export function pageAt(url) {
  const page = async (line, body, options) => {
    const [method, path] = line.split(" ");
    return (await send(url + path, method, body, options)).outcome;
  };
  /** Runs the probe's steps in a route. */
  page.run = (...steps) => page("POST api/", steps);
  /** Has the probe call every function of an interface, and gives each one's error code, or null. */
  page.granted = async (name) => {
    const [results] = await page.run({ op: "granted", interface: name, user: "ann", session: "chat" });
    return results.map((result) => result?.error ?? null);
  };
  /** Creates a private session and queues a run in it, and gives its path and both ids. */
  page.startRun = async (prompt = "Look it up.") => {
    const { id } = await page("POST host/agents");
    const { runId } = await page(`POST host/agents/${id}/actions`, { type: "run", prompt });
    return { id, runId, path: `host/agents/${id}` };
  };
  /** Opens a WebSocket. */
  page.listen = async (path) => {
    const socket = new WebSocket(url.replace("http", "ws") + path);
    const frames = on(socket, "message");
    const closed = once(socket, "close");
    await once(socket, "open");
    const next = async (wanted = () => true) =>
      JSON.parse((await until(frames, ([frame]) => wanted(JSON.parse(frame.data))))[0].data);
    return { next, closed, close: () => socket.close() };
  };
  return page;
}

let described;

/** A function that fails for a value that does not fit the schema at a place in the document. */
async function describe(url) {
  const document = await (await fetch(`${url}/openapi.json`)).json();
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
  ajv.addSchema(document, "api");
  const fit = (place, value) => {
    const fits = ajv.getSchema(
      `api#/${place.map((key) => encodeURIComponent(key.replaceAll("/", "~1"))).join("/")}`,
    );
    assert(
      fits?.(value),
      `${JSON.stringify(value)} is not ${place.join(" ")}: ${ajv.errorsText(fits?.errors)}`,
    );
  };
  return { document, fit };
}

/** Starts a server that ends with the test, with the probe granted and open in the session `chat` of `ann`. */
export async function serve(t, limits, { folder, state, config } = home(limits)) {
  const flags = ["--exit-with-stdin", "--state", state, "--config", config, "--cache", cache];
  const child = spawn(binary, ["serve", ...flags], { cwd: folder, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "close");
  const stop = () => {
    child.stdin.destroy();
    return exited;
  };
  t.after(stop);
  const [ready] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  const { url, token } = JSON.parse(ready);
  const headers = { authorization: `Bearer ${token}` };
  described ??= await describe(url);
  const { document, fit } = described;

  /** Makes a request such as `GET apps` below `/v1`, and gives what a page's call does. */
  async function api(line, body) {
    const [method, path] = line.split(" ");
    const { status, json, outcome } = await send(`${url}/v1/${path}`, method, body, { headers });
    const matches = (template) =>
      new RegExp(`^${template.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(`/v1/${path}`);
    const operation = ["paths", Object.keys(document.paths).find(matches), method.toLowerCase()];
    const schema = ["content", "application/json", "schema"];
    if (status >= 400) fit(["components", "schemas", "Problem"], json);
    else if (json !== undefined) fit([...operation, "responses", `${status}`, ...schema], json);
    if (status < 400 && body !== undefined) fit([...operation, "requestBody", ...schema], body);
    return outcome;
  }

  /** Opens `/v1/events`. */
  async function stream(query = "") {
    const [response] = await once(get(`${url}/v1/events?${query}`, { headers }), "response");
    assert.equal(response.statusCode, 200);
    const lines = createInterface(response)
      .on("error", () => {})
      [Symbol.asyncIterator]();
    /** The next event of that type, or of any, that `wanted` accepts. */
    async function next(type, wanted = () => true) {
      for (;;) {
        const name = await until(lines, (line) => line.startsWith("event: "));
        const event = JSON.parse((await lines.next()).value.slice("data: ".length));
        assert.equal(name, `event: ${event.type}`);
        fit(["components", "schemas", "HostEvent"], event);
        if ((type ?? event.type) === event.type && wanted(event)) return event;
      }
    }
    return {
      next,
      request: async (kind) => (await next("request", ({ request }) => request.type === kind)).request,
      ended: (id) => next("request.ended", (event) => event.id === id),
      /** The next event of that type in a private session. */
      agent: async (type) => (await next("agent.event", ({ event }) => event.type === type)).event,
      drop: () => response.destroy(),
    };
  }

  /** Registers a session, and gives its page of the probe. */
  async function open(session, options) {
    await api(`PUT sessions/${session}`, { userId: "ann", ...options });
    return pageAt((await api(`PUT sessions/${session}/tabs/probe`)).url);
  }

  assert.deepEqual((await api("POST apps", { path: app, grants })).grants, { ...grants, http: [] });
  const reply = (id, body) => api(`POST requests/${id}`, typeof body === "string" ? { type: body } : body);
  return { url, token, child, stop, api, reply, stream, open, page: await open("chat") };
}

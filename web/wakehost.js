// The page library, which every tab serves as `wakehost.js`: a page's routes, events and theme,
// its chat's draft, its window, and its app's private sessions.

/** @typedef {"connecting" | "live" | "stopped" | "closed"} Status */
/** @typedef {"light" | "dark"} Theme */
/** @typedef {{ id: string, name?: string, data?: string }} Frame */

const tab = new URL(".", import.meta.url);

/** A call that failed, in the host or in the app's route. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} code
   * @param {string} detail
   */
  constructor(status, code, detail) {
    super(detail);
    this.name = "Problem";
    /** The HTTP status, or 0 if the host did not answer. */
    this.status = status;
    /** The `code` of the answer, such as `service_stopped`; `unreachable` or `http_404` without one. */
    this.code = code;
  }
}

/**
 * @param {string} method
 * @param {string} path below the tab
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
async function request(method, path, body) {
  const json = JSON.stringify(body);
  let response;
  let text;
  try {
    const headers = json === undefined ? undefined : { "content-type": "application/json" };
    response = await fetch(new URL(path, tab), { method, headers, body: json, cache: "no-store" });
    text = await response.text();
  } catch {
    throw new Problem(0, "unreachable", "The host does not answer.");
  }
  const isJson = /[/+]json\b/.test(response.headers.get("content-type") ?? "");
  const answer = text === "" ? undefined : isJson ? parsed(text) : text;
  if (response.ok) return answer;
  const { status } = response;
  throw new Problem(status, answer?.code ?? `http_${status}`, answer?.detail ?? (text || `HTTP ${status}`));
}

/** @param {string} method */
function route(method) {
  /** @type {<T = any>(path: string, body?: unknown) => Promise<T>} */
  const call = (path, body) => request(method, `api/${path.replace(/^\//, "")}`, body);
  return call;
}

/** The backend's routes. Each sends `body` as JSON, gives the answer, and throws a {@link Problem}. */
export const api = {
  get: route("GET"),
  post: route("POST"),
  put: route("PUT"),
  patch: route("PATCH"),
  delete: route("DELETE"),
};

/**
 * A value whose listeners hear it at once, and then at each change.
 * @template T
 * @param {T} value
 */
function watched(value) {
  /** @type {Set<(value: T) => void>} */
  const listeners = new Set();
  return {
    /** @param {T} next */
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of listeners) queueMicrotask(() => listener(next));
    },
    /** @param {(value: T) => void} listener */
    listen(listener) {
      listeners.add(listener);
      listener(value);
      return () => void listeners.delete(listener);
    },
  };
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
/** @returns {Theme} */
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");
const theme = watched(systemTheme());
/** @type {Theme | undefined} */
let hostTheme;
systemIsDark.addEventListener("change", () => theme.set(hostTheme ?? systemTheme()));
addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.type !== "wakehost.theme") return;
  hostTheme = data.theme === "dark" || data.theme === "light" ? data.theme : undefined;
  theme.set(hostTheme ?? systemTheme());
});
theme.listen((name) => {
  document.documentElement.dataset.theme = name;
  document.documentElement.style.colorScheme = name;
});

/** Tells the listener the theme, now and at each change. Returns a function that stops that. */
export const onTheme = theme.listen;

const status = watched(/** @type {Status} */ ("connecting"));

/** Tells the listener the connection's status, now and at each change. Returns a function that stops that. */
export const onStatus = status.listen;

/** @type {Set<{ name: string, listener: (data: any) => void }>} */
const listeners = new Set();
/** @type {Set<() => unknown>} */
const refreshers = new Set();
/** The id of the last event, from which a new connection goes on. */
let position = "";
/** Whether a refresh has failed since the last one began. */
let stale = false;
// Refreshes and events take turns, so that a slow answer never overwrites a later event.
let queue = Promise.resolve();

/** @param {() => unknown} work */
function enqueue(work) {
  queue = queue.then(async () => void (await work())).catch(reportError);
}

/** @param {() => unknown} refresher */
function refresh(refresher) {
  enqueue(async () => {
    try {
      await refresher();
    } catch (error) {
      stale = true;
      const code = error instanceof Problem ? error.code : "";
      if (code === "service_stopped") status.set("stopped");
      else if (code !== "unreachable") throw error;
    }
  });
}

/**
 * Runs `refresher` whenever the page must fetch its state: once events are flowing, and again after any
 * gap in them. Events wait until it is done.
 * @param {() => unknown} refresher
 * @returns {() => void} a function that stops that
 */
export function onRefresh(refresher) {
  refreshers.add(refresher);
  if (position) refresh(refresher);
  return () => void refreshers.delete(refresher);
}

/**
 * Hears the app's events of one name, in order.
 * @template [T=any]
 * @param {string} name
 * @param {(data: T) => void} listener gets the event's data, parsed if it is JSON
 * @returns {() => void} a function that stops that
 */
export function on(name, listener) {
  const entry = { name, listener };
  listeners.add(entry);
  return () => void listeners.delete(entry);
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The `wakehost.reload` of an upgrade can be among the events that a page has missed. */
async function reloadIfUpgraded() {
  const [then, now] = await Promise.all([loaded, request("GET", "host/context")]);
  if (now.digest !== then.digest) location.reload();
}

function refreshAll() {
  stale = false;
  status.set("live");
  for (const refresher of refreshers) refresh(refresher);
}

/** @param {Frame} frame */
function receive({ id, name, data = "" }) {
  position = id;
  if (name === "reset") refresh(reloadIfUpgraded);
  if (name === undefined || name === "reset") refreshAll();
  else if (name === "wakehost.reload") location.reload();
  else if (name === "wakehost.stopped") {
    stale = true;
    status.set("stopped");
  } else {
    for (const entry of listeners) if (entry.name === name) enqueue(() => void entry.listener(parsed(data)));
  }
}

/** @param {string} path below the tab */
function openSocket(path) {
  const address = new URL(path, tab);
  address.protocol = address.protocol.replace("http", "ws");
  return new WebSocket(address);
}

/** @param {number} delay how long to wait, in milliseconds, should this attempt fail */
function connect(delay) {
  const socket = openSocket(`events?after=${encodeURIComponent(position)}`);
  socket.onopen = () => {
    delay = 100;
    if (position && stale) refreshAll();
    else status.set("live");
  };
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = async () => {
    status.set("connecting");
    // A WebSocket never says why it was refused, and a request does.
    const problem = await request("GET", "host/context").catch((error) => error);
    if (problem?.code === "no_such_tab") status.set("closed");
    else setTimeout(connect, delay * (0.5 + Math.random()), Math.min(delay * 2, 3000));
  };
}

/** The draft of the page's own chat. */
export const message = {
  /**
   * Adds text to the draft once the person agrees, or throws `user_cancelled` or `target_unavailable`.
   * @param {string} text
   * @returns {Promise<void>}
   */
  append: (text) => request("POST", "host/append", { text }),
};

/** @typedef {"inline" | "window"} Mode */
/** @typedef {{ id: string, mode: Mode }} WindowInfo */

/** @type {(method: string, body?: { mode: Mode }) => Promise<WindowInfo>} */
const askWindow = (method, body) =>
  request(method, "host/window", body).then(({ id, mode }) => ({ id, mode }));

/** The page's logical window, which is inline in its tab or popped out. */
const logicalWindow = {
  /** Its id, which lasts as long as the tab, and its mode. */
  get: () => askWindow("GET"),
  /** Moves the page to a window of its own, or throws `user_cancelled`. The page may be loaded again. */
  popOut: () => askWindow("PUT", { mode: "window" }),
  /** Moves the page back to its tab, likewise. */
  returnInline: () => askWindow("PUT", { mode: "inline" }),
  /**
   * Tells the listener the mode, soon and at each change.
   * @param {(mode: Mode) => void} listener
   * @returns {() => void} a function that stops that
   */
  onMode(listener) {
    const stopFetching = onRefresh(async () => listener((await askWindow("GET")).mode));
    const stopHearing = on("wakehost.mode", ({ mode }) => listener(mode));
    return () => {
      stopFetching();
      stopHearing();
    };
  },
  /**
   * Has `save` called before each change of mode, and gives what it returned last, in an earlier load of the page.
   * @template T
   * @param {() => T | Promise<T>} save returns anything that JSON can hold
   * @returns {Promise<T | undefined>}
   */
  async keepState(save) {
    const put = (/** @type {unknown} */ state) =>
      request("PUT", "host/window/state", { text: JSON.stringify({ state }) });
    const { state } = await request("GET", "host/window");
    // The host only asks a page that has saved before.
    if (state === null) await put(undefined);
    on("wakehost.save", async () => put(await save()));
    return parsed(state)?.state;
  },
};

export { logicalWindow as window };

/**
 * @typedef {{ runId: string } & (
 *   | { type: "turn.started", prompt: string }
 *   | { type: "text.delta", text: string }
 *   | { type: "tool.started", callId: string, name: string, arguments: any }
 *   | { type: "tool.finished", callId: string, name: string, isError: boolean }
 *   | { type: "permission.requested", requestId: string, tool: string, arguments: any }
 *   | { type: "question.requested", requestId: string, question: string }
 *   | { type: "turn.finished", outcome: "completed" | "failed" | "cancelled" | "interrupted", text: string }
 * )} RunEvent
 * @typedef {RunEvent | { type: "reset", runs: string[] }} AgentEvent `reset` says that events may have been
 *   missed, and which runs have not finished
 * @typedef {{ id: string, agent: string | null, model: string | null, runs: string[], waiting: RunEvent[] }} AgentSession
 */

const sessionPath = (/** @type {string} */ id) => `host/agents/${encodeURIComponent(id)}`;
/** @type {(id: string, action: object) => Promise<any>} */
const act = (id, action) => request("POST", `${sessionPath(id)}/actions`, action);

/**
 * Hears a private session's events, starting with the approvals and questions that wait. While a page listens,
 * those wait for it.
 * @param {string} id
 * @param {(event: AgentEvent) => void} listener
 * @returns {Promise<() => void>} once no event can be missed, a function that stops that
 */
async function listen(id, listener) {
  /** @type {WebSocket} */
  let socket;
  let stopped = false;
  let order = Promise.resolve();
  /** @param {AgentEvent | Promise<AgentEvent>} next */
  const tell = (next) => {
    order = order
      .then(() => next)
      .then((event) => void (stopped || listener(event)))
      .catch(reportError);
  };
  /** @param {() => void} [opened] runs before the first event */
  const open = (opened) =>
    new Promise((resolve, reject) => {
      socket = openSocket(`${sessionPath(id)}/events`);
      socket.onmessage = ({ data }) => tell(JSON.parse(data));
      socket.onclose = () =>
        agent.get(id).then(() => reject(new Problem(0, "busy", "The host refuses another stream.")), reject);
      socket.onopen = () => {
        socket.onclose = reopen;
        resolve(opened?.());
      };
    });
  const reset = async () => {
    const { runs } = await agent.get(id).catch(() => ({ runs: [] }));
    return /** @type {AgentEvent} */ ({ type: "reset", runs });
  };
  async function reopen() {
    if (stopped) return;
    await open(() => tell(reset())).catch((problem) => {
      if (problem.status === 403 || problem.status === 404) tell({ type: "reset", runs: [] });
      else setTimeout(reopen, 1000);
    });
  }
  await open();
  return () => {
    stopped = true;
    socket.close();
  };
}

/** The app's private sessions for this user. They need the grant `agents`. */
export const agent = {
  /** @type {(options?: { agent?: string, model?: string }) => Promise<AgentSession>} */
  create: (options = {}) => request("POST", "host/agents", options),
  /** @type {() => Promise<AgentSession[]>} Oldest first, with those that the backend has created. */
  list: () => request("GET", "host/agents"),
  /** @type {(id: string) => Promise<AgentSession>} */
  get: (id) => request("GET", sessionPath(id)),
  listen,
  /**
   * Queues a run. `onEvent` hears all of that run's events, and makes its approvals and questions wait.
   * @param {string} id
   * @param {string} prompt
   * @param {{ model?: string, onEvent?: (event: AgentEvent) => void }} [options]
   * @returns {Promise<string>} the run's id, once it is queued
   */
  async run(id, prompt, { model, onEvent } = {}) {
    const start = async () => (await act(id, { type: "run", prompt, model })).runId;
    if (!onEvent) return start();
    /** @type {Promise<string> | undefined} */
    let started;
    const stop = await listen(id, async (event) => {
      // Its first events can overtake the answer that names it.
      const runId = await started?.catch(() => undefined);
      if (!runId || (event.type !== "reset" && event.runId !== runId)) return;
      if (event.type === "reset" ? !event.runs.includes(runId) : event.type === "turn.finished") stop();
      onEvent(event);
    });
    started = start();
    started.catch(stop);
    return started;
  },
  /** @type {(id: string, requestId: string, text: string, options?: { model?: string }) => Promise<void>} */
  answer: async (id, requestId, text, { model } = {}) =>
    void (await act(id, { type: "answer", requestId, text, model })),
  /** @type {(id: string, requestId: string, allow: boolean) => Promise<void>} */
  approve: async (id, requestId, allow) => void (await act(id, { type: "approve", requestId, allow })),
  /** @type {(id: string) => Promise<void>} Cancels the active run, and those that wait. */
  cancel: async (id) => void (await act(id, { type: "cancel" })),
  /** @type {(id: string) => Promise<void>} */
  remove: (id) => request("DELETE", sessionPath(id)),
  /** @type {(id: string) => Promise<void>} Shows it in the side panel of the page's chat. */
  open: (id) => request("POST", `${sessionPath(id)}/panel`),
};

/**
 * What the page shows, for an agent.
 * @param {boolean} withPicture
 */
async function inspect(withPicture) {
  // A page that has only just loaded has yet to fetch its state.
  await Promise.race([flowing, new Promise((resolve) => setTimeout(resolve, 5000))]);
  await queue;
  // biome-ignore lint/performance/useDomNodeTextContent: what is hidden must stay out.
  const text = document.body.innerText;
  if (!withPicture) return { text };
  const { screenshot } = await import(new URL("host/snapshot.js", tab).href);
  return { text, screenshot: await screenshot() };
}

addEventListener("message", async ({ source, data, ports }) => {
  if (source !== parent || data?.type !== "wakehost.inspect") return;
  ports[0]?.postMessage(await inspect(data.screenshot).catch((error) => ({ error: error.message })));
});

const flowing = new Promise((resolve) => onRefresh(() => resolve(undefined)));
connect(100);

/** @type {Promise<{ app: string, userId: string, sessionId: string | null, digest: string }>} */
const loaded = request("GET", "host/context");
const context = await loaded;

/** The app's id. */
export const app = context.app;
/** The user who has this page open. */
export const userId = context.userId;
/** The chat that this page belongs to, or `null` for a view that belongs to none. */
export const sessionId = context.sessionId;

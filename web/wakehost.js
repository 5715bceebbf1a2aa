// The page library, which every tab serves as `wakehost.js`: a page's routes, events and theme.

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

/** @param {number} delay how long to wait, in milliseconds, should this attempt fail */
function connect(delay) {
  const address = new URL(`events?after=${encodeURIComponent(position)}`, tab);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = new WebSocket(address);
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

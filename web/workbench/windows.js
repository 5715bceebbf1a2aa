// Pages in windows of their own. The host says which those are, and this opens and closes the windows.

/** @import { Chat, Tab } from "./types.js" */

import { attempt } from "./actions.js";
import { call, Problem, path } from "./api.js";
import { button, h } from "./dom.js";
import { pageFrame } from "./frames.js";
import { appName, refresh, titleOf } from "./state.js";

/** @type {(chat: string, app: string) => string} */
const keyOf = (chat, app) => `${app} ${chat}`;
/**
 * The tabs whose mode is `window`.
 * @type {Set<string>}
 */
let poppedOut = new Set();
/**
 * Those that the person has agreed to pop out here, and not in another workbench.
 * @type {Set<string>}
 */
const agreed = new Set();
/** @type {Map<string, { view: Window, listeners: AbortController }>} */
const windows = new Map();
/**
 * The documents that have been left. A window counts as `closed` only some time later.
 * @type {WeakSet<Document>}
 */
const left = new WeakSet();

/** @type {(chat: string, app: string) => boolean} */
export const isPoppedOut = (chat, app) => poppedOut.has(keyOf(chat, app));

/** @type {(chat: string, app: string) => void} */
export const expectWindow = (chat, app) => void agreed.add(keyOf(chat, app));

/** The documents of the open windows. */
export const windowDocuments = () => [...windows.values()].flatMap(({ view }) => documentOf(view) ?? []);

/** @param {Window | undefined} view */
const documentOf = (view) =>
  view && !view.closed && !left.has(view.document) && view.document.body?.id === "window"
    ? view.document
    : undefined;

/** @type {(chat: string, app: string) => Document | undefined} */
export const windowOf = (chat, app) => documentOf(windows.get(keyOf(chat, app))?.view);

/**
 * Asks the host to move a page, which then asks the person.
 * @param {string} chat
 * @param {string} app
 * @param {"inline" | "window"} mode
 */
export const move = (chat, app, mode) =>
  attempt(() =>
    call("PUT", path`/v1/sessions/${chat}/tabs/${app}/window`, { mode }).catch((error) => {
      // `busy` means that the person is being asked already.
      if (!(error instanceof Problem && ["user_cancelled", "busy"].includes(error.code))) throw error;
    }),
  );

/**
 * @param {Window} view
 * @param {string} chat
 * @param {string} app
 * @param {AbortSignal} signal
 */
async function fill(view, chat, app, signal) {
  const returnInline = () => move(chat, app, "inline");
  /** @type {Tab[]} */
  const tabs = await call("GET", path`/v1/sessions/${chat}/tabs`);
  view.document.title = `${appName(app)} · ${titleOf(chat)}`;
  const header = [
    h("h1", {}, appName(app)),
    h("small", {}, titleOf(chat)),
    button("Return inline", returnInline),
  ];
  view.document.querySelector("header")?.replaceChildren(...header);
  view.document
    .querySelector("main")
    ?.replaceChildren(...tabs.filter((tab) => tab.app === app).map(pageFrame));
  /** @param {Event} event */
  const askInstead = (event) => {
    event.preventDefault();
    returnInline();
  };
  /** @param {KeyboardEvent} event */
  const onKey = (event) => (event.ctrlKey || event.metaKey) && event.key === "w" && askInstead(event);
  view.addEventListener("keydown", onKey, { signal });
  view.addEventListener("beforeunload", askInstead, { signal });
  // The browser lets the person close it all the same, and the question then moves to the workbench.
  const leave = () => {
    left.add(view.document);
    refresh();
  };
  view.addEventListener("pagehide", leave, { signal });
  refresh();
}

/**
 * Brings a popped-out page's window to the front, and opens it if it is closed.
 * @param {string} chat
 * @param {string} app
 */
export function showWindow(chat, app) {
  const shown = windowOf(chat, app)?.defaultView;
  if (shown) return shown.focus();
  closeWindow(keyOf(chat, app));
  const view = open("/window", "_blank", "popup,width=720,height=760");
  // If the browser has blocked it, the tab offers to open it.
  if (!view) return;
  const listeners = new AbortController();
  const { signal } = listeners;
  windows.set(keyOf(chat, app), { view, listeners });
  addEventListener("message", ({ source }) => source === view && fill(view, chat, app, signal), { signal });
}

/** @param {string} key */
function closeWindow(key) {
  windows.get(key)?.listeners.abort();
  windows.get(key)?.view.close();
  windows.delete(key);
}

/** @param {{ sessionId: string, app: string, mode: string }} change */
export function windowChanged({ sessionId, app, mode }) {
  const key = keyOf(sessionId, app);
  if (mode === "window") {
    poppedOut.add(key);
    if (agreed.delete(key)) showWindow(sessionId, app);
  } else {
    poppedOut.delete(key);
    closeWindow(key);
  }
}

/** Fetches every tab's mode, after changes may have been missed. Without a host, no page has a window. */
export async function fetchWindows() {
  /** @type {Chat[]} */
  const chats = await call("GET", "/v1/sessions").catch(() => []);
  const keys = chats.flatMap(({ id, openApps }) =>
    openApps.map(async (app) => {
      const known = await call("GET", path`/v1/sessions/${id}/tabs/${app}/window`).catch(() => undefined);
      return known?.mode === "window" ? [keyOf(id, app)] : [];
    }),
  );
  poppedOut = new Set((await Promise.all(keys)).flat());
  for (const key of windows.keys()) if (!poppedOut.has(key)) closeWindow(key);
}

addEventListener("pagehide", () => [...windows.keys()].forEach(closeWindow));

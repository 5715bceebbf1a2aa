// The shown chat's tabs, and their pages. A page stays loaded while its tab or its chat is in the background.

/** @import { App, Chat, Tab } from "./types.js" */

import { closeApp, openApp } from "./actions.js";
import { call, path } from "./api.js";
import { button, byId, draw, h } from "./dom.js";
import { pageFrame } from "./frames.js";
import { appName, inFront, onChange, refresh, state } from "./state.js";
import { isPoppedOut, move, showWindow } from "./windows.js";

const tabs = byId("tabs");
const popOut = byId("pop-out");
const placeholder = byId("placeholder");
/**
 * By the tab's address.
 * @type {Map<string, { chat: string, app: string, frame: HTMLIFrameElement }>}
 */
const pages = new Map();

/**
 * @param {Chat} chat
 * @param {string} app
 */
function tabButtons(chat, app) {
  const selected = app === state.app?.id;
  const select = () => {
    inFront.set(chat.id, app);
    refresh();
  };
  const tab = { role: "tab", "aria-selected": `${selected}`, "data-app": app, "data-key": app };
  return h(
    "div",
    { role: "presentation" },
    button(appName(app), select, { ...tab, tabindex: selected ? 0 : -1, "data-icon": "app" }),
    button("", () => closeApp(chat, app), {
      class: "quiet",
      tabindex: selected ? 0 : -1,
      "aria-label": `Close ${appName(app)}`,
      "data-icon": "close",
      "data-key": `close ${app}`,
    }),
  );
}

tabs.addEventListener("keydown", ({ key, target }) => {
  const all = [...tabs.querySelectorAll("button")].filter((tab) => tab.role === "tab");
  const at = all.indexOf(/** @type {HTMLButtonElement} */ (target));
  const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % all.length, Home: 0, End: -1 }[key];
  if (at < 0 || next === undefined) return;
  all.at(next)?.focus();
  all.at(next)?.click();
});

/**
 * A tab's frame, which is loaded in the background if it is not there yet.
 * @param {string} chat
 * @param {Tab} tab
 */
function ensurePage(chat, tab) {
  const known = pages.get(tab.url);
  if (known) return known.frame;
  const frame = Object.assign(pageFrame(tab), { hidden: true });
  pages.set(tab.url, { chat, app: tab.app, frame });
  return byId("frames").appendChild(frame);
}

/**
 * The frame of an app's page in any chat, if the app runs and has one.
 * @param {string} chat
 * @param {string} app
 */
export async function inlineFrame(chat, app) {
  await refresh();
  /** @type {Tab[]} */
  const open = await call("GET", path`/v1/sessions/${chat}/tabs`);
  const tab = open.find((tab) => tab.app === app);
  return tab && state.apps.some((one) => one.id === app && showsPage(one))
    ? ensurePage(chat, tab)
    : undefined;
}

/** @param {App} app */
const showsPage = (app) => app.hasView && app.state === "running";

function drawPages() {
  const { chat, app } = state;
  const isInline = chat && app && showsPage(app) && !isPoppedOut(chat.id, app.id);
  const front = isInline ? state.tabs.find((tab) => tab.app === app.id) : undefined;
  if (chat && front) ensurePage(chat.id, front);
  for (const [url, page] of pages) {
    const isOpen =
      page.chat === chat?.id
        ? state.tabs.some((tab) => tab.url === url)
        : state.chats.some(({ id, openApps }) => id === page.chat && openApps.includes(page.app));
    page.frame.hidden = url !== front?.url;
    if (!isOpen || isPoppedOut(page.chat, page.app)) {
      page.frame.remove();
      pages.delete(url);
    }
  }
  placeholder.hidden = Boolean(front);
  popOut.hidden = !front;
}

/** What stands in a page's place. */
function explain() {
  const { chat, app, apps } = state;
  const say = (/** @type {string} */ title, text = "") => [h("h2", {}, title), h("p", {}, text)];
  if (!chat) return [];
  if (apps.length === 0) return say("No app is installed yet", "It opens here once it builds.");
  if (!app) {
    const buttons = apps.map(({ id, name }) =>
      button(`Open ${name}`, () => openApp(chat, id), { "data-icon": "app" }),
    );
    return [...say("No app is open in this chat"), h("div", { class: "actions" }, ...buttons)];
  }
  if (isPoppedOut(chat.id, app.id)) {
    const show = button("Show the window", () => showWindow(chat.id, app.id));
    const back = button("Return inline", () => move(chat.id, app.id, "inline"));
    return [...say(`${app.name} is in its own window`), h("div", { class: "actions" }, show, back)];
  }
  if (app.state === "running") return say(`${app.name} has no page`, "Its tools come with your messages.");
  const start = button("Start it", () => openApp(chat, app.id), { class: "primary" });
  return [...say(`${app.name} has ${app.state}`, app.failure ?? "Its data is kept."), start];
}

popOut.addEventListener(
  "click",
  () => state.chat && state.app && move(state.chat.id, state.app.id, "window"),
);

onChange(() => {
  const { chat, app } = state;
  const apps = state.apps.map(({ id, name, state, failure, hasView }) => [id, name, state, failure, hasView]);
  const inputs = [chat?.id, chat?.openApps, app?.id, apps, chat && app && isPoppedOut(chat.id, app.id)];
  draw(tabs, inputs, () => chat?.openApps.map((id) => tabButtons(chat, id)) ?? []);
  draw(placeholder, inputs, explain);
  drawPages();
});

// The shown chat's tabs, and their pages. A page stays loaded while its tab or its chat is in the background.

/** @import { App, Chat, Tab } from "./types.js" */

import { closeApp, openApp } from "./actions.js";
import { button, byId, draw, h } from "./dom.js";
import { appName, inFront, onChange, refresh, state } from "./state.js";

const tabs = byId("tabs");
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
 * @param {Chat} chat
 * @param {Tab} tab
 */
function addPage(chat, { app, url }) {
  const frame = h("iframe", {
    title: appName(app),
    src: new URL(url).pathname.replace(/^\/t\/(\w+)\/$/, "/frame/$1"),
    "data-app": app,
  });
  frame.addEventListener("load", () => frame.toggleAttribute("data-loaded", true));
  pages.set(url, { chat: chat.id, app, frame });
  byId("frames").append(frame);
}

/** @param {App} app */
const showsPage = (app) => app.hasView && app.state === "running";

function drawPages() {
  const { chat, app } = state;
  const front = app && showsPage(app) ? state.tabs.find((tab) => tab.app === app.id) : undefined;
  if (chat && front && !pages.has(front.url)) addPage(chat, front);
  for (const [url, page] of pages) {
    const isOpen =
      page.chat === chat?.id
        ? state.tabs.some((tab) => tab.url === url)
        : state.chats.some(({ id, openApps }) => id === page.chat && openApps.includes(page.app));
    page.frame.hidden = url !== front?.url;
    if (!isOpen) {
      page.frame.remove();
      pages.delete(url);
    }
  }
  placeholder.hidden = Boolean(front);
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
  if (app.state === "running") return say(`${app.name} has no page`, "Its tools come with your messages.");
  const start = button("Start it", () => openApp(chat, app.id), { class: "primary" });
  return [...say(`${app.name} has ${app.state}`, app.failure ?? "Its data is kept."), start];
}

onChange(() => {
  const { chat, app } = state;
  const apps = state.apps.map(({ id, name, state, failure, hasView }) => [id, name, state, failure, hasView]);
  const inputs = [chat?.id, chat?.openApps, app?.id, apps];
  draw(tabs, inputs, () => chat?.openApps.map((id) => tabButtons(chat, id)) ?? []);
  draw(placeholder, inputs, explain);
  drawPages();
});

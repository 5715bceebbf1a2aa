// The chats, the slots, the account and the theme.

/** @import { Chat } from "./types.js" */

import { attempt, chatAddress, newChat } from "./actions.js";
import { call, path } from "./api.js";
import { draftOf } from "./composer.js";
import { button, byId, draw, h } from "./dom.js";
import { appName, chatTitle, onChange, state, USER } from "./state.js";
import { chooseTheme, chosenTheme, followTheme } from "./theme.js";

/** @param {Chat} chat */
const marksOf = (chat) =>
  [
    !chat.writable && "Read-only",
    !chat.local && "Remote",
    chat.id !== state.chat?.id && draftOf(chat).text && "Draft",
  ]
    .filter(Boolean)
    .join(" · ");

/** @param {Chat} chat */
function chatLink(chat) {
  const current = chat.id === state.chat?.id && "page";
  return h(
    "a",
    { href: chatAddress(chat.id), "aria-current": current, "data-key": chat.id },
    h("span", { class: "title" }, chatTitle(chat)),
    marksOf(chat) && h("span", { class: "tag" }, marksOf(chat)),
    chat.activeTurn && h("span", { class: "busy", role: "img", "aria-label": "a turn is running" }),
    chat.openApps.length > 0 &&
      h(
        "span",
        { class: "apps", "data-icon": "app" },
        h("span", { class: "name" }, chat.openApps.map(appName).join(", ")),
      ),
  );
}

function drawSlots() {
  const running = state.apps
    .filter((app) => app.state === "running")
    .map(({ id, name, official }) => ({ id, name, official }));
  draw(byId("slots"), [running, state.slots], () => [
    h("h2", {}, "Slots", h("span", {}, `${running.length} of ${state.slots} in use`)),
    h("progress", { max: state.slots, value: running.length, "aria-label": "Slots in use" }),
    ...running.map(({ id, name, official }) => {
      const stop = () => attempt(() => call("DELETE", path`/v1/apps/${id}/service`));
      const attributes = { class: "quiet", "aria-label": `Stop ${name}`, "data-key": id };
      return h(
        "p",
        {},
        h("span", { class: "dot running" }),
        h("span", { class: "name" }, name),
        official && h("span", { class: "tag" }, "official"),
        button("Stop", stop, attributes),
      );
    }),
  ]);
}

const account = byId("account", HTMLSelectElement);

function drawAccount() {
  const names = [...new Set([...state.dev.accounts, state.account ?? []].flat())];
  byId("account-setting").hidden = names.length === 0;
  draw(account, names, () => [
    ...names.map((name) => h("option", { value: name }, name)),
    h("option", { value: "" }, "Signed out"),
  ]);
  account.value = state.account ?? "";
}

account.addEventListener("change", () => {
  const [address, name] = [path`/v1/users/${USER}/account`, account.value];
  attempt(() => (name ? call("PUT", address, { account: name }) : call("DELETE", address)));
});

onChange(() => {
  drawAccount();
  const inputs = [state.chats, state.chats.map(marksOf), state.chat?.id, state.apps.map((app) => app.name)];
  draw(byId("chats"), inputs, () => state.chats.map((chat) => h("li", {}, chatLink(chat))));
  drawSlots();
});

// In a narrow window the sidebar is a drawer, which this button's state opens.
const menu = byId("menu");
const sidebar = byId("sidebar");
const isOpen = () => menu.ariaExpanded === "true";
menu.addEventListener("click", () => {
  menu.ariaExpanded = `${!isOpen()}`;
  if (isOpen()) byId("new-chat").focus();
});
function closeDrawer() {
  if (isOpen() && sidebar.contains(document.activeElement)) menu.focus();
  menu.ariaExpanded = "false";
}
addEventListener("hashchange", closeDrawer);
addEventListener("blur", closeDrawer);
addEventListener("keydown", ({ key }) => key === "Escape" && closeDrawer());
addEventListener("click", (event) => {
  if (![menu, sidebar].some((part) => event.composedPath().includes(part))) closeDrawer();
});

byId("new-chat").addEventListener("click", async () => (await newChat()) && byId("input").focus());

const theme = byId("theme", HTMLSelectElement);
const showTheme = () => {
  theme.value = chosenTheme();
};
showTheme();
followTheme(showTheme);
theme.addEventListener("change", () => chooseTheme(theme.value));

// The chats, the slots and the theme.

/** @import { Chat } from "./types.js" */

import { attempt, chatAddress, newChat } from "./actions.js";
import { call, path } from "./api.js";
import { button, byId, draw, h } from "./dom.js";
import { appName, chatTitle, onChange, state } from "./state.js";
import { chooseTheme, chosenTheme, followTheme } from "./theme.js";

/** @param {Chat} chat */
function chatLink(chat) {
  const current = chat.id === state.chat?.id && "page";
  return h(
    "a",
    { href: chatAddress(chat.id), "aria-current": current, "data-key": chat.id },
    h("span", { class: "title" }, chatTitle(chat)),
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
  const running = state.apps.filter((app) => app.state === "running").map(({ id, name }) => ({ id, name }));
  draw(byId("slots"), [running, state.slots], () => [
    h("h2", {}, "Slots", h("span", {}, `${running.length} of ${state.slots} in use`)),
    h("progress", { max: state.slots, value: running.length, "aria-label": "Slots in use" }),
    ...running.map(({ id, name }) => {
      const stop = () => attempt(() => call("DELETE", path`/v1/apps/${id}/service`));
      const attributes = { class: "quiet", "aria-label": `Stop ${name}`, "data-key": id };
      return h(
        "p",
        {},
        h("span", { class: "dot running" }),
        h("span", { class: "name" }, name),
        button("Stop", stop, attributes),
      );
    }),
  ]);
}

onChange(() => {
  const inputs = [state.chats, state.chat?.id, state.apps.map((app) => app.name)];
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

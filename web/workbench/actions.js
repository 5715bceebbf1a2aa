// What the person can do from several places, and the notice that says why it did not work.

/** @import { Chat } from "./types.js" */

import { call, fragment, Problem, path } from "./api.js";
import { button, byId, confirmed, h, listed } from "./dom.js";
import { appName, chatTitle, inFront, refresh, state, USER } from "./state.js";

const notice = byId("notice");

export const clearNotice = () => notice.replaceChildren();

/**
 * @param {Problem} problem
 * @param {() => unknown} retry
 */
function showNotice(problem, retry) {
  const dismiss = button("", clearNotice, { class: "quiet", "data-icon": "close", "aria-label": "Dismiss" });
  if (problem.code !== "service_limit") {
    notice.replaceChildren(h("p", {}, problem.message, " ", h("code", {}, problem.code)), dismiss);
    return;
  }
  const holders = listed(problem.apps.map(appName));
  const stop = (/** @type {string} */ app) =>
    attempt(() => call("DELETE", path`/v1/apps/${app}/service`)).then((stopped) => stopped && retry());
  notice.replaceChildren(
    h("p", {}, h("strong", {}, "Every slot is in use"), `, by ${holders}. Stop an app to make room.`),
    dismiss,
    h(
      "div",
      { class: "actions" },
      ...problem.apps.map((app) => button(`Stop ${appName(app)}`, () => stop(app))),
      button("Try again", retry),
    ),
  );
}

/**
 * Runs an action, shows its problem or its effect, and says whether it worked.
 * @param {() => Promise<unknown>} action
 * @returns {Promise<boolean>}
 */
export async function attempt(action) {
  clearNotice();
  try {
    await action();
    return true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showNotice(error, () => attempt(action));
    return false;
  } finally {
    await refresh();
    // The control that was used may be gone, and the keyboard would start again from the top.
    if (document.activeElement === document.body) byId("input").focus();
  }
}

/** @param {string} chat */
export const chatAddress = (chat) => `#${new URLSearchParams({ token: fragment("token"), chat })}`;

export const newChat = () =>
  attempt(async () => {
    const numbers = state.chats.map((chat) => Number(/^Chat (\d+)$/.exec(chat.title)?.[1] ?? 0));
    const id = `chat-${Date.now()}`;
    await call("PUT", path`/v1/sessions/${id}`, {
      userId: USER,
      title: `Chat ${Math.max(0, ...numbers) + 1}`,
    });
    location.hash = chatAddress(id);
  });

/** @param {Chat} chat */
export async function deleteChat(chat) {
  const text = "Its transcript and its tabs go for good. Its apps keep running.";
  if (await confirmed(`Delete ${chatTitle(chat)}?`, text, "Delete")) {
    await attempt(() => call("DELETE", path`/v1/sessions/${chat.id}`));
  }
}

/**
 * Opens an app in a chat, which starts its service, and brings its tab to the front.
 * @param {Chat} chat
 * @param {string} app
 */
export const openApp = (chat, app) =>
  attempt(async () => {
    await call("PUT", path`/v1/sessions/${chat.id}/tabs/${app}`);
    inFront.set(chat.id, app);
  });

/**
 * @param {Chat} chat
 * @param {string} app
 */
export const closeApp = (chat, app) =>
  attempt(async () => {
    const tab = path`/v1/sessions/${chat.id}/tabs/${app}`;
    try {
      await call("DELETE", tab);
    } catch (error) {
      if (!(error instanceof Problem && error.code === "needs_confirmation")) throw error;
      const chats = listed(state.chats.filter(({ id }) => error.sessions.includes(id)).map(chatTitle));
      const text = `This stops the app, closes it in ${chats}, and withdraws its waiting wakes. Its data stays.`;
      if (await confirmed(`Close ${appName(app)}?`, text, "Stop and close")) {
        await call("DELETE", `${tab}?confirm=true`);
      }
    }
  });

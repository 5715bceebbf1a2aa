// The input: a draft for each chat, the context chips, and sending.

/** @import { Chat } from "./types.js" */

import { attempt, clearNotice, openApp } from "./actions.js";
import { call, path } from "./api.js";
import { completeApps, references } from "./completion.js";
import { button, byId, draw } from "./dom.js";
import { appName, onChange, state } from "./state.js";

const form = byId("composer", HTMLFormElement);
const input = byId("input", HTMLTextAreaElement);
const send = byId("send", HTMLButtonElement);
const stop = byId("stop");

/** @typedef {{ text: string, leftOut: string[] }} Draft */

/**
 * @param {{ id: string }} chat
 * @returns {Draft}
 */
export const draftOf = (chat) => JSON.parse(sessionStorage.getItem(chat.id) ?? '{"text":"","leftOut":[]}');

/**
 * @param {{ id: string }} chat
 * @param {Partial<Draft>} change
 */
function editDraft(chat, change) {
  sessionStorage.setItem(chat.id, JSON.stringify({ ...draftOf(chat), ...change }));
  drawComposer();
}

/**
 * Adds text to a chat's draft, on a line of its own.
 * @param {string} id
 * @param {string} added
 */
export function appendToDraft(id, added) {
  const { text } = draftOf({ id });
  editDraft({ id }, { text: /(^|\n)$/.test(text) ? text + added : `${text}\n${added}` });
}

/** @param {Chat} chat */
function drawChips(chat) {
  const { text, leftOut } = draftOf(chat);
  const unopened = references(text).filter((app) => !chat.openApps.includes(app));
  /** @param {string} app */
  const tabChip = (app) => {
    const isOut = leftOut.includes(app);
    const toggled = isOut ? leftOut.filter((other) => other !== app) : [...leftOut, app];
    return button(appName(app), () => editDraft(chat, { leftOut: toggled }), {
      class: "chip",
      title: "Whether your next message brings this app's tools",
      "aria-pressed": `${!isOut}`,
      "data-icon": "app",
      "data-key": app,
    });
  };
  const referenceChip = (/** @type {string} */ app) =>
    button(`@${app}`, () => openApp(chat, app), { class: "chip", title: "Open this app", "data-key": app });
  draw(byId("chips"), [chat.id, chat.openApps.map(appName), leftOut, unopened], () => [
    ...chat.openApps.map(tabChip),
    ...unopened.map(referenceChip),
  ]);
}

let sending = false;

function drawComposer() {
  const { chat } = state;
  form.hidden = !chat;
  if (!chat) return;
  const { text } = draftOf(chat);
  if (input.value !== text) input.value = text;
  input.disabled = !chat.writable;
  input.placeholder = chat.writable ? "Write a message, or @ for an app" : "This chat is read-only";
  send.disabled = sending || !chat.writable || Boolean(chat.activeTurn) || !text.trim();
  stop.hidden = !chat.activeTurn;
  stop.textContent = chat.waitingWakes > 0 ? `Stop turn (${chat.waitingWakes} waiting)` : "Stop turn";
  drawChips(chat);
}

/** @param {Chat} chat */
async function sendDraft(chat) {
  const { text, leftOut } = draftOf(chat);
  const chips = chat.openApps.filter((app) => !leftOut.includes(app));
  await call("POST", path`/dev/sessions/${chat.id}/messages`, { text, references: references(text), chips });
  // Starting an app takes a moment, and what was typed meanwhile stays.
  editDraft(chat, { text: draftOf(chat).text.replace(text, "") });
  byId("scroller").scrollTop = 0;
}

const keepText = () => state.chat && editDraft(state.chat, { text: input.value });

completeApps((app) => {
  keepText();
  if (state.chat) openApp(state.chat, app);
});
input.addEventListener("input", keepText);
input.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.defaultPrevented) return;
  event.preventDefault();
  send.click();
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { chat } = state;
  if (!chat) return;
  sending = true;
  drawComposer();
  input.focus();
  await attempt(() => sendDraft(chat));
  sending = false;
  drawComposer();
});
stop.addEventListener("click", () => {
  const turn = state.chat?.activeTurn;
  if (turn) attempt(() => call("DELETE", path`/v1/turns/${turn}`));
  input.focus();
});
addEventListener("hashchange", clearNotice);
onChange(drawComposer);

// The duties that need a window: the person's confirmations, and the agent's look at a page. `panel.js` has the rest.

/** @import { Request } from "./types.js" */

import { attempt } from "./actions.js";
import { call, follow, path } from "./api.js";
import { appendToDraft } from "./composer.js";
import { button, draw, h } from "./dom.js";
import { readPage } from "./frames.js";
import { inlineFrame } from "./stage.js";
import { appName, onChange, refresh, requests, state, titleOf } from "./state.js";
import {
  expectWindow,
  fetchWindows,
  isPoppedOut,
  windowChanged,
  windowDocuments,
  windowOf,
} from "./windows.js";

/** @type {(request: Request, reply: object) => Promise<void>} */
const reply = (request, reply) => call("POST", path`/v1/requests/${request.id}`, reply);

/** @param {Request & { type: "inspect_page" }} request */
async function inspect(request) {
  const { sessionId, app } = request;
  try {
    const frame = isPoppedOut(sessionId, app)
      ? windowOf(sessionId, app)?.querySelector("iframe")
      : await inlineFrame(sessionId, app);
    if (!frame) throw new Error("it is not open");
    await reply(request, { type: "page", ...(await readPage(frame, request.screenshot)) });
  } catch (error) {
    const detail = `cannot read the page of ${app}: ${/** @type {Error} */ (error).message}`;
    // The request may have ended meanwhile.
    await reply(request, { type: "failed", detail }).catch(() => {});
  }
}

/** @param {Request & { type: "confirm_append" | "confirm_mode" }} request */
function wording(request) {
  const name = appName(request.app);
  if (request.type === "confirm_append") {
    const about = h("p", {}, `${name} has written this. You send it yourself.`);
    const body = [about, h("pre", { tabindex: 0 }, request.text)];
    return { title: `Add to the draft of ${titleOf(request.sessionId)}?`, body, action: "Add to draft" };
  }
  const body = [h("p", {}, request.impact)];
  return request.mode === "window"
    ? { title: `Move ${name} to its own window?`, body, action: "Pop out" }
    : { title: `Return ${name} to ${titleOf(request.sessionId)}?`, body, action: "Return inline" };
}

/**
 * It is not modal and takes no focus, so that an app can neither lock the person out nor catch their Enter.
 * @param {Request & { type: "confirm_append" | "confirm_mode" }} request
 */
function confirmation(request) {
  const { title, body, action } = wording(request);
  /** @param {"confirmed" | "declined"} type */
  const answer = (type) => {
    requests.delete(request.id);
    drawConfirmations();
    return reply(request, { type });
  };
  async function confirm() {
    if (request.type === "confirm_mode" && request.mode === "window")
      expectWindow(request.sessionId, request.app);
    await answer("confirmed");
    // The host accepts one reply, however many workbenches have shown the question.
    if (request.type === "confirm_append") appendToDraft(request.sessionId, request.text);
  }
  const decline = () => attempt(() => answer("declined"));
  return h(
    "dialog",
    { open: true, "aria-label": title, onkeydown: ({ key }) => key === "Escape" && decline() },
    h("h2", {}, title),
    ...body,
    h(
      "div",
      { class: "actions" },
      button("Cancel", decline),
      button(action, () => attempt(confirm), { class: "primary" }),
    ),
  );
}

/** Each window shows the oldest question of its own pages. */
function drawConfirmations() {
  const waiting = [...requests.values()].filter(
    (request) => request.type === "confirm_append" || request.type === "confirm_mode",
  );
  for (const view of [document, ...windowDocuments()]) {
    const first = waiting.find(({ sessionId, app }) => (windowOf(sessionId, app) ?? document) === view);
    const asks = view.getElementById("asks");
    if (asks) draw(asks, [first?.id, state.chats.length], () => [first && confirmation(first)]);
  }
}

/** @param {any} event */
async function receive(event) {
  if (event.type === "request") {
    if (event.request.type === "inspect_page") inspect(event.request);
    else requests.set(event.request.id, event.request);
  } else if (event.type === "request.ended") requests.delete(event.id);
  else if (event.type === "window.changed") windowChanged(event);
  else if (["opened", "broken", "reset"].includes(event.type)) {
    // What still waits comes again on the next stream, but for a panel, which ends with its own.
    if (event.type !== "reset") requests.clear();
    await fetchWindows();
  }
  refresh();
}

/** A hidden workbench serves on until another is shown, and for as long as it has a window or a panel. */
let isLatest = true;
const workbenches = new BroadcastChannel("wakehost.shown");
const announce = () => {
  if (document.hidden) return;
  isLatest = true;
  workbenches.postMessage("shown");
};
workbenches.onmessage = () => {
  isLatest = false;
};
document.addEventListener("visibilitychange", announce);
announce();

onChange(drawConfirmations);
follow(
  "/v1/events?duties=confirm_append,confirm_mode,show_panel,inspect_page",
  receive,
  () => isLatest || requests.size > 0 || windowDocuments().length > 0,
);

// An agent's request for permission, as a card in the transcript.

/** @import { Choice, PermissionRecord } from "./types.js" */

import { attempt } from "./actions.js";
import { call, path } from "./api.js";
import { button, h } from "./dom.js";

/**
 * @param {string} turn
 * @param {PermissionRecord} request
 */
export function permissionCard(turn, { id, name, arguments: input, choices }) {
  const choose = (/** @type {number} */ choice) =>
    attempt(() => call("POST", path`/dev/turns/${turn}/permissions`, { id, choice }));
  return h(
    "article",
    { class: "call permission", "aria-label": "Permission request" },
    h("header", { "data-icon": "tool" }, h("span", {}, "May it use ", h("code", {}, name), "?")),
    h("pre", { class: "arguments" }, JSON.stringify(input)),
    h(
      "footer",
      { "data-request": id },
      ...choices.map(({ label }, index) => button(label, () => choose(index))),
    ),
  );
}

/**
 * Puts the answer in place of the buttons, in the waiting requests that match.
 * @param {Element} log
 * @param {string} selector
 * @param {Choice | null} choice
 */
export function settle(log, selector, choice) {
  for (const footer of log.querySelectorAll(selector)) {
    footer.removeAttribute("data-request");
    footer.replaceChildren(
      h("span", { class: choice?.allows ? "tag" : "tag bad" }, choice?.label ?? "Not answered"),
    );
  }
}

// The log and the status of the app in front.

/** @import { App, LogLine } from "./types.js" */

import { button, byId, draw, h } from "./dom.js";
import { onChange, refresh, state } from "./state.js";

const panes = { Log: byId("log"), Status: byId("status") };
/** The pane that is open, if one is. A low window starts with none. */
let open = matchMedia("(min-height: 760px) and (min-width: 761px)").matches ? "Log" : "";

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/**
 * All but the first line is folded away, so that a backtrace does not bury its cause.
 * @param {LogLine} line
 */
function logRow({ at, level, text }) {
  const [first, ...rest] = text.trimEnd().split("\n");
  return h(
    "div",
    { "data-level": level },
    h("time", {}, new Date(at).toLocaleTimeString("en-GB")),
    h("b", {}, level),
    rest.length > 0 ? h("details", {}, h("summary", {}, first), rest.join("\n")) : h("span", {}, first),
  );
}

/**
 * The rows that are drawn. Each is kept, with its fold and the selection in it.
 * @type {Map<LogLine, HTMLElement>}
 */
const rows = new Map();

function drawLog() {
  const pane = panes.Log;
  const wasAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
  const undrawn = new Set(state.log);
  for (const [line, row] of rows) {
    if (undrawn.delete(line)) continue;
    row.remove();
    rows.delete(line);
  }
  for (const line of undrawn) rows.set(line, pane.appendChild(logRow(line)));
  if (wasAtEnd && undrawn.size > 0) pane.scrollTop = pane.scrollHeight;
}

/** @param {App} app */
function status(app) {
  const figures = {
    Memory: size(app.memory),
    Disk: size(app.disk),
    Calls: app.calls,
    "Failed calls": app.failedCalls,
    Traps: app.traps,
    ...Object.fromEntries(Object.entries(app.wakes).map(([outcome, count]) => [`Wakes ${outcome}`, count])),
    ...(app.monitors.length > 0 && { "Lines dropped": app.droppedLines }),
  };
  const figure = (/** @type {[string, string | number]} */ [name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value.toLocaleString("en")));
  return [
    h("dl", {}, ...Object.entries(figures).map(figure)),
    ...app.monitors.map(({ name, armed, failures, lastError }) =>
      h(
        "p",
        {},
        "Monitor ",
        h("code", {}, name),
        `: armed for ${armed} ${armed === 1 ? "chat" : "chats"}. `,
        failures > 0 && h("span", { class: "failure" }, `Failing: ${lastError}`),
      ),
    ),
  ];
}

/** @param {string} name */
function toggle(name) {
  open = open === name ? "" : name;
  drawInspector();
  panes.Log.scrollTop = panes.Log.scrollHeight;
  refresh();
}

function drawInspector() {
  const { app } = state;
  byId("inspector").hidden = !app;
  if (!app) return;
  draw(byId("panes"), [open, app.id, app.version, app.state], () => [
    ...Object.entries(panes).map(([name, pane]) =>
      button(name, () => toggle(name), {
        class: "quiet",
        "aria-controls": pane.id,
        "aria-expanded": `${open === name}`,
        "data-key": name,
      }),
    ),
    h("p", {}, h("span", { class: `dot ${app.state}` }), `${app.id} ${app.version}, ${app.state}`),
  ]);
  for (const [name, pane] of Object.entries(panes)) pane.hidden = open !== name;
  drawLog();
  draw(panes.Status, app, () => status(app));
}

onChange(drawInspector);
// The figures change with no event.
setInterval(() => open === "Status" && !document.hidden && refresh(), 1000);

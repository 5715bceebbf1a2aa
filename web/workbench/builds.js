// What the author must know before trusting a page: a build under way, a build error, and asks not granted.

/** @import { App, DevStatus } from "./types.js" */

import { byId, draw, h } from "./dom.js";
import { onChange, state } from "./state.js";

/**
 * The lines of the config file that would grant what an app asks for and lacks.
 * @param {App} app
 */
function missingGrants({ asks, grants }) {
  const covers = (/** @type {string[]} */ asked, /** @type {string[]} */ granted) =>
    asked.every((item) => granted.includes(item));
  return [
    !covers(asks.http, grants.http) && `http = ${JSON.stringify(asks.http)}`,
    asks.agents &&
      !(grants.agents && covers(asks.agents.tools, grants.agents.tools)) &&
      `agents = { tools = ${JSON.stringify(asks.agents.tools)} }`,
    asks.transcripts && !grants.transcripts && "transcripts = true",
    asks.connectors && !grants.connectors && "connectors = true",
  ].filter(Boolean);
}

/** @param {DevStatus["builds"][number]} build */
function buildBanner({ folder, app, building, error }) {
  if (building)
    return h("p", { class: "building" }, h("span", { class: "busy" }), `Building ${app ?? folder}…`);
  if (error === null) return undefined;
  const isRunning = state.apps.some(({ id, state }) => id === app && state === "running");
  return h(
    "section",
    { class: "banner bad", "aria-label": "Build error" },
    h(
      "p",
      {},
      h("strong", {}, `${app ?? folder} has an error.`),
      isRunning && " The last good build runs on.",
    ),
    h("pre", { tabindex: 0 }, error),
  );
}

onChange(() => {
  const { app, dev } = state;
  const missing = app ? missingGrants(app) : [];
  draw(byId("builds"), [dev.builds, app?.id, missing], () => [
    ...dev.builds.map(buildBanner),
    app &&
      missing.length > 0 &&
      h(
        "section",
        { class: "banner warn", "aria-label": "Not granted" },
        h(
          "p",
          {},
          h("strong", {}, `${app.name} asks for more than it is granted.`),
          " To grant it, put this in a file, and pass that as --config.",
        ),
        h("pre", {}, [`[apps.${app.id}.grants]`, ...missing].join("\n")),
      ),
  ]);
});

// The shown chat's side panel: one of an app's private sessions, with the approvals and questions that wait.

/** @import { Panel, Waiting } from "./types.js" */

import { attempt } from "./actions.js";
import { call, path } from "./api.js";
import { button, byId, draw, h } from "./dom.js";
import { appName, onChange, state } from "./state.js";
import { transcriptIn } from "./transcript.js";

const input = byId("panel-input", HTMLInputElement);
const drawTranscript = transcriptIn(byId("panel-log"));

/** @type {(panel: Panel, action: object) => Promise<boolean>} */
const act = ({ session }, action) =>
  attempt(() => call("POST", path`/v1/agent-sessions/${session.id}/actions`, action));

/**
 * @param {Panel} panel
 * @param {Waiting} waiting
 */
function card(panel, waiting) {
  const { requestId } = waiting;
  if (waiting.type === "permission.requested") {
    const approve = (/** @type {boolean} */ allow) => () => act(panel, { type: "approve", requestId, allow });
    return h(
      "section",
      { "aria-label": "Approval" },
      h("h2", {}, "Allow ", h("code", {}, waiting.tool), "?"),
      h("pre", { tabindex: 0 }, JSON.stringify(waiting.arguments, null, 2)),
      h(
        "div",
        { class: "actions" },
        button("Deny", approve(false)),
        button("Allow once", approve(true), { class: "primary" }),
      ),
    );
  }
  const answer = h("input", { "aria-label": "Answer", required: true });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    act(panel, { type: "answer", requestId, text: answer.value });
  };
  return h(
    "section",
    { "aria-label": "Question" },
    h("h2", {}, waiting.question),
    h("form", { onsubmit }, answer, h("button", { class: "primary" }, "Answer")),
  );
}

onChange(() => {
  const { panel } = state;
  byId("panel").hidden = !panel;
  drawTranscript(panel?.request, panel?.transcript.records ?? []);
  draw(
    byId("panel-waiting"),
    panel?.session.waiting,
    () => panel?.session.waiting.map((one) => card(panel, one)) ?? [],
  );
  if (!panel) return;
  const { app, model, runs } = panel.session;
  byId("panel-title").textContent = appName(app);
  byId("panel-about").textContent = model ? `Private · ${model}` : "Private";
  byId("panel-stop").hidden = runs.length === 0;
});

byId("panel-close").addEventListener("click", () => {
  const request = state.panel?.request;
  if (request) attempt(() => call("POST", path`/v1/requests/${request}`, { type: "closed" }));
});
byId("panel-stop").addEventListener("click", () => state.panel && act(state.panel, { type: "cancel" }));
byId("panel-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const prompt = input.value;
  input.value = "";
  if (state.panel && !(await act(state.panel, { type: "run", prompt }))) input.value ||= prompt;
});

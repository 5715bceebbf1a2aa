// The manual agent: the author answers a turn by calling its tools, and by writing.

/** @import { Turn } from "./types.js" */

import { attempt } from "./actions.js";
import { call, path } from "./api.js";
import { button, byId, draw, h } from "./dom.js";
import { schemaForm } from "./schema-form.js";
import { appName, onChange, state } from "./state.js";

/** @param {Turn} turn */
function panel(turn) {
  const isPrivate = turn !== state.manualTurn;
  /** @param {object[]} steps */
  async function take(...steps) {
    if (section.ariaBusy === "true") return;
    showBusy(true);
    await attempt(async () => {
      for (const step of steps) await call("POST", path`/dev/turns/${turn.id}/steps`, step);
    });
    showBusy(false);
  }

  /** @param {boolean} busy */
  function showBusy(busy) {
    section.ariaBusy = `${busy}`;
    // Not `disabled`, which would drop the keyboard's focus at every call.
    for (const control of section.querySelectorAll("button")) control.ariaDisabled = `${busy}`;
  }

  const tools = h("select", { id: "tool" }, ...turn.tools.map((tool) => h("option", {}, tool.name)));
  const fields = h("div", { class: "fields" });
  let readArguments = () => ({});
  function showTool() {
    const tool = turn.tools[tools.selectedIndex];
    const { elements, read } = schemaForm(tool);
    fields.replaceChildren(h("p", { class: "about" }, tool.description), ...elements);
    readArguments = read;
  }
  tools.addEventListener("change", showTool);
  if (turn.tools.length > 0) showTool();

  /** @param {SubmitEvent} event */
  function callTool(event) {
    event.preventDefault();
    take({ type: "call", name: turn.tools[tools.selectedIndex].name, arguments: readArguments() });
  }
  const reply = h("input", { "aria-label": "Reply", placeholder: "Reply as the agent (optional)" });
  const finish = () => take(...(reply.value ? [{ type: "say", text: reply.value }] : []), { type: "finish" });
  reply.addEventListener("keydown", ({ key, isComposing }) => key === "Enter" && !isComposing && finish());

  const section = h(
    "section",
    { "aria-label": "Manual answer" },
    h("h2", {}, isPrivate ? `Answer a private run of ${appName(turn.app ?? "")}` : "Answer as the agent"),
    isPrivate && h("p", { class: "about" }, turn.prompt),
    turn.tools.length > 0 &&
      h(
        "form",
        { onsubmit: callTool },
        h("div", { class: "field" }, h("label", { for: "tool" }, "Tool"), tools),
        fields,
        h("button", { class: "primary" }, "Call tool"),
      ),
    h("footer", {}, reply, button("Finish turn", finish)),
  );
  return section;
}

onChange(() => {
  const turn = state.manualTurn ?? state.dev.manualRuns[0];
  draw(byId("manual"), turn?.id, () => [turn && panel(turn)]);
});

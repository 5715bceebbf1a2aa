// The shown chat's title and settings, and the choice of agent.

import { attempt, deleteChat } from "./actions.js";
import { call, path } from "./api.js";
import { byId } from "./dom.js";
import { chatTitle, onChange, state, USER } from "./state.js";

const agent = byId("agent", HTMLSelectElement);
const readOnly = byId("read-only", HTMLInputElement);
const remote = byId("remote", HTMLInputElement);
const remove = byId("delete-chat");

onChange(() => {
  const title = state.chat ? chatTitle(state.chat) : "Workbench";
  byId("title").textContent = title;
  document.title = `${title} · wakehost`;
  remove.hidden = byId("settings-button").hidden = !state.chat;
  readOnly.checked = state.chat?.writable === false;
  remote.checked = state.chat?.local === false;
  const { real } = state.dev;
  if (real?.name !== agent.options[2]?.text) {
    agent.options[2]?.remove();
    if (real) agent.add(new Option(real.name, real.kind));
  }
  agent.value = state.dev.agent;
  agent.options[0].disabled = !state.dev.hasScript;
});

agent.addEventListener("change", () => attempt(() => call("PUT", "/dev/agent", { agent: agent.value })));
byId("settings").addEventListener("change", () => {
  const [id, settings] = [
    state.chat?.id,
    { userId: USER, writable: !readOnly.checked, local: !remote.checked },
  ];
  if (id) attempt(() => call("PUT", path`/v1/sessions/${id}`, settings));
});
remove.addEventListener("click", () => state.chat && deleteChat(state.chat));

// The shown chat's title, and the choice of agent.

import { attempt, deleteChat } from "./actions.js";
import { call } from "./api.js";
import { byId } from "./dom.js";
import { chatTitle, onChange, state } from "./state.js";

const agent = byId("agent", HTMLSelectElement);
const remove = byId("delete-chat");

onChange(() => {
  const title = state.chat ? chatTitle(state.chat) : "Workbench";
  byId("title").textContent = title;
  document.title = `${title} · wakehost`;
  remove.hidden = !state.chat;
  const { real } = state.dev;
  if (real?.name !== agent.options[2]?.text) {
    agent.options[2]?.remove();
    if (real) agent.add(new Option(real.name, real.kind));
  }
  agent.value = state.dev.agent;
  agent.options[0].disabled = !state.dev.hasScript;
});

agent.addEventListener("change", () => attempt(() => call("PUT", "/dev/agent", { agent: agent.value })));
remove.addEventListener("click", () => state.chat && deleteChat(state.chat));

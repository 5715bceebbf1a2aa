// The page. It calls the backend's routes, and draws the events that the backend publishes.

import { api, on, onRefresh } from "./wakehost.js";

const output = document.querySelector("#count");
const note = document.querySelector("#note");

const outcomes = {
  delivered: "The chat was woken.",
  missed: "This view belongs to no chat, so nobody was woken.",
  refused: "The host refused the wake.",
  failed: "The chat cannot take a wake just now.",
};

function show({ count }) {
  output.textContent = count;
}

onRefresh(async () => show(await api.get("count")));
on("count", show);

document.querySelector("#raise").addEventListener("click", async () => {
  try {
    const { wake } = await api.post("count");
    note.textContent = outcomes[wake];
  } catch (problem) {
    note.textContent = problem.message;
  }
});

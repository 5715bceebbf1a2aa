// Embeds tic-tac-toe: node tic-tac-toe.mjs APP STATE
// Open the address that it prints, and play. APP is the built guest-examples/tic-tac-toe.

import { startHost } from "wakehost-client";

const [path, state] = process.argv.slice(2);

/**
 * Stands in for your model, which would be given `turn.prompt` and `turn.tools`.
 * @param {import("wakehost-client").Turn} turn
 */
async function agent(turn) {
  const [play] = turn.answerTools;
  for (const cell of [5, 1, 3, 7, 9, 2, 4, 6, 8]) {
    const result = await turn.call(play, { action: "move", cell });
    if (!result.isError) return `I took cell ${cell}.`;
  }
  return "I have no move.";
}

const host = await startHost({ state });
const app = await host.install(path);
await host.session("chat-1", { userId: "ann" });
const tab = await host.open("chat-1", app.id);
console.log(`${tab.url}host/frame`);

for await (const turn of host.turns()) {
  console.log(turn.prompt);
  console.log(await agent(turn));
}

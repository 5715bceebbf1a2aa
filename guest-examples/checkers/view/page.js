import { createBoard } from "./board.js";
import { api, on, onRefresh, onStatus, sessionId } from "./wakehost.js";

const byId = (id) => document.getElementById(id);
const showBoard = createBoard(byId("board"), (move) => post("move", { move }));
let game;

/** Why no move will come from the agent, if that is so. */
function whyNoAnswer({ wake, ending }) {
  if (wake?.status === "missed") return "This board's chat is gone.";
  if (wake?.detail) return `The agent could not be asked: ${wake.detail}`;
  if (ending === "interrupted") return "The agent was interrupted.";
  if (ending === "withdrawn") return "The agent never got your move.";
  return ending && "The agent did not move.";
}

function headline({ turn, moves, last, result, resigned }) {
  if (resigned) return "The agent resigned. You win!";
  if (result) return { black: "You win!", white: "The agent wins.", draw: "A draw." }[result];
  if (turn === "white") return "The agent is thinking…";
  const played = last ? `The agent played ${last.name}. ` : "";
  return played + (moves[0].captured.length ? "You must jump." : "Your move.");
}

function show(next) {
  game = next;
  const reason = game.turn === "white" && whyNoAnswer(game);
  byId("status").textContent = reason || headline(game);
  byId("status").className = reason ? "silent" : game.turn === "white" ? "thinking" : "";
  byId("ask").hidden = !reason;
  byId("new").classList.toggle("primary", Boolean(game.result));
  byId("black").textContent = game.squares.replace(/[^b]/gi, "").length;
  byId("white").textContent = game.squares.replace(/[^w]/gi, "").length;
  byId("problem").textContent = "";
  byId("board").hidden = document.querySelector("footer").hidden = false;
  showBoard(game);
}

/** What the route did comes back as an event, in order with the agent's moves. */
async function post(path, body) {
  try {
    await api.post(path, body);
  } catch (problem) {
    show(game);
    byId("problem").textContent = problem.message;
  }
}

byId("ask").onclick = () => post("ask");
byId("new").onclick = () => post("new");

on("game", show);
onRefresh(async () => {
  if (sessionId) show(await api.get("game"));
  else byId("status").textContent = "Open checkers in a chat to play.";
});
onStatus((status) => {
  if (status === "stopped" || status === "closed") byId("problem").textContent = `Checkers is ${status}.`;
});

import { draw, setUp } from "./board.js";
import { api, on, onRefresh, onStatus } from "./wakehost.js";

const $ = (id) => document.getElementById(id);

/** The agent is to move, and nobody has asked it or it gave no move: says why. */
function silence({ wake, ending }) {
  if (wake?.status === "delivered") {
    if (ending === "interrupted" || ending === "withdrawn") return `The agent's turn was ${ending}.`;
    return ending && "The agent finished its turn without a move.";
  }
  if (wake?.status === "missed") return "This board's chat could not be found.";
  return wake ? `The agent could not be asked: ${wake.detail}` : "It is the agent's move.";
}

function result({ end: { winner, by }, person }) {
  if (!winner) return `A draw by ${by}.`;
  return `${winner === person ? "You win" : "The agent wins"} by ${by}.`;
}

/** The moves, numbered back from the FEN's move number, as a game may start anywhere. */
function score({ moves, fen }) {
  const [, side, , , , number] = fen.split(" ");
  const first = number * 2 + (side === "b" ? 1 : 0) - moves.length;
  return moves.map((san, at) => {
    const item = Object.assign(document.createElement("li"), { textContent: san });
    const ply = first + at;
    if (ply % 2 === 0 || at === 0) item.dataset.number = `${ply >> 1}${ply % 2 ? "…" : "."}`;
    return item;
  });
}

function show(game) {
  const waiting = !game.end && game.legal.length === 0;
  const reason = waiting && silence(game);
  const yours = game.check ? "Check! Your move." : "Your move.";
  $("status").textContent = game.end ? result(game) : waiting ? reason || "The agent is thinking…" : yours;
  $("status").className = reason ? "silent" : waiting ? "thinking" : "";
  $("problem").textContent = "";
  $("game").hidden = false;
  $("ask").hidden = !reason;
  $("undo").disabled = !game.canUndo;
  $("resign").disabled = game.end !== null;
  $("new").classList.toggle("primary", game.end !== null);
  $("moves").replaceChildren(...score(game));
  $("moves").scrollTop = $("moves").scrollHeight;
  draw(game);
}

/** The new position arrives as an event, in order with the agent's moves. */
async function post(path, body) {
  try {
    await api.post(path, body);
  } catch (error) {
    $("problem").textContent = error.message;
  }
}

setUp((move) => post("move", { move }));
for (const action of ["ask", "undo", "resign"]) $(action).onclick = () => post(action);
$("new").onclick = () => $("setup").showModal();
for (const button of $("setup").querySelectorAll("button")) {
  button.onclick = () => {
    $("setup").close();
    post("new", { person: button.value, fen: $("fen").value.trim() || null });
  };
}

on("game", show);
onRefresh(() =>
  api.get("game").then(show, (error) => {
    if (error.code !== "refused") throw error;
    $("status").textContent = `${error.message} Open chess in a chat to play.`;
    $("game").hidden = $("ask").hidden = true;
  }),
);
onStatus((status) => {
  $("problem").textContent = status === "stopped" || status === "closed" ? `This app is ${status}.` : "";
});

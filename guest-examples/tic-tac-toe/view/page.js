import { api, on, onRefresh, onStatus } from "./wakehost.js";

const [status, board, problem, footer, ask, newGame] = "#status #board #problem footer #ask #new"
  .split(" ")
  .map((selector) => document.querySelector(selector));

const ENDINGS = {
  answered: "The agent looked at the board, but did not move.",
  unanswered: "The agent finished its turn without a move.",
  interrupted: "The agent's turn was interrupted.",
  withdrawn: "The agent's turn never started.",
};

/** Why nobody will answer the person's move, if that is so. */
function silence({ wake, ending }) {
  if (wake?.status === "missed") return "This board's chat could not be found.";
  if (wake?.status === "refused") return `The host refused to ask the agent: ${wake.detail}`;
  if (wake?.status === "failed") return `The agent could not be asked: ${wake.detail}`;
  return ENDINGS[ending];
}

function headline({ cells, turn, line }) {
  if (line) return cells[line[0] - 1] === "X" ? "You win!" : "The agent wins.";
  return { X: "Your move.", O: "The agent is thinking…" }[turn] ?? "A draw.";
}

function show(game) {
  const reason = silence(game);
  status.textContent = reason ?? headline(game);
  status.className = reason ? "silent" : game.turn === "O" ? "thinking" : "";
  problem.textContent = "";
  board.hidden = footer.hidden = false;
  board.classList.toggle("won", game.line !== null);
  ask.hidden = !reason;
  newGame.classList.toggle("primary", game.turn === null);
  cells.forEach((button, index) => {
    const mark = game.cells[index];
    button.dataset.mark = mark ?? "";
    button.ariaLabel = `Cell ${index + 1}, ${mark ?? "free"}`;
    // Not `disabled`, which would drop the keyboard's focus at every move.
    button.ariaDisabled = String(mark !== null || game.turn !== "X");
    button.classList.toggle("line", game.line?.includes(index + 1) ?? false);
  });
}

/** The new board arrives as an event, in order with the agent's moves. */
function post(path, body) {
  api.post(path, body).catch((error) => {
    problem.textContent = error.message;
  });
}

const cells = Array.from({ length: 9 }, (_, index) => {
  const button = document.createElement("button");
  button.type = "button";
  button.innerHTML = `<svg viewBox="0 0 100 100" aria-hidden="true">
    <path class="x" pathLength="1" d="M28 28 72 72M72 28 28 72"/>
    <circle class="o" pathLength="1" cx="50" cy="50" r="24"/></svg>`;
  button.onclick = () => {
    if (button.ariaDisabled === "false") post("move", { cell: index + 1 });
  };
  button.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -3, ArrowDown: 3 }[event.key];
    if (!step) return;
    event.preventDefault();
    cells[index + step]?.focus();
  };
  return button;
});
board.append(...cells);

ask.onclick = () => post("ask");
newGame.onclick = () => post("new");
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (/^[1-9]$/.test(key) && !(ctrlKey || metaKey || altKey)) cells[key - 1].click();
});

on("game", show);
onRefresh(async () => {
  try {
    show(await api.get("game"));
  } catch (error) {
    if (error.code !== "refused") throw error;
    status.textContent = `${error.message} Open tic-tac-toe in a chat to play.`;
    status.className = "";
    board.hidden = footer.hidden = true;
  }
});
onStatus((connection) => {
  problem.textContent = { stopped: "The app is stopped.", closed: "This tab is closed." }[connection] ?? "";
});

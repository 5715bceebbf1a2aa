import { cellAt, createSea, isAcross, position, SIZE } from "./sea.js";
import { api, on, onRefresh, onStatus } from "./wakehost.js";

const $ = (selector) => document.querySelector(selector);

const ENDINGS = {
  answered: "The agent looked at its chart, but did not fire.",
  unanswered: "The agent finished its turn without a shot.",
  interrupted: "The agent's turn was interrupted.",
  withdrawn: "The agent's turn never started.",
};

let game;
/** The name of the ship that the person has picked up, while they place their fleet. */
let held;

const drawAgent = createSea($("#agent .sea"), (cell) => post(`fire/${cell}`));
const drawPerson = createSea($("#person .sea"), arrange);

/** The new state arrives as an event, in order with the agent's shots. */
function post(path, body) {
  $("#problem").textContent = "";
  api.post(path, body).catch((error) => {
    $("#problem").textContent = error.message;
  });
}

/** A press picks a ship up. With one in hand, it turns that ship, or moves it to open water. */
function arrange(cell) {
  const { ships } = game.person;
  const pressed = ships.find(({ cells }) => cells.includes(cell));
  if (pressed && pressed.name !== held) {
    held = pressed.name;
    show(game);
  } else if (held) {
    const berths = ships.map((ship) => {
      if (ship.name !== held) return { bow: ship.cells[0], across: isAcross(ship) };
      const across = isAcross(ship) !== Boolean(pressed);
      const [row, column] = position(pressed ? ship.cells[0] : cell);
      const inside = (start) => Math.min(start, SIZE - ship.cells.length);
      return { bow: across ? cellAt(row, inside(column)) : cellAt(inside(row), column), across };
    });
    post("fleet", berths);
  }
}

/** Why nobody will answer the person's shot, if that is so. */
function silence({ wake, ending }) {
  if (wake?.status === "missed") return "This game's chat could not be found.";
  if (wake?.status === "refused") return `The host refused to ask the agent: ${wake.detail}`;
  if (wake?.status === "failed") return `The agent could not be asked: ${wake.detail}`;
  return ENDINGS[ending];
}

function report(who, whose, { last, hits, sunk }) {
  if (!last) return "";
  const ship = sunk.find(({ cells }) => cells.includes(last));
  if (ship) return `${who} sank ${whose} ${ship.name} at ${last}.`;
  return `${who} ${hits.includes(last) ? "hit" : "missed"} at ${last}.`;
}

/** The headline, and the line below it. */
function words({ turn, winner, person, agent }, reason) {
  const yours = report("You", "the", agent);
  if (winner) return [winner === "person" ? "You win!" : "The agent wins.", "Both fleets are revealed."];
  if (reason) return ["No answer.", reason];
  if (turn === "agent") return ["The agent is thinking…", yours];
  if (turn) return ["Your shot.", `${yours} ${report("The agent", "your", person)}`.trim() || "Pick a cell."];
  const hint = held
    ? `Pick a cell to move the ${held}, or pick it again to turn it.`
    : "Pick a ship to move it.";
  return ["Place your fleet.", hint];
}

function showFleet(list, { sunk }) {
  list.replaceChildren(
    ...game.person.ships.map(({ name, cells }) => {
      const isSunk = sunk.some((ship) => ship.name === name);
      const item = document.createElement("li");
      item.append(Object.assign(document.createElement(isSunk ? "s" : "span"), { textContent: name }));
      item.style.setProperty("--length", cells.length);
      return item;
    }),
  );
}

function show(next) {
  game = next;
  const phase = game.winner ? "over" : game.turn ? "battle" : "placing";
  const reason = silence(game);
  if (phase !== "placing") held = undefined;
  $("main").dataset.phase = phase;
  [$("#status").textContent, $("#detail").textContent] = words(game, reason);
  $("header").className = reason ? "silent" : game.turn === "agent" ? "thinking" : "";
  drawAgent(game.agent, { open: game.turn === "person" });
  drawPerson(game.person, { open: phase === "placing", held });
  showFleet($("#agent-fleet"), game.agent);
  showFleet($("#person-fleet"), game.person);

  const focused = document.activeElement;
  $("#shuffle").hidden = $("#start").hidden = phase !== "placing";
  $("#resign").hidden = phase !== "battle";
  $("#new").hidden = phase !== "over";
  $("#ask").hidden = !reason;
  if (focused?.hidden) $(`${phase === "placing" ? "#person" : "#agent"} [tabindex="0"]`).focus();
}

for (const button of document.querySelectorAll("footer button")) {
  // The second click of a double click would land on the next phase's button.
  button.onclick = ({ detail }) => (detail < 2 || button.id === "shuffle") && post(button.id);
}

on("game", show);
onRefresh(async () => {
  try {
    show(await api.get("game"));
  } catch (error) {
    if (error.code !== "no_chat") throw error;
    $("#status").textContent = error.message;
    $("#detail").textContent = "Open battleship in a chat to play.";
  }
});
onStatus((connection) => {
  $("#problem").textContent =
    { stopped: "The app is stopped.", closed: "This tab is closed." }[connection] ?? "";
});

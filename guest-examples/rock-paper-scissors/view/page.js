import { api, on, onRefresh, onStatus } from "./wakehost.js";

const $ = (selector, within = document) => within.querySelector(selector);
const hands = [...document.querySelectorAll("#hands button")];

const SILENCES = {
  missed: "This game's chat could not be found.",
  refused: "The host refused to ask the agent:",
  failed: "The agent could not be asked:",
  unanswered: "The agent finished its turn without a throw.",
  interrupted: "The agent's turn was interrupted.",
  withdrawn: "The agent's turn never started.",
};

/** The new state arrives as an event, in order with the agent's throws. */
function post(path, body) {
  $("#problem").textContent = "";
  api.post(path, body).catch((error) => {
    $("#problem").textContent = error.message;
  });
}

/** The headline, and the line below it. */
function words({ sealed, silence, rounds: [last] }) {
  if (silence) return ["No answer.", `${SILENCES[silence.cause]} ${silence.detail}`];
  const digest = `${sealed?.digest.slice(0, 12)}…`;
  if (sealed?.side === "person") return ["The agent is thinking…", `It sees only the digest ${digest}`];
  if (sealed) return ["Your throw.", `The agent has sealed its hand as ${digest}`];
  if (!last) return ["Your throw.", "Your hand stays sealed until the agent has thrown."];
  if (!last.winner) return ["A draw.", `You both threw ${last.person}.`];
  return last.winner === "person"
    ? ["You win the round!", `Your ${last.person} beats ${last.agent}.`]
    : ["The agent wins the round.", `Its ${last.agent} beats ${last.person}.`];
}

/** Checks a reveal here, so that the backend need not be believed. */
async function verdict({ hand, salt, digest }) {
  // Browsers offer this only on HTTPS and on localhost.
  if (!crypto.subtle) return "not checked";
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${hand}:${salt}`));
  const hex = Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex === digest ? "✓ verified" : "✗ seal broken";
}

function createRound({ number, person, agent, winner, opener }) {
  const row = $("#round").content.firstElementChild.cloneNode(true);
  row.id = opener.digest;
  row.dataset.winner = winner;
  const result = { person: "Won", agent: "Lost" }[winner] ?? "Drew";
  $(".hands", row).textContent = `${number}. ${result}: ${person} vs ${agent}`;
  $(".opener", row).textContent =
    `${opener.side === "person" ? "You" : "The agent"} sealed ${opener.hand} as`;
  $(".digest", row).textContent = opener.digest;
  $(".command", row).textContent = `printf ${opener.hand}:${opener.salt} | sha256sum`;
  verdict(opener).then((text) => {
    $(".check", row).textContent = text;
  });
  return row;
}

function show(game) {
  const { sealed, silence, score, rounds } = game;
  const waiting = sealed?.side === "person";
  [$("#status").textContent, $("#detail").textContent] = words(game);
  $("header").className = silence ? "silent" : waiting ? "thinking" : "";
  $("#game").hidden = false;
  $("#ask").hidden = !silence;
  for (const side of ["person", "agent"]) {
    const figure = $(`#${side}`);
    const open = sealed ? sealed.side === side && (sealed.hand ?? "sealed") : rounds[0]?.[side];
    $("use", figure).setAttribute("href", `#${open || "waiting"}`);
    $("svg", figure).ariaLabel = open || "no hand yet";
    $("b", figure).textContent = score[side];
    figure.className = sealed ? "" : rounds[0]?.winner === side ? "shown won" : "shown";
  }
  // Not `disabled`, which would drop the keyboard's focus at every throw.
  for (const button of hands) button.ariaDisabled = String(waiting);
  $("#rounds").replaceChildren(
    ...rounds.map((round) => document.getElementById(round.opener.digest) ?? createRound(round)),
  );
}

for (const button of hands) {
  // The second click of a double click would throw in the next round.
  button.onclick = ({ detail }) => {
    if (button.ariaDisabled === "false" && detail < 2) post("throw", { hand: button.value });
  };
}
addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (!(repeat || ctrlKey || metaKey || altKey))
    hands.find(({ value }) => value[0] === key.toLowerCase())?.click();
});
$("#ask").onclick = () => post("ask");
$("#new").onclick = () => post("new");

on("game", show);
onRefresh(async () => {
  try {
    show(await api.get("game"));
  } catch (error) {
    if (error.code !== "no_chat") throw error;
    $("#status").textContent = error.message;
    $("#detail").textContent = "Open this app in a chat to play.";
  }
});
onStatus((connection) => {
  $("#problem").textContent =
    { stopped: "The app is stopped.", closed: "This tab is closed." }[connection] ?? "";
});

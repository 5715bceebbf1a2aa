import { attempt, button, showNote } from "./parts.js";
import { Card } from "./report.js";
import { api, on, onRefresh, onStatus, sessionId, window as view } from "./wakehost.js";

const [move, obstacle, form, problem, notes, list, none] = document.querySelectorAll(
  "#move, #obstacle, #ask, #problem, #notes, #reports, #none",
);
const { question } = form.elements;
const cards = new Map();

/** What the page showed before it was popped out, or returned. */
let kept = await view.keepState(() => ({
  question: question.value,
  open: [...cards.keys()].filter((id) => cards.get(id).node.open),
  typed: Object.fromEntries([...cards.values()].flatMap((card) => card.typed)),
}));
question.value ||= kept?.question ?? "";

function show(report, isOpen) {
  if (!cards.has(report.id)) {
    const card = new Card(report, ask);
    card.node.open = isOpen;
    cards.set(report.id, card);
    list.prepend(card.node);
  }
  cards.get(report.id).show(report, kept?.typed);
  none.hidden = true;
}

function drop(id) {
  const { node } = cards.get(id) ?? {};
  if (node?.matches(":focus-within")) question.focus();
  node?.remove();
  cards.delete(id);
  none.hidden = cards.size > 0;
}

function obstruct(reason) {
  if (problem.textContent === reason) problem.textContent = "";
  obstacle.hidden = !reason;
  obstacle.querySelector("p").textContent = reason;
}

/** Lists the library, which also finds out whether the desk has its grants, and the person is signed in. */
async function checkLibrary() {
  try {
    const all = await api.get("notes");
    const chip = ({ note, title }) => button(title, () => attempt(problem, () => showNote(note)), "chip");
    const shown = all.slice(0, 8);
    const more = all.length > shown.length ? `and ${all.length - shown.length} more` : "";
    const listing = JSON.stringify([shown, more]);
    // This also runs between the press and the release of the click that brings the focus.
    if (notes.dataset.listing !== listing) notes.replaceChildren("In your library", ...shown.map(chip), more);
    notes.dataset.listing = listing;
    obstruct("");
  } catch ({ message }) {
    obstruct(message);
  }
  notes.hidden = !obstacle.hidden;
}

async function ask(text) {
  try {
    await api.post("reports", { question: text });
  } finally {
    checkLibrary();
  }
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const text = question.value;
  if (!text.trim() || question.readOnly) return;
  question.readOnly = true;
  await attempt(problem, async () => {
    await ask(text);
    question.value = "";
  });
  question.readOnly = false;
};

question.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("input, textarea, dialog *") || event.ctrlKey || event.metaKey || event.altKey) return;
  const card = target.closest(".report");
  const neighbour = { ArrowDown: card?.nextElementSibling, ArrowUp: card?.previousElementSibling }[key];
  const next = key === "/" ? question : neighbour?.querySelector("summary");
  if (!next) return;
  event.preventDefault();
  next.focus();
});

view.onMode((mode) => {
  move.hidden = !sessionId;
  move.textContent = mode === "inline" ? "Pop out" : "Return to the chat";
  move.onclick = () =>
    attempt(problem, async () => void (await (mode === "inline" ? view.popOut() : view.returnInline())));
});

// No event tells of a sign-in, so the page looks whenever the person comes back to it.
addEventListener("focus", checkLibrary);
obstacle.querySelector("button").onclick = checkLibrary;

onRefresh(async () => {
  checkLibrary();
  const reports = await api.get("reports");
  const ids = new Set(reports.map(({ id }) => id));
  for (const id of cards.keys()) if (!ids.has(id)) drop(id);
  for (const report of reports.toReversed())
    show(report, kept?.open.includes(report.id) ?? report === reports[0]);
  none.hidden = cards.size > 0;
  kept = undefined;
});
on("report", (report) => show(report, true));
on("removed", drop);
onStatus((now) => {
  if (now === "stopped" || now === "closed") obstruct(`The desk is ${now}. Your reports are kept.`);
});

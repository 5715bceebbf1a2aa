import { api, on, onRefresh, sessionId } from "./wakehost.js";

const $ = (id) => document.getElementById(id);
const text = $("text");

/** The summaries, latest change first. */
let notes = [];
/** The open note, as the backend last had it. */
let open;
let timer;
let queue = Promise.resolve();

/** Saves, fetches and changes of note take turns, so that none works from a stale revision. */
function inTurn(work) {
  queue = queue.then(work).catch((error) => say(error.message));
}

function say(message) {
  $("message").textContent = message;
}

/** A textarea turns every line ending into LF, which is no edit. */
const edited = () => open !== undefined && text.value !== open.text.replace(/\r\n?/g, "\n");

function drawList() {
  const focused = document.activeElement.dataset.id;
  const rows = notes.map(({ id, title, preview, updated }) => {
    const row = Object.assign(document.createElement("button"), { type: "button" });
    const when = new Date(updated).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    for (const [tag, textContent] of Object.entries({ strong: title, span: preview, small: when })) {
      row.append(Object.assign(document.createElement(tag), { textContent }));
    }
    row.dataset.id = id;
    row.ariaCurrent = String(id === open?.id);
    row.onclick = () => leaveFor(() => api.get(`notes/${id}`));
    return row;
  });
  $("list").replaceChildren(...rows);
  $("none").hidden = notes.length > 0;
  rows.find((row) => row.dataset.id === focused)?.focus();
}

function show(note) {
  const caret = note?.id === open?.id ? [text.selectionStart, text.selectionEnd] : [0, 0];
  open = note;
  text.value = note?.text ?? "";
  text.setSelectionRange(...caret);
  $("status").textContent = "Saved";
  $("editor").hidden = !note;
  $("idle").hidden = Boolean(note);
  drawList();
}

/** Saves the open note, and shows the one that `next` gives. If saving fails, the text stays. */
function leaveFor(next) {
  inTurn(async () => {
    say("");
    await save();
    const note = await next();
    await save();
    show(note);
    (note ? text : $("new")).focus();
  });
}

async function save() {
  while (edited()) {
    try {
      open = await api.put(`notes/${open.id}`, { text: text.value, revision: open.revision });
    } catch (error) {
      $("status").textContent = "Not saved";
      if (error.status !== 409 && error.status !== 404) throw error;
      open = await api.post("notes", { text: text.value });
      say("This note was changed elsewhere while you typed, so your version is now a note of its own.");
      drawList();
    }
  }
  $("status").textContent = "Saved";
}

/** Brings in what another chat did to the open note. Unsaved text stays, for `save` to sort out. */
async function follow() {
  if (!open) return;
  const note = await api.get(`notes/${open.id}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (edited()) await save();
  else if (note?.revision !== open.revision) show(note);
}

text.oninput = () => {
  $("status").textContent = "Saving…";
  say("");
  clearTimeout(timer);
  timer = setTimeout(inTurn, 300, save);
};
text.onblur = () => inTurn(save);
$("list").onkeydown = (event) => {
  const { previousSibling, nextSibling } = event.target;
  ({ ArrowUp: previousSibling, ArrowDown: nextSibling })[event.key]?.focus();
};
$("new").onclick = () => leaveFor(() => api.post("notes", { text: "" }));
$("back").onclick = () => leaveFor(() => undefined);
$("delete").onclick = () => $("confirm").showModal();
$("keep").onclick = () => $("confirm").close();
$("remove").onclick = () => {
  $("confirm").close();
  inTurn(async () => {
    if (open) await api.delete(`notes/${open.id}`);
    show(undefined);
  });
};
$("ask").hidden = sessionId === null;
$("ask").onclick = () =>
  inTurn(async () => {
    await save();
    const { status, detail } = await api.post(`notes/${open.id}/ask`);
    if (status === "delivered") $("status").textContent = "Asked";
    else say(`The agent could not be asked: ${detail ?? "this page's chat is gone."}`);
  });

function changed(id, summaries) {
  notes = [...summaries, ...notes.filter((note) => note.id !== id)];
  drawList();
  if (id === open?.id) inTurn(follow);
}

on("saved", (summary) => changed(summary.id, [summary]));
on("deleted", ({ id }) => changed(id, []));
onRefresh(async () => {
  notes = await api.get("notes");
  drawList();
  inTurn(follow);
});

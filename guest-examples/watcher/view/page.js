import { api, on, onRefresh, onStatus, sessionId } from "./wakehost.js";

const [url, status, watch, text, problem, history, none] = document.querySelectorAll(
  "#url, #status, #watch, #text, #problem, #history, #none",
);
const TITLES = { changed: "Changed", down: "Went down", up: "Came back" };
const clock = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });
let state;

/** Whatever the address or the agent said goes in as text, never as markup. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function entry({ id, at, kind, problem, added, removed }) {
  const note = state.notes[id];
  return element(
    "li",
    `card ${kind}`,
    element("h3", "", TITLES[kind], element("time", "", `#${id} · ${clock.format(at)}`)),
    problem ? element("p", "", `${problem}.`) : "",
    ...removed.map((line) => element("del", "", line)),
    ...added.map((line) => element("ins", "", line)),
    note ? element("blockquote", "", element("b", "", "Agent"), note) : "",
  );
}

function condition() {
  if (!sessionId) return ["off", "Open the watcher in a chat to be told of changes."];
  if (!state.armed) return ["off", "Not watching in this chat."];
  if (state.problem) return ["down", `${state.problem}.`];
  return state.text === undefined
    ? ["off", "Taking a first look…"]
    : ["on", "Watching. A change wakes this chat."];
}

function show(next) {
  state = next;
  url.textContent = state.url;
  [status.className, status.textContent] = condition();
  watch.disabled = !sessionId;
  watch.ariaChecked = String(state.armed);
  text.textContent = state.text ?? "";
  text.hidden = !state.text;
  problem.textContent = "";
  history.replaceChildren(...state.history.map(entry));
  none.hidden = state.history.length > 0;
}

watch.onclick = () =>
  (state.armed ? api.delete("watch") : api.put("watch")).catch(({ message }) => {
    problem.textContent = message;
  });

onRefresh(async () => show(await api.get("state")));
on("address", (address) => show({ armed: state.armed, notes: state.notes, ...address }));
on("chat", (chat) => show({ ...state, ...chat }));
onStatus((now) => {
  if (now === "stopped" || now === "closed") problem.textContent = `The watcher is ${now}, and wakes nobody.`;
});

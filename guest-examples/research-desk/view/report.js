// One report's card. It changes in place, so that the focus and half-typed answers stay.

import { attempt, button, element, showNote } from "./parts.js";
import { agent, api, message, sessionId } from "./wakehost.js";

const STATUSES = {
  queued: "Queued",
  working: "Working",
  waiting: "Needs you",
  completed: "Done",
  failed: "Failed",
  cancelled: "Stopped",
  interrupted: "Interrupted",
};
const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A use of a tool, in words. `input` is JSON, unless it was too long and has been cut. */
function deed(tool, input) {
  const only = /^\{"\w+":(".*")\}$/.exec(input)?.[1];
  const what = only && !only.includes('":') ? `“${JSON.parse(only)}”` : input;
  if (tool === "library__search") return `Search the library for ${what}`;
  if (tool === "library__read") return `Read ${what}`;
  return tool.endsWith("__cite") ? "Cite the sources" : `Use ${tool} with ${what}`;
}

function step({ kind, text, name, input, state }) {
  const words = { said: text, told: `You: ${text}` }[kind] ?? deed(name, input);
  return element("li", { className: state ?? kind }, words, state === "failed" ? " (failed)" : "");
}

export class Card {
  node = document.querySelector("template").content.firstElementChild.cloneNode(true);
  #requests = new Map();
  #sources = "";
  #fetched = false;
  #path;
  #report;
  #over = new Set();

  /** @param {(question: string) => Promise<void>} ask */
  constructor({ id, question, askedAt }, ask) {
    this.#path = `reports/${encodeURIComponent(id)}`;
    this.#part(".question").textContent = question;
    this.#part("time").textContent = clock.format(askedAt);
    const remove = this.#part("[name=remove]");
    const actions = {
      append: async () => {
        await message.append((await api.get(this.#path)).text);
        return "Added to the chat's draft.";
      },
      retry: () => ask(question),
      cancel: () => api.post(`${this.#path}/cancel`),
      panel: () => agent.open(id),
      remove: async () => {
        if (remove.classList.toggle("bad")) remove.textContent = "Delete for good";
        else await api.delete(this.#path);
      },
    };
    for (const [name, action] of Object.entries(actions))
      this.#part(`[name=${name}]`).onclick = this.#doing(action);
    remove.onblur = () => Object.assign(remove, { className: "quiet", textContent: "Delete" });
    this.node.ontoggle = () => this.#fetchAnswer();
  }

  /** The answers that are half typed, by request. */
  get typed() {
    return [...this.node.querySelectorAll("input")].map(({ name, value }) => [name, value]);
  }

  show(report, typed = {}) {
    this.#report = report;
    const { status, steps, sources, reason } = report;
    const waiting = report.waiting.filter(({ requestId }) => !this.#over.has(requestId));
    if (waiting.length) this.#dropAnswered(waiting);
    const [isOpen, hadFocus] = [
      status === "queued" || status === "working",
      this.node.matches(":focus-within"),
    ];
    this.node.dataset.status = waiting.length ? "waiting" : status;
    this.#part(".status").textContent = STATUSES[this.node.dataset.status];
    this.#part(".steps").replaceChildren(...steps.map(step));
    if (reason) this.#part(".answer").textContent = `There is no answer: ${reason}`;
    this.#showRequests(waiting, typed);
    this.#showSources(sources);
    const offered = {
      append: status === "completed" && sessionId,
      retry: !isOpen && status !== "completed",
      cancel: isOpen,
      panel: sessionId,
      remove: !isOpen,
    };
    for (const [name, is] of Object.entries(offered)) this.#part(`[name=${name}]`).hidden = !is;
    const focused = document.activeElement;
    if (hadFocus && (focused.hidden || !this.node.contains(focused))) this.#part("summary").focus();
    this.#fetchAnswer();
  }

  #part = (selector) => this.node.querySelector(selector);
  #doing = (action) => () => attempt(this.#part(".outcome"), action);

  /** The backend hears nothing of an answer that is given in the side panel. */
  async #dropAnswered(shown) {
    const { waiting } = await agent.get(this.#report.id).catch(() => ({ waiting: shown }));
    const over = shown.filter(({ requestId }) => !waiting.some((request) => request.requestId === requestId));
    for (const { requestId } of over) this.#over.add(requestId);
    if (over.length) this.show(this.#report);
  }

  async #fetchAnswer() {
    if (this.#fetched || !this.node.open || this.node.dataset.status !== "completed") return;
    await this.#doing(async () => {
      this.#part(".answer").textContent = (await api.get(this.#path)).answer || "The agent has said nothing.";
      this.#fetched = true;
    })();
  }

  #showSources(sources) {
    if (this.#sources === JSON.stringify(sources)) return;
    this.#sources = JSON.stringify(sources);
    const source = ({ note, title, quote }) =>
      element(
        "li",
        {},
        button(
          title,
          this.#doing(() => showNote(note, quote)),
          "chip",
        ),
      );
    this.#part(".sources").replaceChildren(...sources.map(source));
  }

  #showRequests(waiting, typed) {
    for (const [id, node] of this.#requests) {
      if (waiting.some(({ requestId }) => requestId === id)) continue;
      node.remove();
      this.#requests.delete(id);
    }
    for (const request of waiting.filter(({ requestId }) => !this.#requests.has(requestId))) {
      const node = this.#request(request, typed[request.requestId] ?? "");
      this.#requests.set(request.requestId, node);
      this.#part(".requests").append(node);
      this.node.open = true;
    }
  }

  #request({ requestId, tool, input, question }, value) {
    const answer = (body) => this.#doing(() => api.post(`${this.#path}/requests/${requestId}`, body));
    if (tool) {
      return element(
        "fieldset",
        {},
        element("legend", {}, element("small", {}, "The agent asks to"), deed(tool, input)),
        button("Allow once", answer({ allow: "once" }), "primary"),
        button("Allow for this report", answer({ allow: "always" })),
        button("Deny", answer({ allow: "no" })),
      );
    }
    const field = element("input", {
      name: requestId,
      value,
      required: true,
      maxLength: 1000,
      autocomplete: "off",
    });
    const onsubmit = (event) => {
      event.preventDefault();
      if (field.value.trim()) answer({ text: field.value })();
    };
    const label = element("label", {}, question, field);
    return element("form", { onsubmit }, label, element("button", { className: "primary" }, "Answer"));
  }
}

// What the page and its reports both use.

import { api } from "./wakehost.js";

/** Whatever an agent or a note says goes in as text, never as markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", className, onclick }, label);

const PROBLEMS = {
  user_cancelled: "",
  target_unavailable: "This chat is read-only, remote or deleted.",
};

/** Runs `action`, and says in `place` what it gives, or why it failed. */
export async function attempt(place, action) {
  place.textContent = "";
  try {
    place.textContent = (await action()) ?? "";
    place.classList.remove("bad");
  } catch ({ code, message }) {
    place.textContent = PROBLEMS[code] ?? message;
    place.classList.add("bad");
  }
}

/** Shows a note of the library, with `quote` marked. */
export async function showNote(note, quote) {
  const { title, text } = await api.get(`notes/${encodeURIComponent(note)}`);
  const paragraphs = text.split(/\n\s*\n/).map((paragraph) => {
    const isQuoted = quote && paragraph.replace(/\s+/g, " ").includes(quote);
    return element("p", {}, isQuoted ? element("mark", {}, paragraph) : paragraph);
  });
  const dialog = document.querySelector("dialog");
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("div").replaceChildren(...paragraphs);
  dialog.showModal();
  dialog.querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

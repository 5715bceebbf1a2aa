// `@app` in the input: which apps a text references, and the list that completes one.

import { byId, h } from "./dom.js";
import { state } from "./state.js";

const input = byId("input", HTMLTextAreaElement);
const list = byId("options");
const TYPING = /(?<=^|\s)@([\w-]*)$/;

/**
 * The installed apps that a message names. Quoted lines and code name none (S3).
 * @param {string} text
 */
export function references(text) {
  const own = text.replace(/```[\s\S]*?```|`[^`\n]*`|^[ \t]*>.*/gm, " ");
  const named = new Set(Array.from(own.matchAll(/(?<=^|\s)@([\w-]+)/g), (found) => found[1]));
  return state.apps.map((app) => app.id).filter((id) => named.has(id));
}

/** @type {HTMLElement[]} */
let options = [];
let active = 0;

/** @param {HTMLElement[]} shown */
function show(shown, index = 0) {
  options = shown;
  active = index;
  for (const [at, option] of options.entries()) option.ariaSelected = `${at === active}`;
  list.replaceChildren(...options);
  list.hidden = options.length === 0;
  input.ariaExpanded = `${!list.hidden}`;
  if (list.hidden) input.removeAttribute("aria-activedescendant");
  else input.setAttribute("aria-activedescendant", options[active].id);
  options[active]?.scrollIntoView({ block: "nearest" });
}

/**
 * Offers the apps that fit while an `@` is being typed. Keys that the list takes are marked `defaultPrevented`.
 * @param {(app: string) => void} selected
 */
export function completeApps(selected) {
  /** @param {string} app */
  function select(app) {
    const end = input.selectionStart;
    input.setRangeText(`@${app} `, TYPING.exec(input.value.slice(0, end))?.index ?? end, end, "end");
    show([]);
    selected(app);
  }

  input.addEventListener("input", () => {
    const typed = TYPING.exec(input.value.slice(0, input.selectionStart))?.[1].toLowerCase();
    const fits = (/** @type {string} */ text) => typed !== undefined && text.toLowerCase().includes(typed);
    const apps = state.apps.filter((app) => fits(app.id) || fits(app.name));
    apps.sort((a, b) => Number(b.id === typed) - Number(a.id === typed));
    show(
      apps.map(({ id, name, state }) =>
        h(
          "div",
          { id: `option-${id}`, role: "option", onclick: () => select(id) },
          h("span", { class: `dot ${state}` }),
          h("strong", {}, name),
          h("code", {}, `@${id}`),
        ),
      ),
    );
  });

  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    if (event.key === "ArrowDown") show(options, (active + 1) % options.length);
    else if (event.key === "ArrowUp") show(options, (active + options.length - 1) % options.length);
    else if (event.key === "Enter" || event.key === "Tab") options[active].click();
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", () => show([]));
  // The input keeps the focus, and so the list stays for the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
}

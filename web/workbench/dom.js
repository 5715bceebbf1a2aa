// Makes and updates elements. Text always becomes a text node, and never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
const present = (children) => children.filter((child) => typeof child === "string" || child instanceof Node);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} attributes
 *   a function listens (`onclick`); `false` and `undefined` leave the attribute out
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : `${value}`);
  }
  element.append(...present(children));
  return element;
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Parameters<typeof h>[1]} attributes
 */
export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

/**
 * An element of `index.html`.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [_type]
 */
export const byId = (id, _type) => /** @type {T} */ (document.getElementById(id));

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();
/** @type {WeakMap<Element, ReturnType<typeof setTimeout>>} */
const postponed = new WeakMap();

/**
 * Replaces an element's children if `inputs` have changed. Focus returns to the control with the same `data-key`.
 * @param {Element} parent
 * @param {unknown} inputs
 * @param {() => Child[]} children
 */
export function draw(parent, inputs, children) {
  const signature = JSON.stringify(inputs ?? null);
  clearTimeout(postponed.get(parent));
  if (drawn.get(parent) === signature) return;
  // A control that is replaced between its press and its release gets no click.
  if (parent.matches(":active")) {
    postponed.set(parent, setTimeout(draw, 20, parent, inputs, children));
    return;
  }
  drawn.set(parent, signature);
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  parent.replaceChildren(...present(children()));
  if (key)
    /** @type {HTMLElement | null} */ (parent.querySelector(`[data-key="${CSS.escape(key)}"]`))?.focus();
}

/** @param {string[]} items */
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

/**
 * Asks the person, in a modal dialog.
 * @param {string} title
 * @param {string} text
 * @param {string} action the label of the button that confirms
 * @returns {Promise<boolean>}
 */
export function confirmed(title, text, action) {
  const dialog = byId("confirm", HTMLDialogElement);
  dialog.returnValue = "";
  dialog.replaceChildren(
    h("h2", { id: "confirm-title" }, title),
    h("p", { id: "confirm-text" }, text),
    h(
      "div",
      { class: "actions" },
      button("Cancel", () => dialog.close()),
      button(action, () => dialog.close("yes"), { class: "danger" }),
    ),
  );
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

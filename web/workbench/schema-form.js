// Makes a form's fields from a tool's schema. The host validates, so a wrong call can be tried too.

/** @import { Schema, Tool } from "./types.js" */

import { h } from "./dom.js";

/** @typedef {{ control: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement, read: () => unknown }} Field */

/**
 * A schema without its alternative `null`, for which an empty field stands.
 * @param {Schema} schema
 * @returns {Schema}
 */
function nonNull(schema) {
  const branches = schema.anyOf?.filter((branch) => branch.type !== "null");
  if (branches?.length === 1) return nonNull(branches[0]);
  const types = [schema.type].flat().filter((type) => type !== "null");
  return { ...schema, type: types.length === 1 ? types[0] : undefined };
}

/**
 * @param {Schema} schema
 * @param {boolean} required
 * @param {boolean} sealed
 * @returns {Field}
 */
function field(schema, required, sealed) {
  const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  if (choices) {
    const values = required ? choices : [undefined, ...choices];
    const label = (/** @type {unknown} */ value) =>
      typeof value === "string" ? value : JSON.stringify(value);
    const control = h("select", {}, ...values.map((value) => h("option", {}, label(value))));
    return { control, read: () => values[control.selectedIndex] };
  }
  if (schema.type === "integer" || schema.type === "number") {
    const control = h("input", { type: "number", step: "any", autocomplete: "off" });
    return { control, read: () => (control.value ? control.valueAsNumber : undefined) };
  }
  if (schema.type === "string") {
    const control = sealed
      ? h("input", { type: "password", autocomplete: "off" })
      : h("textarea", { rows: 1 });
    return { control, read: () => (control.value || required ? control.value : undefined) };
  }
  const control = h("textarea", { rows: 2, class: "json", placeholder: "JSON", spellcheck: "false" });
  const read = () => (control.value.trim() ? JSON.parse(control.value) : undefined);
  control.addEventListener("input", () => {
    try {
      read();
      control.setCustomValidity("");
    } catch (error) {
      control.setCustomValidity(`This is not JSON. ${error}`);
    }
  });
  return { control, read };
}

/**
 * The fields for a tool's arguments, and a function that reads them. An empty field is left out.
 * @param {Tool} tool
 */
export function schemaForm({ inputSchema, sealed }) {
  const fields = Object.entries(inputSchema.properties ?? {}).map(([name, schema], index) => {
    const required = inputSchema.required?.includes(name) ?? false;
    const { control, read } = field(nonNull(schema), required, sealed.includes(name));
    control.id = `argument-${index}`;
    control.setAttribute("aria-describedby", `about-${index}`);
    const about = [required && "Required.", sealed.includes(name) && "Sealed.", schema.description];
    const element = h(
      "div",
      { class: "field" },
      h("label", { for: control.id }, name),
      control,
      h("small", { id: `about-${index}` }, about.filter(Boolean).join(" ")),
    );
    return { name, element, read };
  });
  return {
    elements: fields.map(({ element }) => element),
    read: () => Object.fromEntries(fields.map(({ name, read }) => [name, read()])),
  };
}

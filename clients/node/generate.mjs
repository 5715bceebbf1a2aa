// Writes src/api.ts, or the file that is named, from the OpenAPI document of the `wakehost` in $WAKEHOST.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { compile } from "json-schema-to-typescript";

/** @typedef {Record<string, any>} Json */

/** @param {string} path */
const near = (path) => fileURLToPath(new URL(path, import.meta.url));

/** @returns {Promise<string>} */
async function fetchDocument() {
  const state = await mkdtemp(join(tmpdir(), "wakehost-"));
  const binary = process.env.WAKEHOST ?? near("../../target/debug/wakehost");
  const child = spawn(binary, ["serve", "--exit-with-stdin", "--state", state], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [ready] = await once(createInterface(child.stdout), "line");
  const text = await (await fetch(`${JSON.parse(ready).url}/openapi.json`)).text();
  child.stdin.end();
  await once(child, "close");
  await rm(state, { recursive: true });
  return text;
}

/**
 * The generator copies a type where a reference to it has a description, and takes "any value" for an object.
 * @param {string} key
 * @param {any} value
 */
function prepare(key, value) {
  if (value?.constructor !== Object || key === "properties") return value;
  const { $ref, ...rest } = value;
  if ($ref) return { ...rest, tsType: $ref.split("/").pop() };
  return Object.keys(value).every((name) => name === "description") ? { ...value, tsType: "unknown" } : value;
}

/** @param {{ name: string, schema: Json, required?: boolean, description?: string }[]} fields */
const object = (fields) => ({
  type: "object",
  properties: Object.fromEntries(
    fields.map(({ name, schema, description }) => [name, { ...schema, description }]),
  ),
  required: fields.filter(({ required }) => required).map(({ name }) => name),
});

/** @param {Json} message a request's body, or a response */
const schemaOf = ({ content }) => (content ? Object.values(content)[0].schema : { tsType: "undefined" });

/**
 * @param {Json} operation
 * @param {Json[]} inPath
 */
function describe({ parameters = [], requestBody, responses }, inPath) {
  const body = requestBody
    ? [{ name: "body", schema: schemaOf(requestBody), required: requestBody.required }]
    : [];
  const fields = [...inPath.map(({ description, ...parameter }) => parameter), ...parameters, ...body];
  const { default: _, ...successes } = responses;
  return object([
    {
      name: "input",
      schema: fields.length ? object(fields) : { tsType: "Record<string, never>" },
      required: true,
    },
    { name: "result", schema: { oneOf: Object.values(successes).map(schemaOf) }, required: true },
  ]);
}

const { paths, components } = JSON.parse(await fetchDocument(), prepare);
const operations = Object.entries(paths).flatMap(([path, { parameters, ...methods }]) =>
  Object.entries(methods).map(([method, operation]) => ({
    name: `${method.toUpperCase()} ${path}`,
    schema: describe(operation, parameters),
    required: true,
    description: operation.summary,
  })),
);
const schema = {
  ...object(operations),
  description: "Every request of the control API.",
  $defs: components.schemas,
};
const types = await compile(/** @type {Json} */ (schema), "Operations", {
  additionalProperties: false,
  bannerComment: "// Generated from /openapi.json by `npm run generate`.",
  unreachableDefinitions: true,
  style: { printWidth: 110, bracketSpacing: true },
});
// The generator notes of each type that the schema has it, and gives a comment three lines at least.
const tidy = types
  .replace(/( \*\n)? \* This interface was referenced by.*\n.*\n/g, "")
  .replaceAll("/**\n */\n", "")
  .replace(/\/\*\*\n +\* (.*)\n +\*\//g, "/** $1 */");
await writeFile(process.argv[2] ?? near("src/api.ts"), tidy);

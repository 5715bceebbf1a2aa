// Schemas of any library that follows Standard Schema, as zod does.

import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { Refusal } from "./errors.ts";
import { wait } from "./runtime/loop.ts";

/** A schema that parses, and can be written as JSON Schema. */
export type Schema<T = unknown> = StandardSchemaV1<unknown, T> & StandardJSONSchemaV1<unknown, T>;

export function jsonSchemaOf(schema: Schema, side: "input" | "output"): string {
  const convert = schema["~standard"]?.jsonSchema;
  if (!convert)
    throw new TypeError(`A tool's ${side} must be a schema such as z.object({ … }), from zod 4.2 or later`);
  return JSON.stringify(convert[side]({ target: "draft-2020-12" }));
}

/** Applies the schema, with its defaults, transforms and refinements, or refuses with `code`. */
export function parse<T>(schema: StandardSchemaV1<unknown, T>, value: unknown, code: string): T {
  const result = wait(schema["~standard"].validate(value));
  if (!result.issues) return result.value;
  const causes = result.issues.map(({ path, message }) => {
    const keys = path?.map((part) => String(typeof part === "object" ? part.key : part));
    return keys?.length ? `${keys.join(".")}: ${message}` : message;
  });
  throw new Refusal(causes.join("; "), { code });
}

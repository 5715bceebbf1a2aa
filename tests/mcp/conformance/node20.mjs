// The suite imports `globSync`, which came with Node 22, for a command that we do not run.

import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  if (specifier !== "fs" || !context.parentURL.endsWith("/conformance/dist/index.js"))
    return next(specifier, context);
  return { url: 'data:text/javascript,export * from "node:fs"; export let globSync;', shortCircuit: true };
}

// Makes a component of the app in the current folder: node build.mjs WIT_FOLDER OUTPUT

import { writeFile } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { decode } from "@jridgewell/sourcemap-codec";
import { componentize } from "componentize-qjs";
import { build } from "esbuild";
import { inSource } from "./src/runtime/trace.js";

const sdk = dirname(fileURLToPath(import.meta.url));

/**
 * A module of core-js as source text, which the guest evaluates if it comes to need it.
 * Evaluated in the snapshot, each would add a megabyte to every component.
 *
 * @param {string} name
 */
async function polyfill(name) {
  const entryPoints = [`core-js/${name}`];
  const built = await build({ entryPoints, absWorkingDir: sdk, bundle: true, minify: true, write: false });
  return JSON.stringify(built.outputFiles[0].text);
}

/** @type {import("esbuild").Plugin} */
const noNode = {
  name: "wakehost",
  setup({ onResolve }) {
    // esbuild's own advice, to build for Node, would mislead.
    const text = "A backend does not run on Node.js. Use ctx.files, fetch, or a pure JavaScript package.";
    onResolve({ filter: /^node:/ }, () => ({ errors: [{ text }] }));
  },
};

async function bundle() {
  const contents = `
    import "./src/runtime/globals.ts";
    import ${JSON.stringify(resolve("app.ts"))};
    export * as backend from "./src/backend.ts";`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: sdk },
    bundle: true,
    format: "esm",
    target: "es2022",
    external: ["wakehost:*", "wasi:*"],
    plugins: [noNode],
    define: {
      "process.env.NODE_ENV": '"production"',
      URL_SOURCE: await polyfill("actual/url"),
      CLONE_SOURCE: await polyfill("modules/web.structured-clone.js"),
    },
    // The engine never runs the jobs of its own promises, so `await` has to go through ours.
    supported: { "async-await": false, "async-generator": false, "for-await": false },
    // The engine keeps each function's text. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    sourcemap: "external",
    sourcesContent: false,
    outfile: "app.js",
    write: false,
  });
  const [map, script] = outputFiles;
  return { script: script.text, origins: originsOf(JSON.parse(map.text)) };
}

/**
 * Cuts a source map down to what traces show: the app's lines, the files of its packages, and nothing of the SDK.
 *
 * @param {{ sources: string[], mappings: string }} map
 * @returns {import("./src/runtime/trace.js").Origin[]}
 */
function originsOf({ sources, mappings }) {
  const ours = `${relative(".", sdk).replaceAll(sep, "/")}/`;
  /** @type {import("./src/runtime/trace.js").Origin[]} */
  const origins = [];
  for (const [row, segments] of decode(mappings).entries()) {
    for (const [column, source = 0, line = 0] of segments) {
      const file = decodeURI(sources[source]);
      const place = file.startsWith(ours)
        ? ""
        : file.includes("node_modules/")
          ? file
          : `${file}:${line + 1}`;
      // The engine counts from 1, and the script's first row will hold this table.
      if (place !== origins.at(-1)?.[2]) origins.push([row + 2, column + 1, place]);
    }
  }
  return origins;
}

const [witPath, output] = process.argv.slice(2);
// esbuild has printed its errors already.
const { script, origins } = await bundle().catch((error) =>
  error.errors ? process.exit(1) : Promise.reject(error),
);
try {
  const jsSource = `const ORIGINS = ${JSON.stringify(JSON.stringify(origins))};\n${script}`;
  const { component } = await componentize({ witPath, world: "app", jsSource, sync: true });
  await writeFile(output, component);
} catch (error) {
  console.error(inSource(String(error).replace(/^.*module evaluation: /, ""), origins));
  process.exitCode = 1;
}

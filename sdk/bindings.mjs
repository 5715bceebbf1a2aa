// Regenerates the Go and C bindings from wit/: `node sdk/bindings.mjs`. It needs gofmt, and
//   cargo install --locked --no-default-features --features c,go wit-bindgen-cli --version 0.63.0

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const sdk = import.meta.dirname;
const wit = join(sdk, "../wit");

/** A line of every generated file, which changes with anything in wit/ but comments and spacing. */
export function stamp() {
  const files = readdirSync(wit).filter((name) => name.endsWith(".wit"));
  const text = files.sort().map((name) => readFileSync(join(wit, name), "utf8"));
  const tokens = text.join("\n").replace(/\/\/.*|\s/g, "");
  return `// From the WIT ${createHash("sha256").update(tokens).digest("hex").slice(0, 16)}, by sdk/bindings.mjs.`;
}

/**
 * Runs wit-bindgen, and gives each file that it wrote, by its path.
 * @param {string[]} args
 */
function generate(args) {
  const out = mkdtempSync(join(tmpdir(), "bindings-"));
  execFileSync("wit-bindgen", [...args, wit, "--world", "mini-app", "--out-dir", out], { stdio: "pipe" });
  const files = readdirSync(out, { recursive: true, encoding: "utf8" })
    .filter((path) => /\.(go|c|h)$/.test(path))
    .map((path) => [path.replaceAll("\\", "/"), readFileSync(join(out, path), "utf8")]);
  rmSync(out, { recursive: true });
  return files;
}

/**
 * @param {string} path below sdk/
 * @param {string} text
 */
function write(path, text) {
  mkdirSync(dirname(join(sdk, path)), { recursive: true });
  writeFileSync(join(sdk, path), text.replace("\n", `\n${stamp()}\n`));
}

function writeGo() {
  for (const [path, text] of generate(["go"])) {
    // One module, `wakehost`, with short package names and our own runtime in place of the published one.
    const renamed = text
      .replace("package main", "package exports")
      .replaceAll("go.bytecodealliance.org/pkg/wit/runtime", "wakehost/internal/abi")
      .replaceAll("go.bytecodealliance.org/pkg/wit/types", "wakehost/wit")
      .replaceAll("wit_component/export_wakehost_host_backend", "wakehost/internal/app")
      .replace(/\bexport_wakehost_host_backend\./g, "app.")
      .replace(/(wit_component\/)?\bwakehost_host_/g, (_, module) => (module ? "wakehost/" : ""))
      .replace(/\/\/ Unused, but present.*\nfunc main\(\) \{\}\n/, "");
    const folder =
      path === "wit_exports.go" ? "internal/exports" : dirname(path).replace("wakehost_host_", "");
    write(`go/${folder}/bindings.go`, execFileSync("gofmt", { input: renamed, encoding: "utf8" }));
  }
}

function writeC() {
  for (const [path, text] of generate(["c", "--no-object-file"])) {
    // The build embeds the world itself, so there is no object file to force into the link.
    write(`c/${path}`, text.replace(/\n\/\/ Ensure that the \*_component_type\.o.*/s, ""));
  }
}

if (process.argv[1] === import.meta.filename) {
  writeGo();
  writeC();
}

// Starts `wakehost serve` as a child, which lives for as long as the pipe to its stdin does.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Code } from "./api.js";
import { HostError } from "./errors.js";
import type { Address } from "./wire.js";

/** How to start `wakehost serve`. */
export interface ServeOptions {
  /** The folder that holds apps, sessions and data. One process holds it at a time. */
  state: string;
  /** The `wakehost` program: by default `$WAKEHOST`, or else the one on `PATH`. */
  binary?: string;
  /** A TOML file of limits, and of apps' grants and settings. */
  config?: string;
  /** The folder of compiled components: by default in the state folder. */
  cache?: string;
  /** An IP address and a port: by default loopback, on the port that this state folder had last. */
  listen?: string;
  /** Takes each line of the host's log, which otherwise goes to stderr. */
  log?: (line: string) => void;
}

export interface Child {
  address: Address;
  pid: number | undefined;
  /** Resolves once it has exited, with the error if it has failed. */
  exited: Promise<HostError | undefined>;
  stop(): void;
}

/** The lines of the log that an error quotes. */
const LAST_LINES = 20;

export async function serve(options: ServeOptions): Promise<Child> {
  const {
    binary = process.env.WAKEHOST ?? "wakehost",
    log = console.error,
    state,
    config,
    cache,
    listen,
  } = options;
  if (!state) throw new TypeError("`state` must name the folder for the host's data");
  const flags = Object.entries({ state, config, cache, listen }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}=${value}`],
  );
  const child = spawn(binary, ["serve", "--exit-with-stdin", ...flags], { windowsHide: true });
  const lines: string[] = [];
  createInterface(child.stderr).on("line", (line) => {
    if (lines.push(line) > LAST_LINES) lines.shift();
    log(line);
  });
  const exited = new Promise<HostError | undefined>((resolve) => {
    child.on("error", (cause) => {
      const detail = `cannot start ${binary}: ${cause.message}. Install wakehost, or name it in \`binary\``;
      resolve(new HostError("unavailable", detail, { cause }));
    });
    child.on("close", (status, signal) =>
      resolve(status === 0 ? undefined : failure(signal ?? status, lines)),
    );
  });
  const ready = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).once("line", resolve);
    exited.then((error) =>
      reject(error ?? new HostError("unavailable", "wakehost stopped before it was ready")),
    );
  });
  return { address: JSON.parse(ready), pid: child.pid, exited, stop: () => child.stdin.destroy() };
}

function failure(end: string | number | null, lines: string[]): HostError {
  const log = lines.join("\n");
  const code = /^error\[(\w+)\]: /m.exec(log)?.[1] ?? "unavailable";
  return new HostError(code as Code, `wakehost ended with ${end}\n${log}`.trim());
}

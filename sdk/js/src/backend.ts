// The component's exports: the WIT's `backend`.

import { loaders, polls } from "./app.ts";
import { effects, text } from "./boundary.ts";
import { type Caller, Context } from "./context.ts";
import { Refusal } from "./errors.ts";
import { type RawNotice, runNotice } from "./notices.ts";
import { type RawRequest, type RawResponse, runRoute } from "./routes.ts";
import { console } from "./runtime/console.ts";
import { endCall, wait } from "./runtime/loop.ts";
import { leaveSnapshot } from "./runtime/snapshot.ts";
import { loadTools, type RawResult, type RawTool, runTool } from "./tools.ts";

/** Runs one call. A string that it throws is the call's `err`, which a model or a page may read. */
function call<T>(run: () => T): T {
  effects.staged = false;
  try {
    try {
      return run();
    } finally {
      endCall();
    }
  } catch (error) {
    if (error instanceof Refusal) throw error.message.toWellFormed();
    // The message could hold a game's secrets.
    console.error("Uncaught", error);
    throw "The app failed. Its log says why.";
  }
}

export function load(scope: string): RawTool[] {
  leaveSnapshot();
  const declare = () => {
    for (const loader of loaders) wait(loader(new Context(), scope));
  };
  return call(() => loadTools(scope, declare));
}

export function route(caller: Caller, request: RawRequest): RawResponse {
  return call(() => runRoute(caller, request));
}

export function callTool(caller: Caller, name: string, input: string): RawResult {
  return call(() => runTool(caller, name, input));
}

export function pollMonitor(name: string): string[] {
  return call(() => {
    const poll = polls.get(name);
    if (!poll) throw new Refusal(`The manifest declares the monitor ${name}, and no app.monitor() polls it.`);
    return (wait(poll(new Context())) ?? []).map((line) => text(line, "A monitor's line"));
  });
}

export function notify(notice: RawNotice): void {
  call(() => runNotice(notice));
}

// Top-level code runs once, in the build, and every instance starts from a snapshot of what it left.

import { framesOf, openLog } from "./console.ts";

/** False while the build runs the top-level code. */
export let running = false;

/** Called when an instance first runs. */
export function leaveSnapshot(): void {
  running = true;
  openLog();
}

/** Fails the build if the app's own top-level code does this. Packages do so harmlessly, to make up unique names. */
export function refuseAtTopLevel(why: string): void {
  const error = new Error(
    `Top-level code runs once, in the build, so ${why}. Move this into a handler or app.onLoad.`,
  );
  // A CommonJS package is loaded by a function named after its file, and a polyfill is evaluated as `<input>`.
  const isLoading = /node_modules\/|<input>/.test(error.stack ?? "");
  if (!isLoading && /:\d+\)$/m.test(framesOf(error))) throw error;
}

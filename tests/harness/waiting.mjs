// Waits for what sends no event.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a loaded machine; no passing test waits for it. */
export const PATIENCE = Number(process.env.WAKEHOST_TEST_PATIENCE_MS ?? 300_000);

/** Asks until the answer is truthy. */
export async function eventually(ask) {
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await sleep(20)) {
    const answer = await ask();
    if (answer) return answer;
  }
  assert.fail(`never came true: ${ask}`);
}

/** What Linux says of a process in that file of `/proc`, which is nothing once it is gone. */
const about = (pid, file) => readFile(`/proc/${pid}/${file}`, "utf8").catch(() => "");

/** Whether a process runs with this argument. Its id alone may have passed to another. */
export const runsWith = async (pid, argument) => (await about(pid, "cmdline")).includes(argument);

/**
 * Waits until a process that is not our child has ended, and so has let go of its locks and ports. An orphan may
 * stay a zombie for good. Its first thread is one already while the others still hold its files.
 */
export const ended = (pid) =>
  eventually(async () => /^$|\nState:\tZ.*\nThreads:\t1\n/s.test(await about(pid, "status")));

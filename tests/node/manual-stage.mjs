// What the programs of docs/node.md leave to their reader, and the checks of what they then do.

import assert from "node:assert/strict";

export const appPath = process.argv[2];
const post = (url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });
const drafts = [];

export const askPerson = async () => true;
export const addToDraft = (session, text) => drafts.push([session, text]);
export const yourModel = async (prompt, [{ name }]) => ({
  name,
  args: { program: [{ op: "result", text: `Done: ${prompt}` }] },
});

/** Stands in for the first program's page, which wakes the chat. Closing the host ends the program's loop. */
export async function wakeAndClose(host, url) {
  for await (const change of host.changes()) {
    const wake = { op: "wake", user: "ann", session: "chat-1", message: "Go" };
    if (change.type === "reset") await post(`${url}api/`, [wake]);
    if (change.type !== "wake.ended") continue;
    assert.equal(change.ending, "answered");
    console.log("woken");
    await host.close();
    break;
  }
}

/** Has a page ask for the second program's duties. */
export async function askAndClose(host) {
  await host.install(appPath, { grants: { agents: true } });
  await host.session("chat-1", { userId: "ann" });
  const { url } = await host.open("chat-1", "probe");
  await post(`${url}host/append`, { text: "Hello" });
  const { id } = await (await post(`${url}host/agents`)).json();
  for await (const { type, event } of host.changes()) {
    if (type === "reset") await post(`${url}host/agents/${id}/actions`, { type: "run", prompt: "Find it" });
    if (event?.type !== "turn.finished") continue;
    assert.deepEqual([event.text, drafts], ["Done: Find it", [["chat-1", "Hello"]]]);
    console.log("asked");
    break;
  }
  await host.close();
}

// Watches one address for every chat that asks, and wakes those chats when it changes.

import { app, type CallContext, type Context, Refusal } from "wakehost";
import * as z from "zod";
import { type Change, compare, look, type Sight, tell } from "./changes.ts";

const monitor = "changes";
const KEPT = 20;

type Entry = Change & { id: number; at: number };
/** What the agent of one chat said of each change, by its id. */
type Notes = Record<number, string>;

const urlOf = (ctx: Context) => ctx.settings.get("url") ?? "http://127.0.0.1:8377/";
const history = (ctx: Context) => ctx.store.get<Entry[]>("history") ?? [];

function lastSight(ctx: Context): Sight | undefined {
  const sight = ctx.store.get<Sight>("sight");
  return sight?.url === urlOf(ctx) ? sight : undefined;
}

/** What every chat sees. */
function address(ctx: Context) {
  const sight = lastSight(ctx);
  return {
    url: urlOf(ctx),
    text: sight?.text?.slice(0, 2000),
    problem: sight?.problem,
    history: history(ctx),
  };
}

/** What only the caller's chat sees. */
function chat(ctx: CallContext) {
  const armed = ctx.host.monitors.armed(monitor).some(({ sessionId }) => sessionId === ctx.sessionId);
  return { armed, notes: ctx.store.get<Notes>(`notes/${ctx.sessionId}`) ?? {} };
}

/** Changes something for the caller's chat, and tells its page. */
function inChat(ctx: CallContext, change: (sessionId: string) => void): void {
  const { sessionId } = ctx;
  if (!sessionId)
    throw new Refusal("This view belongs to no chat, so there is none to wake.", { status: 409 });
  change(sessionId);
  ctx.events.publish("chat", chat(ctx), { sessionId });
}

function setArmed(ctx: CallContext, armed: boolean): void {
  const { userId } = ctx;
  inChat(ctx, (sessionId) => {
    if (armed) ctx.host.monitors.arm({ userId, sessionId, monitor });
    else ctx.host.monitors.disarm({ userId, sessionId, monitor });
  });
}

function note(ctx: CallContext, text: string, id: number | undefined): void {
  const kept = history(ctx).map((entry) => entry.id);
  const noted = id ?? kept[0];
  if (!kept.includes(noted)) throw new Refusal("There is no such change to note.");
  const earlier = Object.entries(chat(ctx).notes).filter(([id]) => kept.includes(Number(id)));
  inChat(ctx, (sessionId) =>
    ctx.store.set(`notes/${sessionId}`, { ...Object.fromEntries(earlier), [noted]: text }),
  );
}

function report(ctx: CallContext): string {
  const { url, text, problem, history } = address(ctx);
  return [
    `This chat is ${chat(ctx).armed ? "" : "not "}watching ${url}.`,
    ...(problem
      ? [`It is down. ${problem}.`]
      : text === undefined
        ? []
        : [`It says: ${JSON.stringify(text)}`]),
    ...history.slice(0, 5).map((entry) => `Change ${entry.id}: ${tell(url, entry)}`),
  ].join("\n");
}

app.monitor(monitor, async (ctx) => {
  const before = lastSight(ctx);
  // While no chat watches, nothing is fetched, and the next to watch starts from a fresh look.
  const now = ctx.host.monitors.armed(monitor).length ? await look(urlOf(ctx), before) : undefined;
  if (JSON.stringify(now) === JSON.stringify(before)) return [];

  const lines = [];
  const change = before && now && compare(before, now);
  if (change) {
    const earlier = history(ctx);
    const id = (earlier[0]?.id ?? 0) + 1;
    ctx.store.set("history", [{ ...change, id, at: Date.now() }, ...earlier].slice(0, KEPT));
    lines.push(`Change ${id}: ${tell(now.url, change)}`);
  }
  if (now) ctx.store.set("sight", now);
  else ctx.store.delete("sight");
  ctx.events.publish("address", address(ctx));
  return lines;
});

app.get("/state", (ctx) => ({ ...address(ctx), ...chat(ctx) }));
app.put("/watch", (ctx) => setArmed(ctx, true));
app.delete("/watch", (ctx) => setArmed(ctx, false));

app.tool(
  "watch",
  {
    description:
      "Watches an address for this chat, which is woken at each change. Answer a change with a note.",
    input: z.discriminatedUnion("action", [
      z.object({ action: z.literal("start") }).describe("Wake this chat at each change from now on."),
      z.object({ action: z.literal("stop") }).describe("Stop that."),
      z
        .object({ action: z.literal("status") })
        .describe("See what the address says, and its latest changes."),
      z
        .object({
          action: z.literal("note"),
          text: z.string().min(1).max(500).describe("What the change means for the person"),
          change: z.int().optional().describe("The change's number. The default is the latest."),
        })
        .describe("Put a note beside a change, on the page."),
    ]),
  },
  (ctx, input) => {
    if (input.action === "note") {
      note(ctx, input.text, input.change);
      return { text: "The note is on the page.", terminate: true };
    }
    if (input.action !== "status") setArmed(ctx, input.action === "start");
    return report(ctx);
  },
);

app.on("session.deleted", (ctx) => ctx.store.delete(`notes/${ctx.sessionId}`));

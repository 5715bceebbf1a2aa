// What the workbench knows: a copy of the host's state, fetched again after each change, and what is shown.

/** @import { App, Chat, DevStatus, LogLine, Panel, Request, Tab, TranscriptRecord, Turn } from "./types.js" */

import { call, fragment, Problem, path } from "./api.js";

export const state = {
  /** @type {App[]} */
  apps: [],
  /** @type {Chat[]} */
  chats: [],
  slots: 0,
  /** @type {DevStatus} */
  dev: { agent: "script", hasScript: true, builds: [], accounts: [], manualRuns: [] },
  /** @type {string | null} */
  account: null,
  /**
   * The shown chat's side panel.
   * @type {Panel | undefined}
   */
  panel: undefined,
  /**
   * The chat that is shown.
   * @type {Chat | undefined}
   */
  chat: undefined,
  /** @type {Tab[]} */
  tabs: [],
  /** @type {{ records: TranscriptRecord[], next: number }} */
  transcript: { records: [], next: 0 },
  /**
   * The shown chat's turn, while it waits for a manual answer.
   * @type {Turn | undefined}
   */
  manualTurn: undefined,
  /**
   * The app whose tab is in front.
   * @type {App | undefined}
   */
  app: undefined,
  /** @type {LogLine[]} */
  log: [],
  /**
   * Why the last refresh failed.
   * @type {Problem | undefined}
   */
  fault: undefined,
};

/** The workbench's one user. */
export const USER = "you";
/**
 * What the host has asked of the workbench and still waits for, by id, oldest first.
 * @type {Map<string, Request>}
 */
export const requests = new Map();

const LOG_LINES = 500;
/**
 * The app in front, by chat.
 * @type {Map<string, string>}
 */
export const inFront = new Map();
/** @type {(() => void)[]} */
const views = [];

/**
 * Has `view` draw after each refresh.
 * @param {() => void} view
 */
export const onChange = (view) => void views.push(view);

/** @param {string} id */
export const appName = (id) => state.apps.find((app) => app.id === id)?.name ?? id;

/** @param {Chat} chat */
export const chatTitle = (chat) => chat.title || chat.id;

/** @param {string} id */
export const titleOf = (id) => state.chats.find((chat) => chat.id === id)?.title || id;

/**
 * @param {string} session a chat, or a private session
 * @param {typeof state.transcript} known
 */
async function fetchTranscript(session, known = { records: [], next: 0 }) {
  const more = await call("GET", path`/dev/sessions/${session}/transcript?after=${known.next}`);
  return { records: known.records.concat(more.records), next: more.next };
}

/** @param {Chat} chat */
async function fetchPanel(chat) {
  const panels = [...requests.values()].filter((request) => request.type === "show_panel");
  const request = panels.findLast(({ sessionId }) => sessionId === chat.id);
  if (!request) return undefined;
  const [session, transcript] = await Promise.all([
    call("GET", path`/v1/agent-sessions/${request.agentSessionId}`),
    fetchTranscript(
      request.agentSessionId,
      request.id === state.panel?.request ? state.panel.transcript : undefined,
    ),
  ]);
  return { request: request.id, session, transcript };
}

/** @param {Chat} chat */
async function fetchChat(chat) {
  const [tabs, transcript, panel] = await Promise.all([
    call("GET", path`/v1/sessions/${chat.id}/tabs`),
    fetchTranscript(chat.id, chat.id === state.chat?.id ? state.transcript : undefined),
    fetchPanel(chat),
  ]);
  const turn = transcript.records.findLast((record) => record.type === "turn");
  const isManual = turn?.agent === "manual" && turn.id === chat.activeTurn;
  const manualTurn = isManual ? await call("GET", path`/v1/turns/${turn.id}`) : undefined;
  return { tabs, transcript, manualTurn, panel };
}

/** @param {App} app */
async function fetchLog(app) {
  // After a fault, the host may be a new one, whose lines are counted from the start.
  const known = app.id === state.app?.id && !state.fault ? state.log : [];
  const more = await call("GET", path`/v1/apps/${app.id}/log?after=${known.at(-1)?.seq ?? 0}`);
  return known.concat(more).slice(-LOG_LINES);
}

async function fetchAll() {
  /** @type {[App[], Chat[], { slots: number }, DevStatus, { account: string | null }]} */
  const [apps, chats, { slots }, dev, { account }] = await Promise.all([
    call("GET", "/v1/apps"),
    call("GET", "/v1/sessions"),
    call("GET", "/v1/limits"),
    call("GET", "/dev/status"),
    call("GET", path`/v1/users/${USER}/account`),
  ]);
  chats.sort((a, b) => a.id.localeCompare(b.id));
  const withId = (/** @type {string | undefined} */ id) => chats.find((chat) => chat.id === id);
  const chat = withId(fragment("chat")) ?? withId(state.chat?.id) ?? chats.at(-1);
  const front = chat?.openApps.find((id) => id === inFront.get(chat.id)) ?? chat?.openApps[0];
  const app = apps.find(({ id }) => id === front);
  const noChat = { tabs: [], transcript: { records: [], next: 0 }, manualTurn: undefined, panel: undefined };
  const [shown, log] = await Promise.all([chat ? fetchChat(chat) : noChat, app ? fetchLog(app) : []]);
  Object.assign(state, { apps, chats, slots, dev, account, chat, app, log, ...shown, fault: undefined });
}

async function fetchAndDraw() {
  try {
    await fetchAll();
  } catch (error) {
    if (!(error instanceof Problem)) return reportError(error);
    // Something went away between two requests, and its event brings the next refresh.
    if (error.code.startsWith("no_such_")) return;
    state.fault = error;
  }
  for (const view of views) view();
}

let running = Promise.resolve();
/** @type {Promise<void> | undefined} */
let waiting;

/** Fetches the state and draws it. Calls that come during a refresh share the next one. */
export function refresh() {
  waiting ??= running.then(() => {
    waiting = undefined;
    const done = fetchAndDraw().catch(reportError);
    // The pause keeps an app that logs without end from taking all of the page's time.
    running = done.then(() => new Promise((resolve) => setTimeout(resolve, 40)));
    return done;
  });
  return waiting;
}

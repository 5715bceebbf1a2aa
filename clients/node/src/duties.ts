// The host application's duties as callbacks, and the reply that each one's result makes.

import type { ChatMessage, ChatSummary, ConnectorTool, DutyReply, DutyRequest } from "./api.js";
import type { Host } from "./host.js";
import { attend, type Run } from "./run.js";
import type { Wire } from "./wire.js";

/** A request of one kind, such as `RequestOf<"run_agent">`. */
export type RequestOf<Kind extends DutyRequest["type"]> = Extract<DutyRequest, { type: Kind }>;

/** What a duty's callback is given beside its request. */
export interface DutyContext {
  /** Aborted once the request has ended, for whatever reason: close its dialog or panel, or stop its run. */
  signal: AbortSignal;
  /** The host, for requests that waited for you and come before `startHost` has returned. */
  host: Host;
}

type Callback<Kind extends DutyRequest["type"], Value, Context = DutyContext> = (
  request: RequestOf<Kind>,
  context: Context,
) => Value | Promise<Value>;

/** What the host application does for apps. A duty that has no callback fails with `unavailable`. */
export interface Duties {
  /** A page wants to add `text` to its chat's draft. */
  confirmAppend?: {
    /** Asks the person. */
    ask: Callback<"confirm_append", boolean>;
    /** Adds the text. It is called at most once, and only if the host has accepted the person's yes. */
    append(request: RequestOf<"confirm_append">): unknown;
  };
  /** Shows the person the `impact` of moving a page, and asks. Move it on the change `window.changed`. */
  confirmMode?: Callback<"confirm_mode", boolean>;
  /** Gives the visible text of the app's page in this chat, and where `screenshot` asks, a PNG of it. */
  inspectPage?: Callback<"inspect_page", { text: string; screenshot?: Uint8Array | undefined }>;
  /** Runs an agent in a private session, and gives its last message. */
  runAgent?: Callback<"run_agent", string, DutyContext & Run>;
  /** Shows a private session in this chat's side panel, and resolves once the person has closed that. */
  showPanel?: Callback<"show_panel", void>;
  /** Gives the user's latest chats. */
  listChats?: Callback<"list_chats", ChatSummary[]>;
  /** Gives the latest `limit` messages of a chat that precede the message `before`, oldest first. */
  readChat?: Callback<"read_chat", ChatMessage[]>;
  /** Gives the tools of the services that this account has connected. */
  listConnectorTools?: Callback<"list_connector_tools", ConnectorTool[]>;
  /** Calls one of those, and gives its output. */
  callConnector?: Callback<"call_connector", unknown>;
}

const CALLBACKS: Record<DutyRequest["type"], keyof Duties> = {
  confirm_append: "confirmAppend",
  confirm_mode: "confirmMode",
  inspect_page: "inspectPage",
  run_agent: "runAgent",
  show_panel: "showPanel",
  list_chats: "listChats",
  read_chat: "readChat",
  list_connector_tools: "listConnectorTools",
  call_connector: "callConnector",
};

/** The kinds of request that have a callback. */
export function kindsOf(duties: Duties): string[] {
  return Object.entries(CALLBACKS).flatMap(([kind, name]) => (duties[name] ? [kind] : []));
}

/** Runs the callback of a request. The host sends only the kinds that have one. */
export async function perform(
  duties: Required<Duties>,
  request: DutyRequest,
  context: DutyContext,
  wire: Wire,
): Promise<DutyReply> {
  // Only `true` is a yes: the object that a dialog resolves to is truthy for either button.
  const verdict = (yes: boolean): DutyReply => ({ type: yes === true ? "confirmed" : "declined" });
  switch (request.type) {
    case "confirm_append":
      return verdict(await duties.confirmAppend.ask(request, context));
    case "confirm_mode":
      return verdict(await duties.confirmMode(request, context));
    case "inspect_page": {
      const { text, screenshot } = await duties.inspectPage(request, context);
      return { type: "page", text, screenshot: screenshot && Buffer.from(screenshot).toString("base64") };
    }
    case "run_agent": {
      const agent = (run: Run) => duties.runAgent(request, { ...context, ...run });
      return { type: "finished", text: await attend(wire, request.id, context.signal, agent) };
    }
    case "show_panel":
      await duties.showPanel(request, context);
      return { type: "closed" };
    case "list_chats":
      return { type: "chats", chats: await duties.listChats(request, context) };
    case "read_chat":
      return { type: "messages", messages: await duties.readChat(request, context) };
    case "list_connector_tools":
      return { type: "connector_tools", tools: await duties.listConnectorTools(request, context) };
    case "call_connector":
      return { type: "connector_result", output: (await duties.callConnector(request, context)) ?? null };
  }
}

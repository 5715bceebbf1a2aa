// Generated from /openapi.json by `npm run generate`.

/** Something that a panel, or a page, does to a private session. */
export type AgentAction =
  | {
      model?: string | null;
      prompt: string;
      type: "run";
    }
  | {
      model?: string | null;
      requestId: string;
      text: string;
      type: "answer";
    }
  | {
      allow: boolean;
      requestId: string;
      type: "approve";
    }
  | {
      type: "cancel";
    };
/** An event of a run in a private session. As a notice, its kind is `agent.` and then its type. */
export type AgentEvent =
  | {
      prompt: string;
      type: "turn.started";
    }
  | {
      text: string;
      type: "text.delta";
    }
  | {
      arguments: unknown;
      callId: string;
      name: string;
      type: "tool.started";
    }
  | {
      callId: string;
      isError: boolean;
      name: string;
      type: "tool.finished";
    }
  | {
      arguments: unknown;
      requestId: Id;
      tool: string;
      type: "permission.requested";
    }
  | {
      question: string;
      requestId: Id;
      type: "question.requested";
    }
  | {
      outcome: RunOutcome;
      text: string;
      type: "turn.finished";
    };
/** Whether an app's service runs. */
export type AppState = "stopped" | "running" | "failed";
/** Something that changed in the host. It is sent once it is durable. */
export type Change =
  | {
      type: "reset";
    }
  | {
      app: Id;
      type: "app.changed";
    }
  | {
      app: Id;
      type: "app.logged";
    }
  | {
      sessionId: Id;
      type: "session.changed";
    }
  | {
      sessionId: Id;
      type: "session.deleted";
    }
  | {
      app: Id;
      delivery: Id;
      sessionId: Id;
      type: "wake.queued";
    }
  | {
      app: Id;
      delivery: Id;
      ending: Ending;
      sessionId: Id;
      type: "wake.ended";
    }
  | {
      sessionId: Id;
      turn: Id;
      type: "turn.started";
    }
  | {
      sessionId: Id;
      turn: Id;
      type: "turn.ended";
    }
  | {
      isError: boolean;
      name: string;
      sessionId: Id;
      shownArguments: unknown;
      turn: Id | null;
      type: "tool.called";
    }
  | {
      app: Id;
      mode: Mode;
      sessionId: Id;
      type: "window.changed";
      windowId: Id;
    }
  | {
      agentSessionId: Id;
      app: Id;
      event: RunEvent;
      type: "agent.event";
    }
  | {
      agentSessionId: Id;
      app: Id;
      type: "agent.changed";
    }
  | {
      agentSessionId: Id;
      app: Id;
      type: "agent.removed";
    }
  | {
      type: "account.changed";
      userId: Id;
    };
/** Something that has happened in a chat, for the apps that observe it. The host itself tells them of turns. */
export type ChatEvent =
  | (ChatMessage & {
      type: "message";
    })
  | {
      /** What has been added. */
      text: string;
      type: "text.delta";
    };
/** A stable error code. It prints and serializes in `snake_case`. */
export type Code =
  | "wrong_context"
  | "empty_message"
  | "message_too_long"
  | "bad_key"
  | "too_many_tools"
  | "unknown_tool"
  | "target_unavailable"
  | "queue_full"
  | "rate_limited"
  | "not_waiting"
  | "unknown_monitor"
  | "no_such_session"
  | "no_such_app"
  | "no_such_tab"
  | "no_such_turn"
  | "no_such_request"
  | "no_such_user"
  | "not_found"
  | "user_cancelled"
  | "revoked"
  | "host_failed"
  | "session_conflict"
  | "session_busy"
  | "service_limit"
  | "service_stopped"
  | "needs_confirmation"
  | "app_conflict"
  | "bad_manifest"
  | "bad_package"
  | "bad_component"
  | "load_failed"
  | "bad_request"
  | "bad_event"
  | "invalid_arguments"
  | "guest_error"
  | "trap"
  | "cpu_limit"
  | "timeout"
  | "busy"
  | "too_large"
  | "quota_exceeded"
  | "not_granted"
  | "unavailable"
  | "unauthorized"
  | "foreign_host"
  | "method_not_allowed"
  | "state_locked"
  | "state_too_new"
  | "storage_failed";
/** What a [`Request`] asks for. Each names its [`Reply`](super::Reply); `Failed` answers any. */
export type Duty =
  | {
      sessionId: Id;
      text: string;
      type: "confirm_append";
    }
  | {
      impact: string;
      mode: Mode;
      sessionId: Id;
      type: "confirm_mode";
      windowId: Id;
    }
  | {
      screenshot: boolean;
      sessionId: Id;
      type: "inspect_page";
    }
  | {
      agent: string | null;
      agentSessionId: Id;
      hostTools: string[];
      model: string | null;
      prompt: string;
      tools: ToolInfo[];
      type: "run_agent";
    }
  | {
      agentSessionId: Id;
      sessionId: Id;
      type: "show_panel";
    }
  | {
      type: "list_chats";
    }
  | {
      before: string | null;
      limit: number;
      sessionId: Id;
      type: "read_chat";
    }
  | {
      account: string;
      type: "list_connector_tools";
    }
  | {
      account: string;
      connector: string;
      input: unknown;
      name: string;
      type: "call_connector";
    };
/** The beginning or the end of a request. */
export type DutyEvent =
  | {
      request: DutyRequest;
      type: "request";
    }
  | {
      id: Id;
      type: "request.ended";
    };
/** The host application's answer to a [`Request`](super::Request). */
export type DutyReply =
  | {
      type: "confirmed";
    }
  | {
      type: "declined";
    }
  | {
      screenshot?: string | null;
      text: string;
      type: "page";
    }
  | {
      text: string;
      type: "finished";
    }
  | {
      type: "closed";
    }
  | {
      chats: ChatSummary[];
      type: "chats";
    }
  | {
      messages: ChatMessage[];
      type: "messages";
    }
  | {
      tools: ConnectorTool[];
      type: "connector_tools";
    }
  | {
      output: unknown;
      type: "connector_result";
    }
  | {
      detail: string;
      type: "failed";
    };
/** Something that the host application is asked to do, for an app and one of its users. */
export type DutyRequest = Duty & {
  /** The app that it is for. */
  app: Id;
  /** Names it in the reply. After a reconnection the same request comes again, with the same id. */
  id: Id;
  /** The user that it is for. */
  userId: Id;
};
/** How a delivered wake ended (W13). */
export type Ending = "answered" | "unanswered" | "interrupted" | "withdrawn";
/** An event of the stream. */
export type HostEvent = Change | DutyEvent;
/** The id of an app, a session, a user, a turn or a wake. It reads as a `str`, and is cheap to clone. */
export type Id = string;
/** How much a line of the log matters. */
export type Level = "debug" | "info" | "warn" | "error";
/** Where a tab's page is shown. */
export type Mode = "inline" | "window";
/** An event, with the run that it is of. */
export type RunEvent = AgentEvent & {
  /** The run. */
  runId: Id;
};
/** How a run ended. */
export type RunOutcome = "completed" | "failed" | "cancelled" | "interrupted";
/** What started a turn. */
export type Source = "plugin" | "person";
/** How a session's wakes reach its agent. Core MCP cannot start a turn, so this is never guessed. */
export type WakeRoute = "wait" | "host-application";
/** What the agent of a run has said, or done with a tool of yours. */
export type RunReport =
  | {
      text: string;
      type: "text.delta";
    }
  | {
      arguments: unknown;
      callId: string;
      name: string;
      type: "tool.started";
    }
  | {
      callId: string;
      isError: boolean;
      name: string;
      type: "tool.finished";
    };

/** Every request of the control API. */
export interface Operations {
  /** Gives a private session, with the approvals and questions that wait. */
  "GET /v1/agent-sessions/{agentSession}": {
    input: {
      agentSession: string;
    };
    result: AgentSessionInfo;
  };
  /** Does to a private session what the person has asked for in its panel. */
  "POST /v1/agent-sessions/{agentSession}/actions": {
    input: {
      agentSession: string;
      body: AgentAction;
    };
    result: ActionResult;
  };
  /** Lists the installed apps. */
  "GET /v1/apps": {
    input: Record<string, never>;
    result: AppStatus[];
  };
  /** Installs a copy of an app, or upgrades it. Nothing is started. */
  "POST /v1/apps": {
    input: {
      body: Install;
    };
    result: AppStatus;
  };
  /** Gives an app's state, and what it has used. */
  "GET /v1/apps/{app}": {
    input: {
      app: string;
    };
    result: AppStatus;
  };
  /** Stops an app and uninstalls it. Its data stays, unless it is purged. */
  "DELETE /v1/apps/{app}": {
    input: {
      app: string;
      /** Deletes the app's data too. */
      purge?: boolean;
    };
    result: undefined;
  };
  /** Replaces an app's grants. It gets those that its manifest also asks for. */
  "PUT /v1/apps/{app}/grants": {
    input: {
      app: string;
      body: Grants;
    };
    result: AppStatus;
  };
  /** Reads an app's log. */
  "GET /v1/apps/{app}/log": {
    input: {
      app: string;
      /** The `seq` of the last line that the reader has. */
      after?: number;
    };
    result: LogLine[];
  };
  /** Starts an app's service, if a slot is free (`service_limit`). */
  "PUT /v1/apps/{app}/service": {
    input: {
      app: string;
    };
    result: AppStatus;
  };
  /** Stops an app's service outright. Its tabs stay, and answer `service_stopped`. */
  "DELETE /v1/apps/{app}/service": {
    input: {
      app: string;
    };
    result: undefined;
  };
  /** Replaces the values of an app's settings. */
  "PUT /v1/apps/{app}/settings": {
    input: {
      app: string;
      body: {
        [k: string]: string;
      };
    };
    result: AppStatus;
  };
  /** Lists an app's tools. A stopped app has none. */
  "GET /v1/apps/{app}/tools": {
    input: {
      app: string;
    };
    result: ToolInfo[];
  };
  /** Opens a view that belongs to no session, and starts the service. */
  "POST /v1/apps/{app}/views": {
    input: {
      app: string;
      body: Viewer;
    };
    result: TabInfo;
  };
  /**
   * Streams what changes from now on, and the requests that wait. Each event is named after its data's `type`.
   * No change is replayed: after connecting, and after a `reset`, fetch what you show.
   */
  "GET /v1/events": {
    input: {
      /** The kinds of duty that this stream serves, joined by commas: all by default, and none where it is empty. */
      duties?: string;
      /**
       * The ids of the requests that an earlier stream has brought, joined by commas. Those that have ended since
       * get their `request.ended` at once.
       */
      held?: string;
    };
    result: {
      event: string;
      data: string;
    };
  };
  /** Gives the limits that concern a host application. */
  "GET /v1/limits": {
    input: Record<string, never>;
    result: LimitsInfo;
  };
  /** Gives the host's figures for Prometheus. `/metrics` is the same. */
  "GET /v1/metrics": {
    input: Record<string, never>;
    result: string;
  };
  /** Gives what the host application has said of itself. */
  "GET /v1/profile": {
    input: Record<string, never>;
    result: Profile;
  };
  /** Replaces that, until the host stops. */
  "PUT /v1/profile": {
    input: {
      body: Profile;
    };
    result: undefined;
  };
  /** Answers a request of `/v1/events`. Only the first reply is accepted: a later one gets `no_such_request`. */
  "POST /v1/requests/{request}": {
    input: {
      request: string;
      body: DutyReply;
    };
    result: undefined;
  };
  /** Calls one of the app's own tools in a run, and reports that. */
  "POST /v1/runs/{run}/calls": {
    input: {
      run: string;
      body: ToolCall;
    };
    result: ToolOutput;
  };
  /** Passes on a run's `text.delta`, or the `tool.started` or `tool.finished` of one of your own tools. */
  "POST /v1/runs/{run}/events": {
    input: {
      run: string;
      body: RunReport;
    };
    result: undefined;
  };
  /** Asks whether the agent may make a call. It waits while someone can answer. */
  "POST /v1/runs/{run}/permissions": {
    input: {
      run: string;
      body: ToolCall;
    };
    result: Permission;
  };
  /** Puts the agent's question to whoever listens. It waits while someone can answer. */
  "POST /v1/runs/{run}/questions": {
    input: {
      run: string;
      body: Question;
    };
    result: RunAnswer;
  };
  /** Lists the sessions. */
  "GET /v1/sessions": {
    input: Record<string, never>;
    result: SessionInfo[];
  };
  /** Gives a session, with its open apps and its active turn. */
  "GET /v1/sessions/{session}": {
    input: {
      session: string;
    };
    result: SessionInfo;
  };
  /** Registers or updates a session. Its user never changes, and a deleted id never returns (`session_conflict`). */
  "PUT /v1/sessions/{session}": {
    input: {
      session: string;
      body: SessionOptions;
    };
    result: SessionInfo;
  };
  /** Deletes a session, and withdraws its waiting wakes. No service stops. */
  "DELETE /v1/sessions/{session}": {
    input: {
      session: string;
    };
    result: undefined;
  };
  /** Replaces a session's explicitly activated tools. */
  "PUT /v1/sessions/{session}/activations": {
    input: {
      session: string;
      body: Activations;
    };
    result: SessionInfo;
  };
  /** Calls a tool. The call counts toward the session's active turn, if there is one. */
  "POST /v1/sessions/{session}/calls": {
    input: {
      session: string;
      body: ToolCall;
    };
    result: ToolOutput;
  };
  /** Tells the apps that observe a chat what has happened in it. */
  "POST /v1/sessions/{session}/events": {
    input: {
      session: string;
      body: ChatEvent;
    };
    result: undefined;
  };
  /** Gives the session's MCP endpoint. */
  "PUT /v1/sessions/{session}/mcp": {
    input: {
      session: string;
      body?: McpOptions | null;
    };
    result: McpEndpoint;
  };
  /** Redacts a call's sealed arguments, without making the call. */
  "POST /v1/sessions/{session}/redactions": {
    input: {
      session: string;
      body: ToolCall;
    };
    result: Redaction;
  };
  /** Lists a session's tabs. */
  "GET /v1/sessions/{session}/tabs": {
    input: {
      session: string;
    };
    result: TabInfo[];
  };
  /** Opens an app's tab, or gives the one that is open. It starts the service, if a slot is free (`service_limit`). */
  "PUT /v1/sessions/{session}/tabs/{app}": {
    input: {
      session: string;
      app: string;
    };
    result: TabInfo;
  };
  /** Closes an app in all sessions of this user. While it runs, the person must confirm (`needs_confirmation`). */
  "DELETE /v1/sessions/{session}/tabs/{app}": {
    input: {
      session: string;
      app: string;
      /** Says that the person has confirmed. */
      confirm?: boolean;
    };
    result: undefined;
  };
  /** Gives a tab's logical window. */
  "GET /v1/sessions/{session}/tabs/{app}/window": {
    input: {
      session: string;
      app: string;
    };
    result: WindowInfo;
  };
  /**
   * Moves a page to a window, or back inline, as closing its window asks. It waits for the person's confirmation
   * where one is needed, and fails with `user_cancelled` if they decline.
   */
  "PUT /v1/sessions/{session}/tabs/{app}/window": {
    input: {
      session: string;
      app: string;
      body: ModeChange;
    };
    result: WindowInfo;
  };
  /** Lists every tool that a session may call now. A turn's own list is only its first offer. */
  "GET /v1/sessions/{session}/tools": {
    input: {
      session: string;
    };
    result: ToolInfo[];
  };
  /** Starts the turn of a person's message, unless one is active (`session_busy`). */
  "POST /v1/sessions/{session}/turns": {
    input: {
      session: string;
      body?: Message | null;
    };
    result: TurnInfo;
  };
  /** Starts the turn of the next wake. Each is handed over once. */
  "POST /v1/turns/next": {
    input: {
      /** Seconds to wait for a wake: none by default, and a day at most. */
      wait?: number;
      /** Takes only this session's wakes. */
      session?: string;
    };
    result: TurnInfo | undefined;
  };
  /** Gives an active turn. */
  "GET /v1/turns/{turn}": {
    input: {
      turn: string;
    };
    result: TurnInfo;
  };
  /** Finishes a turn, so that the session's next one can start. */
  "DELETE /v1/turns/{turn}": {
    input: {
      turn: string;
    };
    result: undefined;
  };
  /** Gives the account that a user is signed in to. */
  "GET /v1/users/{user}/account": {
    input: {
      user: string;
    };
    result: Account;
  };
  /**
   * Signs a user in. The same account again changes nothing. Another stops their official apps, and ends their
   * local apps' connectors until those restart.
   */
  "PUT /v1/users/{user}/account": {
    input: {
      user: string;
      body: SignIn;
    };
    result: undefined;
  };
  /** Signs a user out, which revokes apps' references to their connectors. */
  "DELETE /v1/users/{user}/account": {
    input: {
      user: string;
    };
    result: undefined;
  };
}
/** A user's sign-in. */
export interface Account {
  /** Null while signed out. */
  account: string | null;
}
/** What an action has made. */
export interface ActionResult {
  runId: Id | null;
}
/** The tools that every turn of a session is offered. */
export interface Activations {
  /** Names as a model sees them: `app__tool`. */
  tools: string[];
}
/** A private session as it is now. */
export interface AgentSessionInfo {
  /** Its agent; none is the host application's default. */
  agent: string | null;
  /** The app that has created it. */
  app: Id;
  /** Its id. */
  id: Id;
  /** Its model. */
  model: string | null;
  /** Its runs that have not finished, the active one first. */
  runs: Id[];
  /** Whom it was created for. */
  userId: Id;
  /** The approvals and questions that wait. */
  waiting: RunEvent[];
}
/** What an app's private agent sessions may use. */
export interface AgentsGrant {
  /** Tools of the host application, beyond the app's own. */
  tools?: string[];
}
/** An app as it is now. The counts start from zero with the host. */
export interface AppStatus {
  /** What its manifest asks for. */
  asks: Grants;
  /** Calls of its exports. */
  calls: number;
  /** The BLAKE3 digest of its content, the same for a folder and its package. */
  digest: string;
  /** The bytes that count toward the limit `disk`. Its dataDir's count once it has started. */
  disk: number;
  /** Lines of its monitors that no session could take. */
  droppedLines: number;
  /** Those that were rolled back. */
  failedCalls: number;
  /** Why its service has failed. */
  failure: string | null;
  /** The entries of its dataDir. */
  files: number;
  /** What the host application has granted. */
  grants: Grants;
  /** Whether it has a page. */
  hasView: boolean;
  /** The id in its manifest. */
  id: Id;
  /** The bytes of its instances' memories and tables. */
  memory: number;
  /** How each monitor is doing. */
  monitors: MonitorStatus[];
  /** The name in its manifest. */
  name: string;
  /** Whether it is one of the host application's own. */
  official: boolean;
  /** Who it comes from, or empty. */
  publisher: string;
  /** The settings that have a value. A secret's is left out. */
  settings: {
    [k: string]: string | null;
  };
  /** Whether its service runs. */
  state: AppState;
  /** Those that trapped. */
  traps: number;
  /** The version in its manifest. */
  version: string;
  /** Its wakes, by outcome. */
  wakes: WakeCounts;
}
/** A message of a chat, as its transcript shows it: with a tool call's `shownArguments`, never its arguments. */
export interface ChatMessage {
  /** Names it, for reading further back. */
  id: string;
  /** Such as `user` or `assistant`. */
  role: string;
  /** Milliseconds since the Unix epoch. */
  sentAt: number;
  /** Such as `person`, `agent` or `plugin`. */
  source: string;
  /** What it says. */
  text: string;
}
/** A chat, in a list of them. */
export interface ChatSummary {
  /** A registered session of the user. Any other is left out. */
  sessionId: string;
  /** Its title. */
  title: string;
  /** When it last changed, in milliseconds since the Unix epoch. */
  updatedAt: number;
}
/** A tool of a service that an account has connected. */
export interface ConnectorTool {
  /** The service's name. */
  connector: string;
  /** What it does. */
  description: string;
  /** The JSON Schema of its input. */
  inputSchema: unknown;
  /** The tool's. */
  name: string;
}
/** A manifest's `[asks]`, or the host application's grants. An app gets what is in both. */
export interface Grants {
  agents?: AgentsGrant | null | boolean;
  /** The tools of the services that a user's account has connected. */
  connectors?: boolean;
  /** The origins that `wasi:http` may reach. */
  http?: string[];
  /** Reading the chats of the app's users. */
  transcripts?: boolean;
}
/** What to install. A field that is left out keeps what the app has, or takes the config file's. */
export interface Install {
  grants?: Grants | null;
  /** Whether it comes from the host application's own catalogue. */
  official?: boolean | null;
  /** A folder or a `.wakeapp` file on the server's machine. */
  path: string;
  /** Who made the app. No other publisher's app can take over its id and data. */
  publisher?: string | null;
  /** Values of the settings that the manifest declares. */
  settings?: {
    [k: string]: string;
  } | null;
}
/** The limits that a host application shows, or keeps to. */
export interface LimitsInfo {
  /** The most bytes in a request, or in a tool's arguments. */
  body: number;
  /** Services that can run at once. */
  slots: number;
}
/** One entry of an app's log. Its text is the app's: show it as text. */
export interface LogLine {
  /** Milliseconds since the Unix epoch. */
  at: number;
  /** How much it matters. */
  level: Level;
  /** Its number, from 1. */
  seq: number;
  /** What it says. */
  text: string;
}
export interface McpEndpoint {
  /** For Streamable HTTP. It is the endpoint's only credential. */
  url: string;
}
export interface McpOptions {
  wakes?: WakeRoute;
}
/** An image, a sound or a document. */
export interface Media {
  /** Its content; in JSON, as base64. */
  data: string;
  /** Such as `image/png`. It is the app's own text. */
  mediaType: string;
}
/** What a person's message brings to its turn. Its text stays with the host application. */
export interface Message {
  /** The open tabs whose context chips it carries; by default, all. */
  chips?: string[] | null;
  /** The apps that it references as `@app`. Their services start before the turn does. */
  references?: string[];
}
/** Where a page is to be shown. */
export interface ModeChange {
  mode: Mode;
}
/** How one of an app's monitors is doing. */
export interface MonitorStatus {
  /** How many sessions it is armed for. */
  armed: number;
  /** How many polls in a row have failed. */
  failures: number;
  /** Why the last of them did. */
  lastError: string | null;
  /** Its name in the manifest. */
  name: string;
}
/** Whether the agent may use a tool, this once. */
export interface Permission {
  /** Whether it may. */
  allowed: boolean;
  /** If not, what to tell the model. */
  message: string | null;
}
/** Why a request was refused, or failed. */
export interface Problem {
  /** For `service_limit`: the apps that hold the slots. */
  apps?: string[];
  code: Code;
  /** What happened, where, and what to do. */
  detail: string;
  /** For `needs_confirmation`: the user's sessions that have the app open. */
  sessions?: string[];
  /** The HTTP status. */
  status: number;
  /** The name of the HTTP status. */
  title: string;
  /** For `session_busy`: the active turn. */
  turn?: string;
}
/** What kind of host application this is. It lasts until the host shuts down. */
export interface Profile {
  /** The agent of a private session that names none. */
  defaultAgent?: string | null;
  /** The model of a private session that names none, and has no chat's to take. */
  defaultModel?: string | null;
  /** Whether a session with a tab is offered the tool `inspect_page`, which asks the duty of that name. */
  inspectsPages?: boolean;
  /** Whether moving a page to a window, or back, loads it again, so that the person must confirm. True at first. */
  modeChangeReloadsPage?: boolean;
}
/** What an agent wants to know. */
export interface Question {
  question: string;
}
/** A tool call's arguments, fit for a transcript. */
export interface Redaction {
  /** Each sealed value is replaced by `"[sealed]"`. */
  shownArguments: unknown;
}
/** The answer to an agent's question. */
export interface RunAnswer {
  /** Whether someone has answered. */
  answered: boolean;
  /** The model to go on with, where the answer has switched it. */
  model: string | null;
  /** What to tell the model: the answer, or that nobody is there to give one. */
  text: string;
}
/** A session as it is now. */
export interface SessionInfo {
  /** The tools that the host application has activated for it. */
  activatedTools: string[];
  activeTurn: Id | null;
  /** The id that the host application gave it. */
  id: Id;
  /** Whether its draft is on this machine. */
  local: boolean;
  /** The apps that have a tab in it. */
  openApps: Id[];
  /** Its scope, or empty. */
  scope: Id;
  /** The chat's title. */
  title: string;
  /** Who owns it. */
  userId: Id;
  /** How many wakes wait for a turn. */
  waitingWakes: number;
  /** Whether it takes new turns. */
  writable: boolean;
}
/** What the host application says of a session. What it leaves out stays as it is. */
export interface SessionOptions {
  /** Whether its draft is on this machine. True at first. */
  local?: boolean | null;
  /** The chat's model, which a private session that its page creates takes. */
  model?: string | null;
  /** A label, such as the chat's project, for which apps may register other tools. */
  scope?: string | null;
  /** The chat's title. */
  title?: string | null;
  /** Who owns the session. This never changes. */
  userId: string;
  /** Whether it takes new turns. True at first. */
  writable?: boolean | null;
}
/** An account to sign in to. */
export interface SignIn {
  /** Any id that tells it from the user's other accounts. It is no credential: those stay with you. */
  account: string;
}
/** An app's page. */
export interface TabInfo {
  app: string;
  sessionId: Id | null;
  /** The page's address, and its only credential. It ends in a slash. */
  url: string;
  userId: string;
}
/** A tool call, as the model made it. */
export interface ToolCall {
  /** An object, or a string of JSON text. Left out, it is `{}`. */
  arguments?: unknown;
  /** The name that the model sees: `app__tool`. */
  name: string;
}
/** A tool as a model sees it. */
export interface ToolInfo {
  /** MCP's tool annotations, such as `readOnlyHint`. */
  annotations?: unknown;
  /** The app that it belongs to. */
  app: Id;
  /** What it does, for the model. */
  description: string;
  /** The portable schema of its arguments: one object, which every model provider accepts. */
  inputSchema: unknown;
  /** `<app id>__<tool>`. */
  name: string;
  /** The schema of its structured result. */
  outputSchema?: unknown;
  /** The arguments that the chat never shows. */
  sealed: string[];
}
/** What a tool call gives the model. */
export interface ToolOutput {
  /** Why the call has failed, where the host knows. */
  code?: Code;
  /** Whether the call failed. */
  isError: boolean;
  /** Images, sounds and documents. */
  media: Media[];
  /** The arguments as a transcript may show them, with sealed ones replaced by `"[sealed]"`. */
  shownArguments: unknown;
  /** The result as a JSON object. */
  structured?: unknown;
  /** Whether to end the turn, after the current batch of tool calls. */
  terminate: boolean;
  /** The result, or why there is none. */
  text: string;
}
/** One run of the agent in a session, and what the model needs for it. */
export interface TurnInfo {
  /** The tools that answer the wake. */
  answerTools: string[];
  app: Id | null;
  delivery: Id | null;
  /** The turn's own id. */
  id: Id;
  /** The wake's key. */
  key: string | null;
  /** The wake's trimmed message, for the transcript. */
  message: string | null;
  /** The framed message, for the model. */
  prompt: string | null;
  /** The session that it runs in. */
  sessionId: Id;
  /** What started it. */
  source: Source;
  /** The tools to offer the model, the most relevant first. */
  tools: ToolInfo[];
  /** Who owns that session. */
  userId: Id;
}
/** Whose view to open. */
export interface Viewer {
  userId: string;
}
/** An app's wakes, by outcome. */
export interface WakeCounts {
  /** Admitted to a session's queue, or joined to one that was. */
  delivered: number;
  /** Good, and not admitted. */
  failed: number;
  /** For no session that the app may wake. */
  missed: number;
  /** Against the contract. */
  refused: number;
}
/** A tab's logical window. */
export interface WindowInfo {
  /** The same for as long as the tab is open, in either mode. */
  id: Id;
  /** Where the page is shown. */
  mode: Mode;
  /** What the page has saved, to get back after it is loaded again. */
  state: string | null;
}

// What the workbench reads of the control API and the `/dev` routes.

export interface Grants {
  http: string[];
  agents?: { tools: string[] };
  transcripts: boolean;
  connectors: boolean;
}

export interface App {
  id: string;
  name: string;
  version: string;
  state: "stopped" | "running" | "failed";
  failure: string | null;
  hasView: boolean;
  official: boolean;
  asks: Grants;
  grants: Grants;
  memory: number;
  disk: number;
  calls: number;
  failedCalls: number;
  traps: number;
  wakes: { delivered: number; missed: number; refused: number; failed: number };
  droppedLines: number;
  monitors: { name: string; armed: number; failures: number; lastError: string | null }[];
}

export interface Chat {
  id: string;
  title: string;
  writable: boolean;
  local: boolean;
  openApps: string[];
  activeTurn: string | null;
  waitingWakes: number;
}

export interface Tab {
  app: string;
  url: string;
}

export interface Schema {
  type?: string | string[];
  enum?: unknown[];
  anyOf?: Schema[];
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Tool {
  name: string;
  description: string;
  inputSchema: Schema;
  sealed: string[];
}

export interface Turn {
  id: string;
  app: string | null;
  prompt: string | null;
  /** The answer tools come first. */
  tools: Tool[];
}

export interface LogLine {
  seq: number;
  at: number;
  level: string;
  text: string;
}

export type AgentKind = "script" | "manual" | "model" | "acp";

export interface DevStatus {
  agent: AgentKind;
  hasScript: boolean;
  /** The model or ACP agent that `--agent` names. */
  real?: { kind: AgentKind; name: string } | null;
  accounts: string[];
  /** The private runs that wait for a manual answer. */
  manualRuns: Turn[];
  builds: { folder: string; app: string | null; building: boolean; error: string | null }[];
}

export interface Output {
  text: string;
  structured: unknown;
  media: { mediaType: string; data: string }[];
  isError: boolean;
  code?: string | null;
  terminate: boolean;
}

export interface TurnRecord {
  type: "turn";
  id: string;
  agent: AgentKind;
  app: string | null;
  message: string | null;
  prompt: string;
}

export interface Choice {
  label: string;
  allows: boolean;
}

export interface PermissionRecord {
  type: "permission";
  id: number;
  name: string;
  arguments: unknown;
  choices: Choice[];
}

export type TranscriptRecord =
  | TurnRecord
  | PermissionRecord
  | { type: "decided"; id: number; choice: Choice | null }
  | { type: "text"; text: string }
  | { type: "call"; id: number; name: string; arguments: unknown }
  | { type: "result"; id: number; output: Output }
  | { type: "end"; outcome: "done" | "stopped" | "failed" | "interrupted"; cause: string | null };

export type Request = { id: string; app: string; sessionId: string } & (
  | { type: "confirm_append"; text: string }
  | { type: "confirm_mode"; mode: "inline" | "window"; impact: string }
  | { type: "inspect_page"; screenshot: boolean }
  | { type: "show_panel"; agentSessionId: string }
);

export type Waiting = { requestId: string } & (
  | { type: "permission.requested"; tool: string; arguments: unknown }
  | { type: "question.requested"; question: string }
);

export interface Panel {
  /** The id of its `show_panel`. */
  request: string;
  session: { id: string; app: string; model: string | null; runs: string[]; waiting: Waiting[] };
  transcript: { records: TranscriptRecord[]; next: number };
}

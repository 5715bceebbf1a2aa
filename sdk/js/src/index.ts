/// <reference path="./globals.d.ts" />
/// <reference path="./imports.d.ts" />

// The TypeScript SDK of wakehost, with which an app's backend is written.

export { app } from "./app.ts";
export type { Audience, CallContext, Context } from "./context.ts";
export { HostError, Refusal } from "./errors.ts";
export type { FileInfo } from "./files.ts";
export type { Chat, ConnectorTool, Message } from "./granted.ts";
export type { AgentEvent, ChatEvent, Ending, NoticeContext, Notices, RunOutcome } from "./notices.ts";
export type { RouteContext } from "./routes.ts";
export type { ToolOptions, ToolResult } from "./tools.ts";
export type { Outcome, Target, WakeRequest } from "./wake.ts";

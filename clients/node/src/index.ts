// Runs wakehost from a host application in Node or Electron.

export type * from "./api.js";
export type { ServeOptions } from "./child.js";
export type { Duties, DutyContext, RequestOf } from "./duties.js";
export { HostError, Refusal } from "./errors.js";
export { type Abortable, connect, type Host, type HostOptions, startHost, type TurnOptions } from "./host.js";
export type { Run } from "./run.js";
export type { Turn } from "./turn.js";
export type { Address, Input, Operation, Result } from "./wire.js";

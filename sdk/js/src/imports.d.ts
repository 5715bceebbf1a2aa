// What the SDK uses of the world's imports, as componentize-qjs binds them: `none` is null, a `u64` is a bigint,
// and an `err` is thrown as the `payload` of an error. A value of another type traps, and cannot be caught.

declare module "wakehost:host/wake@0.1.0" {
  const wake: {
    wake(request: {
      userId: string;
      sessionId: string | null;
      message: string;
      tools: string[];
      key: string | null;
    }):
      | { tag: "delivered"; val: { id: string; joined: boolean } }
      | { tag: "missed"; val?: undefined }
      | { tag: "refused" | "failed"; val: { code: string; detail: string } };
    withdraw(id: string): void;
  };
  export default wake;
}

declare module "wakehost:host/monitors@0.1.0" {
  type Target = { userId: string; sessionId: string; monitor: string };
  const monitors: {
    arm(target: Target): void;
    disarm(target: Target): void;
    armed(monitor: string): Target[];
  };
  export default monitors;
}

declare module "wakehost:host/store@0.1.0" {
  const store: {
    get(key: string): Uint8Array | null;
    set(key: string, value: Uint8Array): void;
    delete(key: string): void;
    scan(prefix: string, after: string | null, limit: number): { key: string; value: Uint8Array }[];
  };
  export default store;
}

declare module "wakehost:host/events@0.1.0" {
  export type To = { tag: "everyone" } | { tag: "user" | "session"; val: string };
  const events: { publish(to: To, name: string, data: string): void };
  export default events;
}

declare module "wakehost:host/log@0.1.0" {
  export type Level = "debug" | "info" | "warn" | "error";
  const log: { write(level: Level, message: string): void };
  export default log;
}

declare module "wakehost:host/settings@0.1.0" {
  const settings: { get(name: string): string | null };
  export default settings;
}

declare module "wakehost:host/agents@0.1.0" {
  const agents: {
    create(userId: string, agent: string | null, model: string | null): string;
    run(sessionId: string, prompt: string, model: string | null, listen: boolean): void;
    answer(sessionId: string, requestId: string, text: string, model: string | null): void;
    approve(sessionId: string, requestId: string, allow: boolean): void;
    sessions(userId: string): string[];
    listen(sessionId: string, on: boolean): void;
    cancel(sessionId: string): void;
    remove(sessionId: string): void;
  };
  export default agents;
}

declare module "wakehost:host/transcripts@0.1.0" {
  type Message = { id: string; role: string; text: string; source: string; sentAt: bigint };
  const transcripts: {
    chats(userId: string): { sessionId: string; title: string; updatedAt: bigint }[];
    read(userId: string, sessionId: string, before: string | null, limit: number): Message[];
    observe(userId: string, sessionId: string): void;
    unobserve(sessionId: string): void;
  };
  export default transcripts;
}

declare module "wakehost:host/connectors@0.1.0" {
  type Tool = {
    reference: string;
    connector: string;
    name: string;
    description: string;
    inputSchema: string;
  };
  const connectors: { tools(userId: string): Tool[]; call(reference: string, input: string): string };
  export default connectors;
}

declare module "wasi:io/poll@0.2.12" {
  export type Pollable = Disposable;
  const poll: { poll(pollables: Pollable[]): Iterable<number> };
  export default poll;
}

declare module "wasi:clocks/monotonic-clock@0.2.12" {
  import type { Pollable } from "wasi:io/poll@0.2.12";

  const clock: { now(): bigint; subscribeDuration(nanoseconds: bigint): Pollable };
  export default clock;
}

declare module "wasi:random/random@0.2.12" {
  const random: { getRandomBytes(length: bigint): Uint8Array };
  export default random;
}

declare module "wasi:filesystem/preopens@0.2.12" {
  type Flags = Record<string, boolean>;
  type Stat = {
    type: string;
    size: bigint;
    dataModificationTimestamp: { seconds: bigint; nanoseconds: number } | null;
  };
  export interface Descriptor extends Disposable {
    openAt(pathFlags: Flags, path: string, openFlags: Flags, flags: Flags): Descriptor;
    read(length: bigint, offset: bigint): [Uint8Array, boolean];
    write(bytes: Uint8Array, offset: bigint): bigint;
    stat(): Stat;
    statAt(pathFlags: Flags, path: string): Stat;
    readDirectory(): Disposable & { readDirectoryEntry(): { name: string } | null };
    createDirectoryAt(path: string): void;
    removeDirectoryAt(path: string): void;
    unlinkFileAt(path: string): void;
    renameAt(from: string, base: Descriptor, to: string): void;
  }
  const preopens: { getDirectories(): [Descriptor, string][] };
  export default preopens;
}

declare module "wasi:http/types@0.2.12" {
  import type { Pollable } from "wasi:io/poll@0.2.12";

  type Stream = Disposable & { subscribe(): Pollable };
  type Fields = Disposable & { entries(): [string, Uint8Array][] };
  type IncomingResponse = Disposable & {
    status(): number;
    headers(): Fields;
    consume(): Disposable & { stream(): Stream & { read(length: bigint): Uint8Array } };
  };
  export type Method = { tag: string; val?: string };
  export type OutgoingBody = Disposable & {
    write(): Stream & { checkWrite(): bigint; write(bytes: Uint8Array): void };
  };
  export type OutgoingRequest = Disposable & {
    setMethod(method: Method): void;
    setScheme(scheme: { tag: "HTTP" | "HTTPS" }): void;
    setAuthority(authority: string): void;
    setPathWithQuery(path: string): void;
    body(): OutgoingBody;
  };
  export type FutureResponse = Stream & {
    /** Only once it is ready, and only once. */
    get(): {
      val: { tag: "ok"; val: IncomingResponse } | { tag: "err"; val: { tag: string; val?: unknown } };
    };
  };
  const types: {
    Fields: { fromList(entries: [string, Uint8Array][]): Fields };
    OutgoingRequest: new (headers: Fields) => OutgoingRequest;
    OutgoingBody: { finish(body: OutgoingBody, trailers: null): void };
  };
  export default types;
}

declare module "wasi:http/outgoing-handler@0.2.12" {
  import type { FutureResponse, OutgoingRequest } from "wasi:http/types@0.2.12";

  const handler: { handle(request: OutgoingRequest, options: null): FutureResponse };
  export default handler;
}

// The host, as its host application drives it.

import { setMaxListeners } from "node:events";
import type {
  AppStatus,
  Change,
  Install,
  Message,
  Profile,
  SessionInfo,
  SessionOptions,
  TabInfo,
} from "./api.js";
import { type Child, type ServeOptions, serve } from "./child.js";
import { Desk } from "./desk.js";
import type { Duties } from "./duties.js";
import { hasCode, isUnanswered, type OnError } from "./errors.js";
import { type Turn, turnOf } from "./turn.js";
import { type Address, type Input, type Operation, pause, type Result, Wire } from "./wire.js";

/** What the host application does, and says of itself. */
export interface HostOptions {
  duties?: Duties;
  /** `inspectsPages` defaults to whether `duties` has `inspectPage`. */
  profile?: Profile;
  /** Told of the errors of duties, which otherwise go to stderr. */
  onError?: OnError;
}

/** Ends a wait. */
export interface Abortable {
  signal?: AbortSignal | undefined;
}

/** Which wakes to take, and until when. */
export interface TurnOptions extends Abortable {
  /** Takes only this session's. */
  session?: string | undefined;
}

type Arguments<O extends Operation> =
  Record<string, never> extends Input<O>
    ? [input?: Input<O>, options?: Abortable]
    : [input: Input<O>, options?: Abortable];

const WAIT_SECONDS = 3600;

/** Starts `wakehost serve` as a child, which exits when this process does, however that ends. */
export async function startHost(options: ServeOptions & HostOptions): Promise<Host> {
  const child = await serve(options);
  return Host.join(child.address, options, child);
}

/** Connects to a host that runs already. Closing the result leaves it running. */
export function connect({ url, token, ...options }: Address & HostOptions): Promise<Host> {
  return Host.join({ url, token }, options);
}

/** A running host, from {@link startHost} or {@link connect}. */
export class Host {
  /** Where it listens. The token can install any path on this machine: keep it from pages and models. */
  readonly address: Address;
  /** The child's process id. */
  readonly pid: number | undefined;
  /** Resolves once it is closed, with the error if it has died or refuses our token. It never rejects. */
  readonly closed: Promise<Error | undefined>;
  readonly #wire: Wire;
  readonly #child: Child | undefined;
  readonly #closing = new AbortController();
  #failure: Error | undefined;

  private constructor(address: Address, child: Child | undefined) {
    this.address = address;
    this.pid = child?.pid;
    this.#wire = new Wire(address);
    this.#child = child;
    setMaxListeners(0, this.#closing.signal);
    child?.exited.then((error) => this.#end(error));
    this.closed = new Promise((resolve) => this.#closing.signal.addEventListener("abort", resolve))
      .then(() => child?.exited)
      .then((error) => this.#failure ?? error);
  }

  /** @internal */
  static async join(address: Address, options: HostOptions, child?: Child): Promise<Host> {
    const { duties = {}, profile, onError = console.error } = options;
    const host = new Host(address, child);
    try {
      // This also finds a wrong address or token, which the stream would only try again.
      const present = await host.request("GET /v1/profile");
      if (profile || duties.inspectPage) {
        const body = { ...present, inspectsPages: Boolean(duties.inspectPage), ...profile };
        await host.request("PUT /v1/profile", { body });
      }
      await new Promise<void>((resolve, reject) => {
        const desk = new Desk(host, host.#wire, duties, onError);
        desk.serve(host.#closing.signal, resolve).catch((error) => host.#end(error));
        host.closed.then(reject);
      });
      return host;
    } catch (error) {
      await host.close();
      throw error;
    }
  }

  /**
   * Makes any request of the control API, and waits for its answer however long that takes.
   *
   *     await host.request("PUT /v1/users/{user}/account", { user: "ann", body: { account: "work" } });
   */
  request<O extends Operation>(operation: O, ...[input, options]: Arguments<O>): Promise<Result<O>> {
    return this.#wire.request(operation, input ?? ({} as Input<O>), { signal: options?.signal });
  }

  /** Installs a copy of a folder or a `.wakeapp` file, or upgrades that app. Nothing is started. */
  install(path: string, options: Omit<Install, "path"> = {}): Promise<AppStatus> {
    return this.request("POST /v1/apps", { body: { ...options, path } });
  }

  /** Registers a chat as a session, or updates it. */
  session(session: string, body: SessionOptions): Promise<SessionInfo> {
    return this.request("PUT /v1/sessions/{session}", { session, body });
  }

  /** Opens an app's tab in a session, or gives the one that is open. */
  open(session: string, app: string): Promise<TabInfo> {
    return this.request("PUT /v1/sessions/{session}/tabs/{app}", { session, app });
  }

  /** Starts the turn of a person's message. You finish it. */
  async beginTurn(session: string, body: Message = {}): Promise<Turn> {
    return turnOf(this.#wire, await this.request("POST /v1/sessions/{session}/turns", { session, body }));
  }

  /** Waits for the next wake, and starts its turn, which you finish. There is none after `signal` or `close`. */
  async nextTurn({ session, signal }: TurnOptions = {}): Promise<Turn | undefined> {
    using until = this.#until(signal);
    while (!until.signal.aborted) {
      try {
        const ending = { signal: until.signal, linger: true };
        const info = await this.#wire.request("POST /v1/turns/next", { wait: WAIT_SECONDS, session }, ending);
        if (info) return turnOf(this.#wire, info);
      } catch (error) {
        const passes =
          isUnanswered(error) || hasCode(error, "storage_failed") || hasCode(error, "unavailable");
        if (!until.signal.aborted && !passes) throw error;
      }
      await pause(until.signal);
    }
    if (this.#failure) throw this.#failure;
  }

  /** The turns of wakes, one at a time. Each is finished when the loop's body ends, however it does. */
  async *turns(options: TurnOptions = {}): AsyncGenerator<Turn, void> {
    for (let turn = await this.nextTurn(options); turn; turn = await this.nextTurn(options)) {
      try {
        yield turn;
      } finally {
        await this.#finish(turn);
      }
    }
  }

  /** What changes in the host. A `reset` comes first, and whenever some were missed: fetch what you show. */
  async *changes({ signal }: Abortable = {}): AsyncGenerator<Change, void> {
    using until = this.#until(signal);
    yield* this.#wire.events(() => ({ duties: "" }), until.signal) as AsyncGenerator<Change, void>;
    if (this.#failure) throw this.#failure;
  }

  /** Ends its iterators and duties, stops the child, and waits for that to exit. */
  async close(): Promise<void> {
    this.#end();
    await this.closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #end(failure?: Error): void {
    if (this.#closing.signal.aborted) return;
    this.#failure = failure;
    this.#closing.abort();
    this.#child?.stop();
  }

  /** A turn left active would block its session, so this outlasts a broken connection. */
  async #finish(turn: Turn): Promise<void> {
    const { signal } = this.#closing;
    do {
      try {
        return await turn.finish();
      } catch (error) {
        if (!signal.aborted && !isUnanswered(error)) throw error;
      }
      await pause(signal);
    } while (!signal.aborted);
  }

  /** A signal for `signal` or closing, whichever is first. `AbortSignal.any` would keep each one made. */
  #until(signal: AbortSignal | undefined): { signal: AbortSignal } & Disposable {
    const either = new AbortController();
    for (const source of [this.#closing.signal, signal]) {
      if (source?.aborted) either.abort();
      source?.addEventListener("abort", () => either.abort(), { signal: either.signal });
    }
    return { signal: either.signal, [Symbol.dispose]: () => either.abort() };
  }
}

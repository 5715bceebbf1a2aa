// What a handler is given: the host, and who called.

import hostEvents, { type To } from "wakehost:host/events@0.1.0";
import hostSettings from "wakehost:host/settings@0.1.0";
import { json, stage, text } from "./boundary.ts";
import { files } from "./files.ts";
import { agents, connectors, transcripts } from "./granted.ts";
import { console } from "./runtime/console.ts";
import { store } from "./store.ts";
import { monitors, wake, withdraw } from "./wake.ts";

/** Whose pages hear an event. */
export type Audience = "everyone" | { userId: string } | { sessionId: string };

function audience(to: Audience): To {
  if (to === "everyone") return { tag: "everyone" };
  // An id that turns out to be undefined must not widen the audience.
  if ("sessionId" in to) return { tag: "session", val: text(to.sessionId, "sessionId") };
  return { tag: "user", val: text(to.userId, "userId") };
}

const events = {
  /** Pushes `data`, as JSON, to the app's open pages once the call has committed. */
  publish(name: string, data: unknown = null, to: Audience = "everyone"): void {
    stage(() => hostEvents.publish(audience(to), text(name, "name"), json(data, "data")));
  },
};

const settings = {
  /** The value that the host application has given a setting of the manifest. */
  get: (name: string): string | undefined => hostSettings.get(text(name, "name")) ?? undefined,
};

const host = { wake, withdraw, monitors, agents, transcripts, connectors };

/** What every handler can reach. */
export class Context {
  get host() {
    return host;
  }
  get store() {
    return store;
  }
  get files() {
    return files;
  }
  get events() {
    return events;
  }
  get settings() {
    return settings;
  }
  /** The app's log, which `console` writes to as well. */
  get log(): Pick<typeof console, "debug" | "info" | "warn" | "error"> {
    return console;
  }
}

/** The WIT's `caller`. */
export interface Caller {
  userId: string;
  sessionId: string | null;
  scope: string;
  delivery: string | null;
}

/** The context of a tool or a route. */
export class CallContext extends Context {
  declare readonly userId: string;
  /** The caller's chat. A page has none if its view belongs to no chat, or its chat was deleted. */
  declare readonly sessionId: string | undefined;
  /** That chat's scope, or empty. */
  declare readonly scope: string;
  /** In a tool call during a turn that this app's wake started, that delivery's id. */
  declare readonly delivery: string | undefined;

  constructor(caller: Caller) {
    super();
    this.userId = caller.userId;
    this.sessionId = caller.sessionId ?? undefined;
    this.scope = caller.scope;
    this.delivery = caller.delivery ?? undefined;
  }
}

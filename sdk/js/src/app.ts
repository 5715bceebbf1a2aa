// Where an app declares its handlers.

import type { Context } from "./context.ts";
import { listeners, type NoticeHandler, type Notices } from "./notices.ts";
import { addRoute, type RouteHandler } from "./routes.ts";
import { addTool, type ToolHandler, type ToolOptions } from "./tools.ts";

type Lines = readonly string[] | undefined;
type Poll = (ctx: Context) => Lines | Promise<Lines>;
type Loader = (ctx: Context, scope: string) => unknown;

export const polls = new Map<string, Poll>();
export const loaders: Loader[] = [];

function route(method: string) {
  return <Path extends string>(path: Path, handler: RouteHandler<Path>): void =>
    addRoute(method, path, handler as RouteHandler);
}

/** The app's backend. Each handler runs as one transaction, and may be `async`. */
export const app = {
  /** Answers the page's `GET api/…`. In a path, `:name` matches one part, and `*name` the rest. */
  get: route("GET"),
  post: route("POST"),
  put: route("PUT"),
  patch: route("PATCH"),
  delete: route("DELETE"),

  /** Answers a request with any other method. */
  route<Path extends string>(method: string, path: Path, handler: RouteHandler<Path>): void {
    route(method.toUpperCase())(path, handler);
  },

  /** Offers the agent a tool. */
  tool<Input = Record<string, never>, Output = Record<string, unknown>>(
    name: string,
    options: ToolOptions<Input, Output>,
    handler: ToolHandler<NoInfer<Input>, NoInfer<Output>>,
  ): void {
    addTool(name, options as ToolOptions<unknown, unknown>, handler as ToolHandler<unknown, unknown>);
  },

  /**
   * Polls a monitor of the manifest. Each line that it gives wakes the chats that the monitor is armed for.
   * It runs on an instance of its own, which shares the store and the files, but no variables.
   */
  monitor(name: string, poll: Poll): void {
    polls.set(name, poll);
  },

  /** Hears notices of one kind, or with `agent.*` or `chat.*` all of that family. */
  on<Kind extends keyof Notices>(kind: Kind, handler: NoticeHandler<Notices[Kind]>): void {
    listeners.push({ kind, handler });
  },

  /**
   * Runs first on every instance with the empty scope, and again for each scope whose chats come to use the app.
   * A tool that it declares is registered for that scope.
   */
  onLoad(loader: Loader): void {
    loaders.push(loader);
  },
};

// The routes that an app's page calls.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import { effects, json } from "./boundary.ts";
import { CallContext, type Caller } from "./context.ts";
import { Refusal } from "./errors.ts";
import { wait } from "./runtime/loop.ts";
import { contentOf, Headers, Response } from "./runtime/response.ts";
import { decode, encode } from "./runtime/text.ts";
import { parse } from "./schema.ts";

/** The WIT's `request` and `response`. */
export interface RawRequest {
  method: string;
  path: string;
  query: string;
  headers: [string, string][];
  body: Uint8Array;
}
export interface RawResponse {
  status: number;
  headers: [string, string][];
  body: Uint8Array;
}

type ParamsOf<Path extends string> = Path extends `${infer Head}/${infer Rest}`
  ? ParamsOf<Head> | ParamsOf<Rest>
  : Path extends `${":" | "*"}${infer Name}`
    ? Name
    : never;

/** The context of a route, with its request. */
export class RouteContext<Path extends string = string> extends CallContext {
  /** The request as it came: `path` and `query` are not decoded, and `body` is bytes. */
  declare readonly request: RawRequest;
  /** The decoded parts of the path that `:name` and `*name` matched. */
  declare readonly params: Record<ParamsOf<Path>, string>;

  constructor(caller: Caller, request: RawRequest, params: Record<string, string>) {
    super(caller);
    this.request = request;
    this.params = params;
  }

  get query(): URLSearchParams {
    return new URLSearchParams(this.request.query);
  }

  get headers(): Headers {
    return new Headers(this.request.headers);
  }

  /** The body as text. */
  text(): string {
    return decode(this.request.body);
  }

  /** The body as JSON. Refuses, with 400 `bad_request`, one that is not JSON or does not fit the schema. */
  json<T = unknown>(schema?: StandardSchemaV1<unknown, T>): T {
    let value: T;
    try {
      value = JSON.parse(this.text());
    } catch {
      throw new Refusal("The request's body is not JSON.", { code: "bad_request" });
    }
    return schema ? parse(schema, value, "bad_request") : value;
  }
}

/** Gives a `Response`, or a value to send as JSON, or nothing for 204. It may be `async`. */
export type RouteHandler<Path extends string = string> = (ctx: RouteContext<Path>) => unknown;

type Route = { method: string; handler: RouteHandler };

/** By method and path. */
const plain = new Map<string, RouteHandler>();
const patterns: (Route & { pattern: RegExp })[] = [];

export function addRoute(method: string, path: string, handler: RouteHandler): void {
  if (!path.startsWith("/")) throw new TypeError(`A route's path starts with a slash: "/${path}"`);
  const parts = path.split("/").map((part) => {
    if (part[0] === ":") return `(?<${part.slice(1)}>[^/]+)`;
    if (part[0] === "*") return `(?<${part.slice(1)}>.*)`;
    return RegExp.escape(encodeURI(part));
  });
  if (/\/[:*]/.test(path)) patterns.push({ method, pattern: new RegExp(`^${parts.join("/")}$`), handler });
  else if (plain.has(`${method} ${encodeURI(path)}`))
    throw new TypeError(`${method} ${path} has a handler already`);
  else plain.set(`${method} ${encodeURI(path)}`, handler);
}

function decoded(groups: Record<string, string>): Record<string, string> {
  try {
    return Object.fromEntries(Object.entries(groups).map(([name, part]) => [name, decodeURIComponent(part)]));
  } catch {
    throw new Refusal("The path is not percent-encoded UTF-8.", { code: "bad_request" });
  }
}

function dispatch(caller: Caller, request: RawRequest): unknown {
  const handler = plain.get(`${request.method} ${request.path}`);
  if (handler) return handler(new RouteContext(caller, request, {}));
  for (const { method, pattern, handler } of patterns) {
    const groups = method === request.method && pattern.exec(request.path)?.groups;
    if (groups) return handler(new RouteContext(caller, request, decoded(groups)));
  }
  throw new Refusal(`There is no route ${request.method} ${request.path}.`, {
    code: "not_found",
    status: 404,
  });
}

const JSON_HEADERS: [string, string][] = [["content-type", "application/json"]];

function respond(answer: unknown): RawResponse {
  if (answer === undefined) return { status: 204, headers: [], body: new Uint8Array() };
  if (answer instanceof Response)
    return { status: answer.status, headers: [...answer.headers], body: contentOf(answer) };
  return { status: 200, headers: JSON_HEADERS, body: encode(json(answer, "A route's answer")) };
}

export function runRoute(caller: Caller, request: RawRequest): RawResponse {
  try {
    return respond(wait(dispatch(caller, request)));
  } catch (error) {
    // Any response commits, so a refusal that follows a write has to fail the call.
    if (!(error instanceof Refusal) || effects.staged) throw error;
    return respond(Response.json({ code: error.code, detail: error.message }, { status: error.status }));
  }
}

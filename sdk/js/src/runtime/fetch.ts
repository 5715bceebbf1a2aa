// `fetch`, on wasi:http. The host checks each request, a redirected one too, against the app's grant.

import outgoing from "wasi:http/outgoing-handler@0.2.12";
import http, { type Method, type OutgoingBody } from "wasi:http/types@0.2.12";
import type { Pollable } from "wasi:io/poll@0.2.12";
import type { AbortSignal } from "./abort.ts";
import { requests, waits } from "./loop.ts";
import { type BodyInit, bodyOf, Headers, type HeadersInit, Response } from "./response.ts";
import { refuseAtTopLevel, running } from "./snapshot.ts";
import { fromLatin1, toLatin1 } from "./text.ts";

export interface RequestInit {
  method?: string;
  headers?: HeadersInit;
  body?: BodyInit;
  redirect?: "follow" | "manual" | "error";
  signal?: AbortSignal | null;
}

const METHODS = ["get", "head", "post", "put", "delete", "connect", "options", "trace", "patch"];
const REDIRECTS = [301, 302, 303, 307, 308];
const MOST_REDIRECTS = 20;

type Failure = { tag: string; val?: unknown };

/** What the host's function threw, if the error is that. Those that set a request's parts give no cause. */
function payloadOf(error: unknown): Failure | undefined {
  if (typeof error !== "object" || !error || !("payload" in error)) return undefined;
  return (error.payload as Failure | undefined) ?? { tag: "its method or URL is malformed" };
}

/** One request and its response. */
class Exchange {
  /** Freed last to first, so that no resource goes before its children. */
  readonly resources = new DisposableStack();
  readonly signal: AbortSignal | null | undefined;

  constructor(signal: AbortSignal | null | undefined) {
    this.signal = signal;
  }

  async run(url: URL, method: string, headers: Headers, body: Uint8Array): Promise<Response> {
    const { resources } = this;
    const sent = new Headers(headers);
    for (const value of sent.values()) {
      if (/[\u0100-\uffff]/.test(value)) throw { payload: { tag: "invalid-syntax" } };
    }
    sent.delete("content-length");
    if (body.length || ["post", "put", "patch"].includes(method))
      sent.set("content-length", `${body.length}`);
    const fields = http.Fields.fromList(Array.from(sent, ([name, value]) => [name, fromLatin1(value)]));
    const request = resources.use(new http.OutgoingRequest(fields));
    const verb: Method = METHODS.includes(method)
      ? { tag: method }
      : { tag: "other", val: method.toUpperCase() };
    request.setMethod(verb);
    request.setScheme({ tag: url.protocol === "https:" ? "HTTPS" : "HTTP" });
    request.setAuthority(url.host);
    request.setPathWithQuery(url.pathname + url.search);
    const upload = resources.use(request.body());
    const future = resources.use(outgoing.handle(request, null));
    await this.send(upload, body);

    await this.ready(resources.use(future.subscribe()));
    const outcome = future.get().val;
    if (outcome.tag === "err") throw { payload: outcome.val };
    const response = resources.use(outcome.val);
    const received = resources.use(response.headers()).entries();
    const stream = resources.use(resources.use(response.consume()).stream());
    const readable = resources.use(stream.subscribe());
    const chunks: Uint8Array[] = [];
    try {
      for (;;) {
        await this.ready(readable);
        chunks.push(stream.read(1n << 20n));
      }
    } catch (error) {
      if (payloadOf(error)?.tag !== "closed") throw error;
    }
    return new Response(joined(chunks), {
      status: response.status(),
      headers: received.map(([name, value]) => [name, toLatin1(value)]),
    });
  }

  async send(upload: OutgoingBody, body: Uint8Array): Promise<void> {
    const stream = this.resources.use(upload.write());
    const writable = this.resources.use(stream.subscribe());
    try {
      for (let at = 0; at < body.length; ) {
        await this.ready(writable);
        const chunk = body.subarray(at, at + Number(stream.checkWrite()));
        stream.write(chunk);
        at += chunk.length;
      }
      writable[Symbol.dispose]();
      stream[Symbol.dispose]();
      http.OutgoingBody.finish(upload, null);
    } catch (error) {
      // The other side has stopped reading, and the response, or its error, says why.
      if (!payloadOf(error)) throw error;
    }
  }

  ready(pollable: Pollable): Promise<void> {
    const { signal } = this;
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const settle = () => {
        waits.delete(pollable);
        signal?.removeEventListener("abort", settle);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      waits.set(pollable, settle);
      signal?.addEventListener("abort", settle);
    });
  }
}

function joined(chunks: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

function causeOf({ tag, val }: Failure): string {
  if (tag === "HTTP-request-denied") return "the app has no grant for that origin";
  if (tag === "last-operation-failed") {
    using _failure = val as Disposable;
    return "the response was cut short";
  }
  if (tag === "invalid-syntax" || tag === "forbidden")
    return "a header is malformed, or one that only the host may set";
  return typeof val === "string" ? val : tag.replaceAll("-", " ");
}

async function fetchOnce(url: URL, method: string, headers: Headers, body: Uint8Array, init: RequestInit) {
  if (url.protocol !== "http:" && url.protocol !== "https:")
    throw new TypeError(`Cannot fetch ${url.protocol} URLs`);
  init.signal?.throwIfAborted();
  const exchange = new Exchange(init.signal);
  requests.add(exchange.resources);
  try {
    return await exchange.run(url, method, headers, body);
  } catch (error) {
    const payload = payloadOf(error);
    // Only the origin, as a path or a query may hold a secret.
    throw payload ? new TypeError(`Cannot fetch from ${url.origin}: ${causeOf(payload)}`) : error;
  } finally {
    requests.delete(exchange.resources);
    exchange.resources.dispose();
  }
}

async function follow(input: string | URL, init: RequestInit): Promise<Response> {
  let url = new URL(input);
  let method = String(init.method ?? "GET").toLowerCase();
  const headers = new Headers(init.headers);
  let body = bodyOf(init.body, headers);
  for (let redirects = 0; ; redirects++) {
    const response = await fetchOnce(url, method.toWellFormed(), headers, body, init);
    const { status } = response;
    const location =
      REDIRECTS.includes(status) && init.redirect !== "manual" && response.headers.get("location");
    if (!location) return Object.assign(response, { url: url.href, redirected: redirects > 0 });
    if (init.redirect === "error" || redirects === MOST_REDIRECTS) {
      throw new TypeError(`Cannot fetch from ${url.origin}: it redirects${redirects ? " without end" : ""}`);
    }
    const next = new URL(location, url);
    if (next.origin !== url.origin) for (const name of ["authorization", "cookie"]) headers.delete(name);
    if (status === 303 ? method !== "head" : status < 303 && method === "post") {
      method = "get";
      body = new Uint8Array();
      headers.delete("content-type");
    }
    url = next;
  }
}

export function fetch(input: string | URL, init: RequestInit = {}): Promise<Response> {
  if (!running) refuseAtTopLevel("it has no network");
  // By the time a request fails, the stack no longer shows who made it.
  const { stack } = new Error();
  return follow(input, init).catch((error) => {
    throw error instanceof TypeError ? Object.assign(error, { stack }) : error;
  });
}

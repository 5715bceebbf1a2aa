// Calls the control API and the `/dev` routes, with the token in the address's fragment.

/** @param {string} name */
export const fragment = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

/** An error of the API. */
export class Problem extends Error {
  /** @param {{ code: string, detail: string, apps?: string[], sessions?: string[] }} problem */
  constructor({ code, detail, apps = [], sessions = [] }) {
    super(detail);
    this.code = code;
    /** Those that hold the slots. */
    this.apps = apps;
    /** Those that have the app open. */
    this.sessions = sessions;
  }
}

/**
 * A path, with each value in it escaped.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** @returns {never} */
function unreachable() {
  throw new Problem({ code: "unreachable", detail: "wakehost dev does not answer" });
}

/**
 * @param {string} address
 * @param {RequestInit} options
 */
async function request(address, options) {
  const headers = { authorization: `Bearer ${fragment("token")}`, "content-type": "application/json" };
  const response = await fetch(address, { ...options, headers, cache: "no-store" }).catch(unreachable);
  if (!response.ok) throw new Problem(await response.json().catch(unreachable));
  return response;
}

/**
 * @param {string} method
 * @param {string} address
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function call(method, address, body) {
  const response = await request(address, { method, body: JSON.stringify(body) });
  const text = await response.text().catch(unreachable);
  return text ? JSON.parse(text) : undefined;
}

/**
 * The data of a stream's events.
 * @param {Response} response
 */
async function* eventsOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield line.slice(5);
  }
}

/**
 * Gives `receive` each event of a stream, and `opened` and `broken` around them, and reconnects. `EventSource`
 * cannot send the token. A hidden window lets go, since a browser allows six connections over all its windows.
 * @param {string} address
 * @param {(event: any) => unknown} receive
 * @param {() => boolean} isNeeded whether to hold on though hidden
 */
export async function follow(address, receive, isNeeded = () => false) {
  const isIdle = () => document.hidden && !isNeeded();
  for (;;) {
    while (isIdle()) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    const abort = new AbortController();
    const watch = setInterval(() => isIdle() && abort.abort(), 1000);
    try {
      const response = await request(address, { signal: abort.signal });
      await receive({ type: "opened" });
      for await (const data of eventsOf(response)) await receive(JSON.parse(data));
    } catch {
      // The next refresh meets the same fault, and shows it.
    }
    clearInterval(watch);
    if (abort.signal.aborted) continue;
    abort.abort();
    await receive({ type: "broken" });
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}

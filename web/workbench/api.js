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

/**
 * @param {string} address
 * @param {RequestInit} options
 */
async function request(address, options) {
  const headers = { authorization: `Bearer ${fragment("token")}`, "content-type": "application/json" };
  const response = await fetch(address, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new Problem({ code: "unreachable", detail: "wakehost dev does not answer" });
  });
  if (!response.ok) throw new Problem(await response.json());
  return response;
}

/**
 * @param {string} method
 * @param {string} address
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function call(method, address, body) {
  const text = await (await request(address, { method, body: JSON.stringify(body) })).text();
  return text ? JSON.parse(text) : undefined;
}

/**
 * Calls `changed` when an event stream opens, sends anything or breaks, and reconnects. `EventSource` cannot
 * send the token. A hidden window lets go, since a browser allows six connections over all its windows.
 * @param {string} address
 * @param {() => void} changed
 */
export async function follow(address, changed) {
  for (;;) {
    while (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    const abort = new AbortController();
    const { signal } = abort;
    document.addEventListener("visibilitychange", () => abort.abort(), { signal });
    try {
      const reader = (await request(address, { signal })).body?.getReader();
      do changed();
      while (reader && !(await reader.read()).done);
    } catch {
      // The refresh below meets the same fault, and shows it.
    }
    if (signal.aborted) continue;
    abort.abort();
    changed();
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}

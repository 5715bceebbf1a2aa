// The frame's `fetch`, `WebSocket` and `EventSource`, which reach the tab through the shell.

/** The address that the page takes its tab to have. It resolves nowhere. */
const TAB = "https://tab.invalid/";

/** @type {(request: object) => Promise<any>} */
function askShell(request) {
  const { port1, port2 } = new MessageChannel();
  parent.postMessage(request, "*", [port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) => {
      port1.close();
      if (data.error) reject(new TypeError(data.error));
      else resolve(data.answer);
    };
  });
}

/** @type {(blob: Blob) => Promise<string>} */
function asDataUrl(blob) {
  return new Promise((resolve) => {
    const file = new FileReader();
    file.onload = () => resolve(String(file.result));
    file.readAsDataURL(blob);
  });
}

const ownFetch = fetch;
window.fetch = async (input, init) => {
  const request = new Request(input instanceof Request ? input : new URL(input, TAB), init);
  if (!request.url.startsWith(TAB)) return ownFetch(request);
  const { pathname, search } = new URL(request.url);
  const sent = await asDataUrl(new Blob([await request.arrayBuffer()]));
  const { status, headers, body } = await askShell({
    op: "fetch",
    method: request.method,
    target: pathname.slice(1) + search,
    headers: [...request.headers],
    body: sent.split(",")[1] ?? "",
  });
  request.signal.throwIfAborted();
  const bytes = Uint8Array.from(atob(body), (byte) => byte.charCodeAt(0));
  return new Response(bytes.length ? bytes : null, { status, headers });
};

/** Fetches a file of the view, which must be there. */
// biome-ignore lint/correctness/noUnusedVariables: the frame's scripts are joined into one
async function fetchFile(/** @type {string} */ url) {
  const response = await fetch(url);
  if (!response.ok)
    throw new Error(`Cannot load ${url.slice(TAB.length) || "index.html"}: ${await response.text()}`);
  return response;
}

/** What both kinds of connection share: a tab has nothing to connect to but its events. */
class TabEvents extends EventTarget {
  readyState = 0;

  /** @param {string | URL} url */
  constructor(url) {
    super();
    this.url = new URL(url, TAB).href;
    this.after = new URL(this.url).searchParams.get("after");
  }

  /** @param {Event} event */
  emit(event) {
    this.dispatchEvent(event);
    if (/^(open|message|error|close)$/.test(event.type)) Object(this)[`on${event.type}`]?.(event);
  }

  /**
   * Delivers events until it is closed, and fails once the tab does not answer.
   * @param {(event: { id: string, name?: string, data?: string }) => void} deliver
   */
  async follow(deliver) {
    const { host, pathname } = new URL(this.url);
    const start = await askShell({ op: "events" });
    if (`https://${host}${pathname}` !== `${TAB}events`)
      throw new TypeError("A page reaches only its own events.");
    if (this.readyState !== 0) return;
    this.readyState = 1;
    this.emit(new Event("open"));
    if (this.after === "") deliver({ id: start.position });
    this.after ||= start.position;
    while (this.readyState === 1) {
      const { position, events } = await askShell({ op: "events", after: this.after });
      for (const event of events) if (this.readyState === 1) deliver(event);
      this.after = position;
    }
  }
}

class TabSocket extends TabEvents {
  /** @param {string | URL} url */
  constructor(url) {
    super(url);
    this.follow((event) => this.emit(new MessageEvent("message", { data: JSON.stringify(event) }))).catch(
      () => this.close(),
    );
  }

  send() {}

  close() {
    if (this.readyState !== 3) queueMicrotask(() => this.emit(new CloseEvent("close")));
    this.readyState = 3;
  }
}

class TabEventSource extends TabEvents {
  /** @param {string | URL} url */
  constructor(url) {
    super(url);
    this.connect();
  }

  connect() {
    const following = this.follow(({ id, name, data }) => {
      if (name) this.emit(new MessageEvent(name, { data, lastEventId: id }));
    });
    following.catch(() => {
      if (this.readyState === 2) return;
      this.readyState = 0;
      this.emit(new Event("error"));
      setTimeout(() => this.connect(), 3000);
    });
  }

  close() {
    this.readyState = 2;
  }
}

Object.assign(window, {
  WebSocket: Object.assign(TabSocket, { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 }),
  EventSource: Object.assign(TabEventSource, { CONNECTING: 0, OPEN: 1, CLOSED: 2 }),
});

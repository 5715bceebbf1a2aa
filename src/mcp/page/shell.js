// The MCP App. It keeps the app's page in a frame of its own, because whatever can talk to the client can
// call any app's tools and write in the person's name.

const HEIGHT = 560;
/** Requests that the page may have under way. */
const PAGE_REQUESTS = 128;

const frame = /** @type {HTMLIFrameElement} */ (document.querySelector("iframe"));
const notice = /** @type {HTMLElement} */ (document.querySelector("p"));
/** @type {Map<number, { resolve: (result: any) => void, reject: (error: Error) => void }>} */
const asked = new Map();
let lastId = 0;
let pageRequests = 0;
let tornDown = false;

/** @param {object} message */
function post(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>}
 */
function askClient(method, params) {
  return new Promise((resolve, reject) => {
    asked.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
}

/** @param {object} request */
async function askHost(request) {
  const result = await askClient("tools/call", { name: "page_request", arguments: request });
  if (result.isError) throw new Error(result.content?.[0]?.text);
  return result.structuredContent;
}

/** @param {string} [theme] */
function showTheme(theme = document.documentElement.style.colorScheme) {
  document.documentElement.style.colorScheme = theme;
  frame.contentWindow?.postMessage({ type: "wakehost.theme", theme }, "*");
}

/** @param {any} message */
function hearClient({ id, method, params, result, error }) {
  if (method === undefined) {
    if (error) asked.get(id)?.reject(new Error(error.message));
    else asked.get(id)?.resolve(result);
    asked.delete(id);
  } else if (method === "ui/notifications/host-context-changed") showTheme(params?.theme);
  else if (id !== undefined) {
    tornDown ||= method === "ui/resource-teardown";
    const known = method === "ping" || method === "ui/resource-teardown";
    post(known ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } });
  }
}

/**
 * @param {any} request
 * @param {MessagePort} [port]
 */
async function hearPage({ op, method, target, headers, body, after }, port) {
  if (op === "theme") showTheme();
  if (op !== "fetch" && op !== "events") return;
  try {
    if (++pageRequests > PAGE_REQUESTS) throw new Error("The page has too many requests under way.");
    port?.postMessage({ answer: await askHost({ op, app: APP, method, target, headers, body, after }) });
  } catch (error) {
    port?.postMessage({ error: String(error) });
  } finally {
    pageRequests--;
  }
}

/**
 * Shows what went wrong, until the person asks to try again.
 * @param {string} text
 */
async function tellPerson(text) {
  notice.children[0].textContent = text;
  notice.hidden = false;
  await new Promise((resolve) => notice.children[1].addEventListener("click", resolve, { once: true }));
  notice.hidden = true;
}

/** Sends the chat's wakes as messages, each of which starts a turn. */
async function carryWakes() {
  while (!tornDown) {
    try {
      const { waiting, elsewhere } = await askHost({ op: "await-wake" });
      if (elsewhere) return;
      const { prompt } = waiting && !tornDown ? await askHost({ op: "take-wake" }) : { prompt: null };
      if (!prompt) continue;
      const message = { role: "user", content: [{ type: "text", text: prompt }] };
      const { isError } = await askClient("ui/message", message).catch(() => ({ isError: true }));
      if (!isError) continue;
      await askHost({ op: "return-wake" });
      await tellPerson(
        "The chat did not take the app's message. The agent can still get it by waiting for it.",
      );
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 3000));
    }
  }
}

addEventListener("message", ({ source, data, ports }) => {
  if (source === parent && data?.jsonrpc === "2.0") hearClient(data);
  else if (source === frame.contentWindow && data) hearPage(data, ports[0]);
});

askClient("ui/initialize", {
  protocolVersion: "2026-01-26",
  appInfo: { name: APP, version: "1" },
  appCapabilities: {},
}).then(({ hostContext }) => {
  post({ method: "ui/notifications/initialized", params: {} });
  const height = Math.min(HEIGHT, hostContext?.containerDimensions?.maxHeight ?? HEIGHT);
  post({ method: "ui/notifications/size-changed", params: { height } });
  showTheme(hostContext?.theme);
  frame.srcdoc = FRAME;
  carryWakes();
});

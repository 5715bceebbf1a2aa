// The frame around a page, in its tab or in a window, and the agent's look at it.

/** @import { Tab } from "./types.js" */

import { h } from "./dom.js";
import { appName } from "./state.js";

/** How long a page has to answer, in milliseconds. */
const PATIENCE = 15_000;

/** @param {Tab} tab */
export function pageFrame({ app, url }) {
  const frame = h("iframe", {
    title: appName(app),
    src: new URL(url).pathname.replace(/^\/t\/(\w+)\/$/, "/frame/$1"),
    "data-app": app,
  });
  frame.addEventListener("load", () => frame.toggleAttribute("data-loaded", true));
  return frame;
}

/**
 * Asks the page in a frame what it shows.
 * @param {HTMLIFrameElement} frame
 * @param {boolean} screenshot
 * @returns {Promise<{ text: string, screenshot?: string }>}
 */
export function readPage(frame, screenshot) {
  const { port1, port2 } = new MessageChannel();
  const ask = () =>
    frame.contentWindow?.postMessage({ type: "wakehost.inspect", screenshot }, location.origin, [port2]);
  if (frame.hasAttribute("data-loaded")) ask();
  else frame.addEventListener("load", ask, { once: true });
  return new Promise((resolve, reject) => {
    setTimeout(reject, PATIENCE, new Error("it does not answer, as when it does not load wakehost.js"));
    port1.onmessage = ({ data }) => {
      port1.close();
      if (typeof data?.text !== "string") reject(new Error(`${data?.error}`));
      else resolve({ text: data.text, screenshot: screenshot ? `${data.screenshot}` : undefined });
    };
  });
}

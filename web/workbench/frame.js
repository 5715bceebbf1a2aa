// The document around one app's page: it holds the page's frame, and passes the workbench's messages on.

import { h } from "./dom.js";
import { followTheme } from "./theme.js";

const frame = h("iframe", {
  title: window.frameElement?.getAttribute("title") ?? "App",
  src: `/t/${location.pathname.split("/").at(-1)}/`,
  sandbox: "allow-scripts allow-forms",
});
const tellTheme = () => {
  const theme = document.documentElement.style.colorScheme;
  frame.contentWindow?.postMessage({ type: "wakehost.theme", theme }, "*");
};
frame.addEventListener("load", tellTheme);
followTheme(tellTheme);
addEventListener("message", ({ origin, data, ports }) => {
  if (origin === location.origin) frame.contentWindow?.postMessage(data, "*", [...ports]);
});
document.body.append(frame);

// Builds the app's page in the frame: fetches its files through the shell, and puts them inline.

const IMPORT = /@import\s+(?:url\(\s*)?["']?([^"')\s;]+)["']?\s*\)?([^;]*);/g;
const STYLE_URL = /url\(\s*(?:"([^"]*)"|'([^']*)'|([^"')\s]*))\s*\)/g;

/** @type {Map<string, Promise<string>>} */
const dataUrls = new Map();

/** The address of the view's file that a reference names, if it names one. */
function fileAt(/** @type {string | null} */ reference, base = TAB) {
  const url = reference && !reference.startsWith("#") ? URL.parse(reference, base)?.href : undefined;
  return url?.startsWith(TAB) ? url : undefined;
}

/** @param {string} url */
function inlineFile(url) {
  const inlined = dataUrls.get(url) ?? fetch(url).then(async (response) => asDataUrl(await response.blob()));
  // A route may answer differently each time.
  if (!url.startsWith(`${TAB}api/`)) dataUrls.set(url, inlined);
  return inlined;
}

/** @type {(text: string, form: RegExp, replacer: (match: string[]) => Promise<string>) => Promise<string>} */
async function replaceEach(text, form, replacer) {
  const replacements = await Promise.all([...text.matchAll(form)].map(replacer));
  return text.replace(form, () => replacements.shift() ?? "");
}

/** @type {(css: string, base: string, importers?: string[]) => Promise<string>} */
async function inlineStyle(css, base, importers = []) {
  const whole = await replaceEach(css, IMPORT, async ([, reference, media]) => {
    const url = fileAt(reference, base);
    if (!url || importers.includes(url)) return "";
    const imported = await inlineStyle(await (await fetchFile(url)).text(), url, [...importers, base]);
    return media.trim() ? `@media ${media} { ${imported} }` : imported;
  });
  return replaceEach(whole, STYLE_URL, async ([original, ...quotings]) => {
    const url = fileAt(quotings.join(""), base);
    return url ? `url("${await inlineFile(url)}")` : original;
  });
}

/** Puts what an element refers to inside it. */
async function inlineElement(/** @type {Element} */ element) {
  if (element.matches("link[rel~=stylesheet]")) {
    const url = fileAt(element.getAttribute("href"));
    if (!url) return;
    const style = document.createElement("style");
    style.media = element.getAttribute("media") ?? "";
    style.textContent = await inlineStyle(await (await fetchFile(url)).text(), url);
    element.replaceWith(style);
  } else if (element.matches("style")) {
    const css = element.textContent ?? "";
    const inlined = await inlineStyle(css, TAB);
    if (inlined !== css) element.textContent = inlined;
  }
  const source = element.matches("image")
    ? "href"
    : element.matches("img, audio, video, source")
      ? "src"
      : "";
  for (const name of [source, "style"]) {
    const value = name && element.getAttribute(name);
    if (!value) continue;
    const url = fileAt(value);
    const inlined = name === "style" ? await inlineStyle(value, TAB) : url ? await inlineFile(url) : value;
    if (inlined !== value && element.getAttribute(name) === value) element.setAttribute(name, inlined);
  }
}

/** @param {Element} root */
function inlineAll(root) {
  const elements = root.querySelectorAll("link, style, img, image, audio, video, source, [style*=url]");
  return Promise.all([root, ...elements].map((element) => inlineElement(element).catch(reportError)));
}

/** Inlines what the page's scripts refer to later. */
function followChanges() {
  const changes = { subtree: true, childList: true, attributeFilter: ["src", "href", "style"] };
  new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) {
      if (type === "attributes" && target instanceof Element) inlineElement(target).catch(reportError);
      for (const node of addedNodes) if (node instanceof Element) inlineAll(node);
    }
  }).observe(document, changes);
  // An image for a canvas, or a sound, is never in the document.
  for (const { prototype } of [HTMLImageElement, HTMLMediaElement]) {
    const own = /** @type {Required<PropertyDescriptor>} */ (
      Object.getOwnPropertyDescriptor(prototype, "src")
    );
    /** @type {WeakMap<Element, unknown>} */
    const latest = new WeakMap();
    Object.defineProperty(prototype, "src", {
      ...own,
      async set(value) {
        latest.set(this, value);
        const url = fileAt(String(value));
        const inlined = url ? await inlineFile(url) : value;
        if (latest.get(this) === value) own.set.call(this, inlined);
      },
    });
  }
}

/** @type {(script: HTMLScriptElement, index: number) => Promise<void>} */
async function runPageScript(script, index) {
  const url = fileAt(script.getAttribute("src"));
  if (script.type === "importmap") Object.assign(importMap, JSON.parse(script.text).imports);
  else if (script.type === "module") {
    const module = await (url ? loadModule(url) : loadModule(`${TAB}#${index}`, script.text));
    // As in a browser, a module that awaits holds up neither the next script nor `DOMContentLoaded`.
    const running = runModules(await link(module)).catch(reportError);
    await Promise.race([running, new Promise((resolve) => setTimeout(resolve))]);
    // The page library is listening now.
    parent.postMessage({ op: "theme" }, "*");
  } else if (/^$|script$/.test(script.type) && !script.noModule) {
    runScript(url ? await (await fetchFile(url)).text() : script.text);
  }
}

async function buildPage() {
  const page = new DOMParser().parseFromString(await (await fetchFile(TAB)).text(), "text/html");
  await inlineAll(page.documentElement);
  // Scripts from a `DOMParser` never run by themselves.
  document.documentElement.replaceWith(document.importNode(page.documentElement, true));
  followChanges();
  const isDeferred = (/** @type {HTMLScriptElement} */ script) =>
    Number(script.type === "module" || script.defer);
  const scripts = [...document.scripts].sort((a, b) => isDeferred(a) - isDeferred(b));
  for (const [index, script] of scripts.entries()) await runPageScript(script, index).catch(reportError);
  document.dispatchEvent(new Event("DOMContentLoaded", { bubbles: true }));
  dispatchEvent(new Event("load"));
  parent.postMessage({ op: "theme" }, "*");
}

buildPage().catch((error) => {
  document.body.textContent = error.message;
});

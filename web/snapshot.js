// Takes a picture of the live page, for an agent. A page cannot read its own pixels, so this has the browser draw
// a copy of the document, as an SVG image. Such an image loads nothing, so the copy holds every file that it needs.

/**
 * A file of the page as a `data:` URL, or an empty one.
 * @param {string} address
 * @returns {Promise<string>}
 */
async function embedded(address) {
  if (/^(data:|#)/.test(address)) return address;
  const file = await fetch(address).then(
    (response) => response.blob(),
    () => new Blob(),
  );
  const reader = new FileReader();
  reader.readAsDataURL(file);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return `${reader.result}`;
}

/**
 * @param {string} css
 * @param {string} base
 */
async function embeddedStyle(css, base) {
  const parts = css.split(/url\(\s*["']?(?!["']?(?:data:|#|%23))([^"')]+)["']?\s*\)/);
  const filled = parts.map(async (part, index) =>
    // In the image, the root is the `svg` around the copy.
    index % 2
      ? `url(${await embedded(new URL(part, base).href)})`
      : part.replaceAll(":root", ":is(html,:root)"),
  );
  return (await Promise.all(filled)).join("");
}

/**
 * Gives an element's copy what cloning leaves out.
 * @param {Element} live
 * @param {Element} copy
 */
async function complete(live, copy) {
  if (live.matches("script, noscript")) copy.remove();
  else if (live instanceof HTMLInputElement) {
    copy.setAttribute("value", live.value);
    copy.toggleAttribute("checked", live.checked);
  } else if (live instanceof HTMLTextAreaElement) copy.textContent = live.value;
  else if (live instanceof HTMLOptionElement) copy.toggleAttribute("selected", live.selected);
  else if (live instanceof HTMLImageElement) {
    copy.removeAttribute("srcset");
    if (live.currentSrc) copy.setAttribute("src", await embedded(live.currentSrc));
  } else if (live instanceof HTMLCanvasElement) {
    const image = document.createElement("img");
    for (const { name, value } of live.attributes) image.setAttribute(name, value);
    image.src = live.toDataURL();
    copy.replaceWith(image);
  } else if (live instanceof HTMLStyleElement) {
    copy.textContent = await embeddedStyle(live.textContent ?? "", location.href);
  } else if (live instanceof HTMLLinkElement && live.sheet) {
    const style = document.createElement("style");
    style.media = live.media;
    style.textContent = await embeddedStyle(await (await fetch(live.href)).text(), live.href);
    copy.replaceWith(style);
  }
}

/** What the frame shows now, as a PNG in base64. */
export async function screenshot() {
  const root = document.documentElement;
  const copy = /** @type {HTMLElement} */ (root.cloneNode(true));
  const copies = copy.querySelectorAll("*");
  // An element that cannot be read, such as a tainted canvas, stays blank.
  await Promise.allSettled([...root.querySelectorAll("*")].map((live, at) => complete(live, copies[at])));
  Object.assign(copy.style, { position: "relative", left: `${-scrollX}px`, top: `${-scrollY}px` });

  const colours = [root, document.body].map((element) => getComputedStyle(element).backgroundColor);
  const background = colours.find((colour) => colour !== "rgba(0, 0, 0, 0)") ?? "Canvas";
  const { colorScheme } = getComputedStyle(root);
  const [width, height] = [innerWidth, innerHeight];
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"
    style="color-scheme: ${colorScheme}; background: ${background}">
    <style>html { display: flow-root } * { animation: none !important }</style>
    <foreignObject width="100%" height="100%">${new XMLSerializer().serializeToString(copy)}</foreignObject></svg>`;
  const image = new Image();
  // XML allows no control characters, and a URL no lone surrogates.
  image.src = `data:image/svg+xml,${encodeURIComponent(svg.replace(/(?![\t\n\r])[\p{Cc}\p{Cs}]/gu, "\ufffd"))}`;
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error("its document cannot be drawn"));
  });
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d")?.drawImage(image, 0, 0);
  return canvas.toDataURL().split(",")[1];
}

// Turns the engine's stack traces into the author's files and lines. The build uses it too, so it is plain JavaScript.

/**
 * From this row and column of the bundle on, the code came from that place. The SDK's own code has none.
 *
 * @typedef {[row: number, column: number, place: string]} Origin
 */

const FRAME = /\n +at (.*?) ?\(?componentize-qjs:user\.js:(\d+):(\d+)\)?|\n +at .* \((?:native|<input>.*)\)/g;

/**
 * Rewrites each frame in `text`, and drops those that the author can do nothing about.
 *
 * @param {string} text
 * @param {Origin[]} origins
 */
export function inSource(text, origins) {
  const mapped = text.replace(FRAME, (_, name, row, column) => {
    const place = origins.findLast(([r, c]) => r < +row || (r === +row && c <= +column))?.[2];
    return place ? `\n    at ${name || "<anonymous>"} (${place})` : "";
  });
  return mapped.trimEnd();
}

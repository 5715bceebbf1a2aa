// UTF-8, by way of the engine's native base64 and URI functions, which are many times faster than a loop.

const NOT_ASCII = /[\x80-\uffff]/;

/** One character of UTF-8, or the longest start of one, or a stray byte. */
const SEQUENCE =
  /[\xc2-\xdf][\x80-\xbf]?|\xe0(?:[\xa0-\xbf][\x80-\xbf]?)?|[\xe1-\xec\xee\xef][\x80-\xbf]{0,2}|\xed(?:[\x80-\x9f][\x80-\xbf]?)?|\xf0(?:[\x90-\xbf][\x80-\xbf]{0,2})?|[\xf1-\xf3][\x80-\xbf]{0,3}|\xf4(?:[\x80-\x8f][\x80-\xbf]{0,2})?|[\x80-\xff]/g;

const isWhole = (sequence: string) => sequence.length === (sequence < "\xe0" ? 2 : sequence < "\xf0" ? 3 : 4);

/** One character for each byte. */
export const toLatin1 = (bytes: Uint8Array): string => atob(bytes.toBase64());
export const fromLatin1 = (text: string): Uint8Array => Uint8Array.fromBase64(btoa(text));

export function encode(text: string): Uint8Array {
  return fromLatin1(NOT_ASCII.test(text) ? unescape(encodeURIComponent(text.toWellFormed())) : text);
}

function decodeLatin1(raw: string, fatal: boolean): string {
  if (!NOT_ASCII.test(raw)) return raw;
  try {
    return decodeURIComponent(escape(raw));
  } catch {
    if (fatal) throw new TypeError("The data is not valid UTF-8");
    const mended = raw.replace(SEQUENCE, (sequence) => (isWhole(sequence) ? sequence : "\xef\xbf\xbd"));
    return decodeURIComponent(escape(mended));
  }
}

/** Drops a byte order mark, and makes U+FFFD of what is not UTF-8. */
export function decode(bytes: Uint8Array): string {
  const text = decodeLatin1(toLatin1(bytes), false);
  return text[0] === "\ufeff" ? text.slice(1) : text;
}

export type Binary = ArrayBuffer | ArrayBufferView;

/** Text as UTF-8, and any view or buffer as its bytes, without a copy. */
export function bytesOf(data: string | Binary): Uint8Array {
  if (typeof data === "string") return encode(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw new TypeError(`Expected a string or bytes, and got ${data === null ? "null" : typeof data}`);
}

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    return encode(String(text));
  }

  encodeInto(text: string, into: Uint8Array): { read: number; written: number } {
    const bytes = encode(text.slice(0, into.length + 1));
    let written = Math.min(bytes.length, into.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    into.set(bytes.subarray(0, written));
    return { read: decodeLatin1(toLatin1(bytes.subarray(0, written)), false).length, written };
  }
}

export class TextDecoder {
  readonly encoding = "utf-8";
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  /** The start of a character that the last chunk of a stream ended in. */
  #rest = "";
  #begun = false;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!/^utf-?8$/i.test(label)) throw new RangeError(`Only UTF-8 can be decoded, not ${label}`);
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(data: Binary = new Uint8Array(), { stream = false } = {}): string {
    const raw = this.#rest + toLatin1(bytesOf(data));
    const last = raw.slice(-3).match(SEQUENCE)?.at(-1) ?? "";
    this.#rest =
      stream && last >= "\xc2" && last < "\xf5" && raw.endsWith(last) && !isWhole(last) ? last : "";
    const text = decodeLatin1(raw.slice(0, raw.length - this.#rest.length), this.fatal);
    const hasMark = !this.#begun && !this.ignoreBOM && text[0] === "\ufeff";
    this.#begun = stream && (this.#begun || text !== "");
    return hasMark ? text.slice(1) : text;
  }
}

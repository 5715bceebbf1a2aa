// `Math.random` and `crypto`, from the host's secure source. The engine's own generator is seeded in the build.

import wasi from "wasi:random/random@0.2.12";
import { refuseAtTopLevel, running } from "./snapshot.ts";

function randomBytes(length: number): Uint8Array {
  if (!running) refuseAtTopLevel("a random value would be the same on every instance");
  return wasi.getRandomBytes(BigInt(length));
}

let words = new Uint32Array(0);
let used = 0;

export function random(): number {
  if (used === words.length) {
    // The snapshot must hold no spare words.
    words = new Uint32Array(randomBytes(running ? 512 : 8).slice().buffer);
    used = 0;
  }
  return ((words[used++] >>> 5) * 2 ** 26 + (words[used++] >>> 6)) / 2 ** 53;
}

export const crypto = {
  getRandomValues<T extends ArrayBufferView>(array: T): T {
    new Uint8Array(array.buffer, array.byteOffset, array.byteLength).set(randomBytes(array.byteLength));
    return array;
  },

  randomUUID(): string {
    const bytes = randomBytes(16);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return bytes.toHex().replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
};

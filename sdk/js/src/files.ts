// The app's own folder, its dataDir.

import preopens, { type Descriptor } from "wasi:filesystem/preopens@0.2.12";
import { text } from "./boundary.ts";
import { HostError } from "./errors.ts";
import { type Binary, bytesOf, decode } from "./runtime/text.ts";

const FOLLOW = { symlinkFollow: true };
const CHUNK = 1 << 20;

let dataDir: Descriptor | undefined;

/** Runs `use` on the dataDir. An error whose code is `expected` gives undefined, and any other a `HostError`. */
function at<T>(path: string, use: (dir: Descriptor, path: string) => T, expected?: string): T | undefined {
  dataDir ??= preopens.getDirectories()[0][0];
  try {
    return use(dataDir, text(path, "path") || ".");
  } catch (error) {
    const code = (error as { payload?: string }).payload?.replaceAll("-", "_");
    if (!code) throw error;
    if (code !== expected) throw new HostError(code, `Cannot use ${JSON.stringify(path)} in the dataDir`);
  }
}

function put(path: string, data: Binary | string, truncate: boolean): void {
  const bytes = bytesOf(data);
  at(path, (dir, path) => {
    using file = dir.openAt(FOLLOW, path, { create: true, truncate }, { write: true });
    const start = truncate ? 0n : file.stat().size;
    for (let done = 0; done < bytes.length; ) {
      done += Number(file.write(bytes.subarray(done, done + CHUNK), start + BigInt(done)));
    }
  });
}

export interface FileInfo {
  isFolder: boolean;
  size: number;
  /** Milliseconds since the Unix epoch. */
  modifiedAt: number;
}

/**
 * Plain files, by paths relative to the dataDir, such as `notes/today.md`. A write takes effect at once, and no
 * rollback undoes it. A `HostError` has WASI's code, such as `quota`, `no_entry` or `not_permitted`.
 */
export const files = {
  /** Undefined if there is no such file. */
  read(path: string): Uint8Array | undefined {
    const read = (dir: Descriptor, path: string) => {
      using file = dir.openAt(FOLLOW, path, {}, { read: true });
      const bytes = new Uint8Array(Number(file.stat().size));
      let done = 0;
      while (done < bytes.length) {
        const [chunk] = file.read(BigInt(Math.min(bytes.length - done, CHUNK)), BigInt(done));
        if (!chunk.length) break;
        bytes.set(chunk, done);
        done += chunk.length;
      }
      return bytes.subarray(0, done);
    };
    return at(path, read, "no_entry");
  },

  readText(path: string): string | undefined {
    const bytes = files.read(path);
    return bytes && decode(bytes);
  },

  write(path: string, data: Binary | string): void {
    put(path, data, true);
  },

  append(path: string, data: Binary | string): void {
    put(path, data, false);
  },

  /** Undefined if nothing is there. */
  stat(path: string): FileInfo | undefined {
    const stat = at(path, (dir, path) => dir.statAt(FOLLOW, path), "no_entry");
    if (!stat) return undefined;
    const { seconds, nanoseconds } = stat.dataModificationTimestamp ?? { seconds: 0n, nanoseconds: 0 };
    const modifiedAt = Number(seconds) * 1000 + Math.floor(nanoseconds / 1e6);
    return { isFolder: stat.type === "directory", size: Number(stat.size), modifiedAt };
  },

  /** The names in a folder, sorted. */
  list(folder = ""): string[] {
    const names: string[] = [];
    at(folder, (dir, path) => {
      using opened = dir.openAt(FOLLOW, path, { directory: true }, { read: true });
      using entries = opened.readDirectory();
      for (let entry = entries.readDirectoryEntry(); entry; entry = entries.readDirectoryEntry())
        names.push(entry.name);
    });
    return names.sort();
  },

  /** Makes a folder and those above it, unless they are there. */
  mkdir(path: string): void {
    const parts = text(path, "path").split("/");
    for (const depth of parts.keys()) {
      at(parts.slice(0, depth + 1).join("/"), (dir, path) => dir.createDirectoryAt(path), "exist");
    }
  },

  /** Replaces any file at `to`, in one step. */
  rename(from: string, to: string): void {
    at(from, (dir, path) => dir.renameAt(path, dir, text(to, "to")));
  },

  /** Removes a file or an empty folder, if it is there. */
  remove(path: string): void {
    const remove = (dir: Descriptor, path: string) =>
      dir.statAt({}, path).type === "directory" ? dir.removeDirectoryAt(path) : dir.unlinkFileAt(path);
    at(path, remove, "no_entry");
  },
};

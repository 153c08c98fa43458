// What Node can do with a path, beyond reading it from start to end.
import { open, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SymSgdError } from '../errors.js';
import type { Files } from './platform.js';

/** A `file:` URL may be a string, or of another realm's class. */
export function pathOf(location: string | URL): string {
  const text = String(location);
  return typeof location !== 'string' || /^file:\//i.test(text) ? fileURLToPath(text) : text;
}

/** Nothing for a URL that is not a file's, or for a path that cannot be read: opening it says why. */
const statsOf = async (
  location: string | URL,
): Promise<Awaited<ReturnType<typeof stat>> | undefined> => {
  try {
    return await stat(pathOf(location));
  } catch {
    return undefined;
  }
};

/** With its numbers padded, so that part-2 comes before part-10. */
const sortKey = (name: string): string =>
  name.replace(/\d+/g, (digits) => digits.padStart(20, '0'));

export const files: Files = {
  async list(location) {
    if (!(await statsOf(location))?.isDirectory()) return undefined;
    const folder = pathOf(location);
    // Spark and its like leave marks such as _SUCCESS and .part-0.crc beside the parts.
    const entries = (await readdir(folder, { withFileTypes: true })).filter(
      ({ name }) => !/^[._]/.test(name),
    );
    const inner = entries.find((entry) => entry.isDirectory());
    if (inner || entries.length === 0) {
      const fault = inner
        ? `holds another folder, ${JSON.stringify(inner.name)}: list the files to read`
        : 'has no files';
      throw new SymSgdError('IO_ERROR', `the folder ${JSON.stringify(folder)} ${fault}`);
    }
    const names = entries
      .map(({ name }) => name)
      .sort((a, b) => (sortKey(a) + a < sortKey(b) + b ? -1 : 1));
    return names.map((name) => join(folder, name));
  },

  async ranges(location) {
    const stats = await statsOf(location);
    if (!stats?.isFile()) return undefined;
    const file = await open(pathOf(location));
    const byteLength = Number(stats.size);
    return {
      byteLength,
      async slice(start, end = byteLength) {
        if (start < 0 || end > byteLength) throw new Error('it points past its own end');
        const bytes = new Uint8Array(end - start);
        const { bytesRead } = await file.read(bytes, 0, bytes.length, start);
        if (bytesRead < bytes.length) throw new Error('it shrank while it was read');
        return bytes.buffer;
      },
      close: () => file.close(),
    };
  },
};

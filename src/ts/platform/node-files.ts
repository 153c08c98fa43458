// What Node can do with a path, beyond reading it from start to end.
import { open, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { SymSgdError, messageOf } from '../errors.js';
import type { Files, Listed } from './platform.js';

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

/** A folder that is named for a column's value, as Hive, Spark, pandas and Polars write them. */
const PARTITION = /^([^=]+)=(.*)$/s;
const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__';
/** Such a table keeps files that are no longer part of it, which only its log tells apart. */
const LOGS = { _delta_log: 'a Delta', '.hoodie': 'a Hudi' };

async function refuseLoggedTable(folder: string): Promise<void> {
  for (const [log, kind] of Object.entries(LOGS)) {
    if (!(await statsOf(join(folder, log)))) continue;
    const message = `the folder ${JSON.stringify(folder)} is ${kind} table, which cannot be read: export its rows as Parquet`;
    throw new SymSgdError('UNSUPPORTED', message);
  }
}

async function filesIn({ path: folder, name: within, partition }: Listed): Promise<Listed[]> {
  // Spark and its like leave marks such as _SUCCESS and .part-0.crc beside the parts.
  const entries = (await readdir(folder, { withFileTypes: true }))
    .filter(({ name }) => !/^(\.|_[^=]*$)/.test(name))
    .map((entry) => ({ entry, key: sortKey(entry.name) + entry.name }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const found: Listed[][] = [];
  for (const { entry } of entries) {
    const own = { path: join(folder, entry.name), name: within + entry.name, partition };
    if (!entry.isDirectory()) {
      found.push([own]);
      continue;
    }
    const [, column, value = ''] = PARTITION.exec(entry.name) ?? [];
    if (column === undefined) {
      const message = `the folder ${JSON.stringify(folder)} holds another folder, ${JSON.stringify(entry.name)}, that is not named like city=Oslo: list the files to read`;
      throw new SymSgdError('IO_ERROR', message);
    }
    await refuseLoggedTable(own.path);
    const cell: [string, string] = [unescape(column), value === NULL_VALUE ? '' : unescape(value)];
    found.push(await filesIn({ ...own, name: `${own.name}/`, partition: [...partition, cell] }));
  }
  return found.flat();
}

export const files: Files = {
  async list(location) {
    if (!(await statsOf(location))?.isDirectory()) return undefined;
    const path = pathOf(location);
    for (let folder = resolve(path); ; folder = dirname(folder)) {
      await refuseLoggedTable(folder);
      if (!PARTITION.test(basename(folder))) break;
    }
    const found = await filesIn({ path, name: '', partition: [] }).catch((cause: unknown) => {
      if (cause instanceof SymSgdError) throw cause;
      const message = `the folder ${JSON.stringify(path)} could not be read: ${messageOf(cause)}`;
      throw new SymSgdError('IO_ERROR', message, { cause });
    });
    if (found.length > 0) return found;
    throw new SymSgdError('IO_ERROR', `the folder ${JSON.stringify(path)} has no files`);
  },

  async ranges(location) {
    const stats = await statsOf(location);
    if (!stats?.isFile()) return undefined;
    const file = await open(pathOf(location));
    const byteLength = Number(stats.size);
    return {
      byteLength,
      async slice(start, end) {
        const bytes = new Uint8Array(end - start);
        const { bytesRead } = await file.read(bytes, 0, bytes.length, start);
        if (bytesRead < bytes.length) throw new Error('it shrank while it was read');
        return bytes.buffer;
      },
      close: () => file.close(),
    };
  },
};

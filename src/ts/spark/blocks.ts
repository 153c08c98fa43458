// Lines that Spark has read, as a data set, with any fault traced to its file.
import { Dataset } from '../data/dataset.js';
import { startFeeding } from '../data/feed.js';
import { readLibsvm } from '../data/libsvm.js';
import { tableOpener } from '../data/parts.js';
import type { Recipe } from '../data/recipe.js';
import type { TableOptions } from '../data/table-options.js';
import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { settingsFor } from '../learn/scoring.js';
import { call } from '../runtime/engine.js';
import { Handle } from '../runtime/handle.js';
import { runJob } from '../runtime/job.js';
import { feedBatches } from '../source.js';
import { without, type Sorted } from './options.js';

/** A file, the byte at which a split of it starts, and a count of lines into that split. */
export type Place = [file: string, split: number, line: number];

/** Whole lines, each with a line feed, and the place of the first. */
export interface Block {
  place: Place;
  lines: number;
  bytes: Uint8Array;
}

/** How all the files are written, so that any of their lines can be read without the first. */
export interface Dialect {
  /** `vectors` is libsvm text whose indices are positions, and `keyed` is JSON or fastText lines. */
  format: 'libsvm' | 'vectors' | 'delimited' | 'keyed';
  options?: TableOptions;
  /** The lines of each file before its rows, and the last of them in Latin-1 if it is a header. */
  skipped?: number;
  header?: string;
}

export class Fault extends SymSgdError {
  readonly place: Place | [file: string];

  constructor({ code }: Pick<SymSgdError, 'code'>, message: string, place: Fault['place']) {
    super(code, message);
    this.place = place;
  }
}

const LINE_FEED = 10;

export const latin1 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('latin1');

/** A block without its first lines, and the last of those. */
export function skip({ place, lines, bytes }: Block, count: number): [Block, last: Uint8Array] {
  let start = 0;
  let end = 0;
  count = Math.min(count, lines);
  for (let line = 0; line < count; line++) [start, end] = [end, bytes.indexOf(LINE_FEED, end) + 1];
  const [file, split, line] = place;
  return [
    { place: [file, split, line + count], lines: lines - count, bytes: bytes.subarray(end) },
    bytes.subarray(start, end),
  ];
}

function rowsOf(block: Block, { skipped = 0, header }: Dialect): Block {
  const [file, split, line] = block.place;
  if (split > 0 || line > 0) return block;
  const [rows, last] = skip(block, skipped);
  if (header === undefined || latin1(last) === header) return rows;
  const message = 'the header is not that of the other files, as on Spark it must be';
  throw new Fault({ code: 'INVALID_DATA' }, message, [file, 0, Math.max(0, skipped - 1)]);
}

export interface Reading {
  /** Of the model that the rows are for. */
  recipe?: Recipe;
  /** Whether a recipe is to be fitted on the rows, and if so whether they are all there are. */
  fits?: 'all' | 'sample';
}

/** The options that say how to read the cells, where a recipe or a later step says what they are. */
export function forCells(table: TableOptions, isKeyed: boolean): TableOptions {
  const options = without(table, 'curved', 'cross');
  if (!isKeyed) return options;
  // Some records may lack a key, and an option that names it would then be refused.
  const isSpelled = [table.categorical].flat().includes(table.label ?? 'label');
  return {
    ...without(options, 'numeric', 'categorical', 'text', 'vector', 'date', 'id', 'ignore'),
    ...(isSpelled && { categorical: table.label ?? 'label' }),
  };
}

export async function readTableText(
  pieces: Uint8Array[],
  options: TableOptions,
  { recipe, fits }: Reading,
  onReader?: (reader: Wasm.RowReader) => void,
): Promise<Dataset> {
  // As in a stream, a recipe that is fitted on some of the rows leaves room for the others' terms.
  const input = fits === 'sample' ? 'stream' : 'file';
  const reader = new Handle(
    call((wasm) => wasm.tableReader(settingsFor(recipe, options), input)),
    'reader',
  );
  try {
    const feed = await tableOpener(Buffer.concat(pieces), options)({}, {});
    await feedBatches(feed, (batch) => runJob(() => startFeeding(reader.raw, batch)));
    const data = Dataset.adopt(await runJob<Wasm.Data>(() => reader.raw.take(input === 'file')));
    if (onReader) reader.use(onReader);
    return data;
  } finally {
    reader.dispose();
  }
}

async function read(
  pieces: Uint8Array[],
  { format, options }: Dialect,
  { table, libsvm }: Sorted,
  reading: Reading,
): Promise<Dataset> {
  if (format === 'libsvm') return readLibsvm(Buffer.concat(pieces), libsvm);
  if (format === 'vectors')
    return readLibsvm(Buffer.concat(pieces), { ...libsvm, zeroBased: true });
  const given = reading.fits ? table : forCells(table, format === 'keyed');
  return readTableText(pieces, { ...without(given, 'skipLines'), ...options }, reading);
}

/** The same error, at its place among the blocks, which came after that many lines of a header. */
export function located(error: unknown, blocks: Block[], above: number, rows?: number): unknown {
  if (!(error instanceof SymSgdError) || error instanceof Fault) return error;
  let message = error.message.replace(/^line \d+: /, '');
  let line = error.line === undefined ? undefined : Math.max(0, error.line - 1 - above);
  const row = /\brow (\d+)\b/.exec(message);
  if (line === undefined && row) {
    message = message.replace(row[0], 'a row');
    if (rows === blocks.reduce((sum, { lines }) => sum + lines, 0)) line = Number(row[1]);
  }
  for (const { place, lines } of blocks) {
    if (line === undefined) break;
    if (line < lines) return new Fault(error, message, [place[0], place[1], place[2] + line]);
    line -= lines;
  }
  if (error.code === 'INVALID_OPTION') return error;
  const files = [...new Set(blocks.map(({ place }) => place[0]))];
  const others = files.length > 1 ? `(or one of the ${files.length - 1} read with it) ` : '';
  return new Fault(error, others + message, [files[0] ?? '']);
}

/** Reads the blocks' rows, and has them used. */
export async function withRows<T>(
  given: Block[],
  dialect: Dialect,
  options: Sorted,
  reading: Reading,
  use: (data: Dataset) => Promise<T>,
): Promise<T> {
  const blocks = given.map((block) => rowsOf(block, dialect));
  const header = dialect.header === undefined ? [] : [Buffer.from(dialect.header, 'latin1')];
  let data: Dataset | undefined;
  let bare: Dataset | undefined;
  try {
    data = await read([...header, ...blocks.map(({ bytes }) => bytes)], dialect, options, reading);
    // A model moves a file's indices to its own base, which positions must not be.
    if (dialect.format === 'vectors') bare = Dataset.from(data.x, data.labels);
    return await use(bare ?? data);
  } catch (error) {
    throw located(error, blocks, header.length, data?.rows);
  } finally {
    bare?.dispose();
    data?.dispose();
  }
}

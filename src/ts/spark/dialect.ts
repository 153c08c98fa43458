// What the first lines of one file show of how all are written.
import { detectFormat } from '../data/detect.js';
import type { Recipe } from '../data/recipe.js';
import type { TableOptions } from '../data/table-options.js';
import { SymSgdError } from '../errors.js';
import {
  forCells,
  latin1,
  located,
  readTableText,
  skip,
  type Block,
  type Dialect,
} from './blocks.js';
import { without, type Sorted } from './options.js';

/** Titles and comments that may stand above a header. */
const MAX_LINES_ABOVE = 200;

interface Found {
  names: string[];
  rows: number;
  options: TableOptions;
}

async function look(pieces: Uint8Array[], given: TableOptions, recipe?: Recipe): Promise<Found> {
  let options: TableOptions = {};
  const data = await readTableText(pieces, given, { recipe }, (reader) => {
    options = reader.dialect() as TableOptions;
  });
  // A later line may yet show that the file is not UTF-8.
  if (/^utf-?8$/i.test(options.encoding ?? '')) delete options.encoding;
  if (data.decimal === ',') options.decimal = ',';
  const found = { names: data.columns.map(({ name }) => name), rows: data.rows, options };
  data.dispose();
  return found;
}

async function ofDelimited(head: Block, table: TableOptions, recipe?: Recipe): Promise<Dialect> {
  const given = forCells(table, false);
  const whole = await look([head.bytes], given, recipe);
  const options = { ...whole.options, header: whole.names.some((name) => name !== '') };
  const first = table.skipLines ?? 0;
  if (!options.header) return { format: 'delimited', options, skipped: first };
  // The header is the line from which on the same table is read.
  for (let skipped = Math.min(head.lines, first + MAX_LINES_ABOVE); skipped > first; skipped--) {
    const [rows, header] = skip(head, skipped);
    if (skipped + whole.rows > head.lines) continue;
    const rest = { ...without(given, 'skipLines'), ...options };
    const part = await look([header, rows.bytes], rest, recipe).catch(() => undefined);
    if (part?.rows === whole.rows && String(part.names) === String(whole.names))
      return { format: 'delimited', options, skipped, header: latin1(header) };
  }
  throw new SymSgdError('UNSUPPORTED', 'on Spark a header must be one line');
}

/** `format` is what the user said, if anything. Parquet is for Spark to read. */
export async function dialectOf(
  head: Block,
  format: string | undefined,
  { table }: Sorted,
  recipe?: Recipe,
): Promise<Dialect | { format: 'parquet' }> {
  const refuse = (what: string): never => {
    const message = `Spark reads Parquet, libsvm, and tables of a row a line, but this is ${what}`;
    throw new SymSgdError('UNSUPPORTED', message);
  };
  try {
    const start = latin1(head.bytes.subarray(0, 64));
    if (start.startsWith('PAR1\x15')) return { format: 'parquet' };
    if (/^(\xff\xfe|\xfe\xff)/.test(start)) refuse('UTF-16');
    const [rows] = skip(head, table.skipLines ?? 0);
    const found = await detectFormat(rows.bytes, { name: head.place[0] });
    const isTable = format === 'table' || Object.keys(table).length > 0 || !!recipe?.columns.length;
    if (found === 'libsvm' && !isTable) return { format: 'libsvm' };
    if (found === 'json' && /^\s*\[\s*(\{|$)/.test(start)) refuse('one JSON array');
    if ((found === 'json' || found === 'fasttext') && table.delimiter === undefined)
      return { format: 'keyed', skipped: table.skipLines ?? 0 };
    if (!['csv', 'libsvm', 'json', 'fasttext'].includes(found)) refuse(`in the format ${found}`);
    return await ofDelimited(head, table, recipe);
  } catch (error) {
    throw located(error, [head], 0);
  }
}

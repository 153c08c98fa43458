// A file or standard input, and which format it is in.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { openSource, type Source } from '../source.js';
import type { TensorFormat } from '../tensor/index.js';
import { UsageError } from './arguments.js';

const TENSOR_FORMATS: readonly TensorFormat[] = [
  'npy',
  'npz',
  'mtx',
  'tns',
  'edgeml-dense',
  'edgeml-sparse',
  'ascii',
];
const FORMATS = ['libsvm', 'table', 'model', 'liblinear', ...TENSOR_FORMATS] as const;
const START_BYTES = 1 << 16;

export type Format = (typeof FORMATS)[number];

const EXTENSIONS: Partial<Record<Format, string[]>> = {
  libsvm: ['svm', 'svmlight'],
  table: ['csv', 'tsv', 'jsonl', 'ndjson', 'json'],
  model: ['symsgd'],
};

export interface Input {
  /** As messages call it. */
  name: string;
  source: Source;
  format: Format;
}

export function isTensorFormat(format: Format): format is TensorFormat {
  return TENSOR_FORMATS.includes(format as TensorFormat);
}

export function formatNamed(name: unknown): Format | undefined {
  if (name === undefined || FORMATS.includes(name as Format)) return name as Format | undefined;
  throw new UsageError(`there is no format ${JSON.stringify(name)}: ${FORMATS.join(', ')}`);
}

export function formatOfExtension(path: string): Format | undefined {
  const extension = /\.(\w+?)(\.gz)?$/.exec(path.toLowerCase())?.[1] ?? '';
  return FORMATS.find((format) => format === extension || EXTENSIONS[format]?.includes(extension));
}

/** Libsvm, unless most lines are clearly not: its reader says best what is wrong with the rest. */
function formatOfText(text: string): Format {
  const lines = text
    .split(/[\r\n]+/, 50)
    .map((line) => line.slice(0, 200).replace(/#.*/, '').trim());
  const rows = lines.filter((line) => line !== '');
  const row = /^([-+.\d]+$|([^\s,;]+|\d+(,\d+)+)\s+(qid|\d+):\S*(\s+\d+(:|$)|$))/;
  return 2 * rows.filter((line) => row.test(line)).length >= rows.length ? 'libsvm' : 'table';
}

function formatOf(start: Uint8Array, path: string): Format {
  // Without its zero bytes, the ASCII of a UTF-16 file reads like any other.
  const text = Buffer.from(start)
    .toString('latin1')
    .replace(/^[\xbb\xbf\xef\xfe\xff]+|\0/g, '');
  if (text.startsWith('SYMSGD') && start[7] === 0) return 'model';
  if (text.startsWith('solver_type ')) return 'liblinear';
  if (text.startsWith('\x93NUMPY')) return 'npy';
  if (/^%%MatrixMarket/i.test(text)) return 'mtx';
  if (text.startsWith('PK') && text.slice(0, 100).includes('.npy')) return 'npz';
  return formatOfExtension(path) ?? formatOfText(text);
}

async function startOf(source: Source): Promise<Uint8Array> {
  const { batches } = await openSource(source, {}, { batchBytes: START_BYTES });
  const start = ((await batches.next()).value as Uint8Array).slice();
  await batches.return(undefined);
  return start;
}

/** A pipe as two sources: one to look at, and then one that gives the same bytes and the rest. */
function twice(pipe: AsyncIterable<Uint8Array>): [look: Source, whole: Source] {
  const chunks = pipe[Symbol.asyncIterator]();
  const seen: Promise<IteratorResult<Uint8Array>>[] = [];
  const look = (): Promise<IteratorResult<Uint8Array>> => {
    const next = chunks.next();
    seen.push(next);
    return next;
  };
  const whole: AsyncIterator<Uint8Array> = {
    next: () => seen.shift() ?? chunks.next(),
    return: chunks.return?.bind(chunks),
  };
  return [
    { [Symbol.asyncIterator]: () => ({ next: look }) },
    { [Symbol.asyncIterator]: () => whole },
  ];
}

/** Looks at the start of a file, unless its format is given. */
export async function openInput(path: string, format?: Format): Promise<Input> {
  const name = path === '-' ? 'standard input' : path;
  if (format) return { name, source: path === '-' ? process.stdin : path, format };
  const stats = path === '-' ? undefined : await stat(path).catch(() => undefined);
  const isPipe = stats && !stats.isFile() && !stats.isDirectory();
  const [look, source] =
    path === '-' ? twice(process.stdin) : isPipe ? twice(createReadStream(path)) : [path, path];
  return { name, source, format: formatOf(await startOf(look), path) };
}

// A file or standard input, and which format it is in.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { detectFormat, type FileFormat } from '../data/detect.js';
import { SymSgdError } from '../errors.js';
import { openSource, type Source } from '../source.js';
import type { TensorFormat } from '../tensor/index.js';
import { UsageError } from './arguments.js';
import { about } from './messages.js';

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

const TABLES: readonly FileFormat[] = ['csv', 'json', 'fasttext', 'parquet', 'arrow', 'xlsx'];

async function isModelJson(source: Source): Promise<boolean> {
  const { batches } = await openSource(source, {}, { batchBytes: 1 << 16 });
  try {
    const head = Buffer.from((await batches.next()).value as Uint8Array).toString();
    return /^\s*\{/.test(head) && /"format"\s*:\s*"symsgd-model"/.test(head);
  } finally {
    await batches.return(undefined);
  }
}

async function formatOf(source: Source, path: string, isFolder: boolean): Promise<Format> {
  const found = await about(path, detectFormat(source, { name: path }));
  if (found === 'json' && !isFolder && (await isModelJson(source))) return 'model';
  const named = formatOfExtension(path);
  // Nothing in the content of these tensors shows what they are.
  if (named === 'ascii' && found !== 'model') return named;
  if (found !== 'binary') return TABLES.includes(found) ? 'table' : (found as Format);
  if (named) return named;
  const message = `${path}: this is not text, nor any format that has a mark: give --format if it is an EdgeML buffer`;
  throw new SymSgdError('UNSUPPORTED', message);
}

/** A pipe as two sources: one to look at, and then one that gives the same bytes and the rest. */
function twice(pipe: AsyncIterable<Uint8Array>): [look: Source, whole: Source] {
  const chunks = pipe[Symbol.asyncIterator]();
  const seen: Promise<IteratorResult<Uint8Array>>[] = [];
  let isLooking = true;
  const look = (): AsyncIterator<Uint8Array> => {
    let at = 0;
    // A decompressor may still read ahead after its look is over.
    const end = Promise.resolve({ done: true, value: undefined } as const);
    return { next: () => (isLooking ? (seen[at++] ??= chunks.next()) : end) };
  };
  const whole: AsyncIterator<Uint8Array> = {
    next() {
      isLooking = false;
      return seen.shift() ?? chunks.next();
    },
    return: chunks.return?.bind(chunks),
  };
  return [{ [Symbol.asyncIterator]: look }, { [Symbol.asyncIterator]: () => whole }];
}

/** Looks at the start of a file, unless its format is given. */
export async function openInput(path: string, format?: Format): Promise<Input> {
  const name = path === '-' ? 'standard input' : path;
  if (format) return { name, source: path === '-' ? process.stdin : path, format };
  const stats = path === '-' ? undefined : await stat(path).catch(() => undefined);
  const isPipe = stats && !stats.isFile() && !stats.isDirectory();
  const [look, source] =
    path === '-' ? twice(process.stdin) : isPipe ? twice(createReadStream(path)) : [path, path];
  return { name, source, format: await formatOf(look, path, stats?.isDirectory() ?? false) };
}

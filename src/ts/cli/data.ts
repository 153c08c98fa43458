// The flags that say how to read rows, and the reading.
import { Dataset } from '../data/dataset.js';
import { readLibsvm, streamLibsvm, type LibsvmOptions } from '../data/libsvm.js';
import { tableOpener } from '../data/parts.js';
import { readAll } from '../data/read.js';
import type { Recipe } from '../data/recipe.js';
import type { DataStream } from '../data/stream.js';
import { TABLE_OPTIONS, type TableOptions } from '../data/table-options.js';
import { streamTable } from '../data/table.js';
import { SymSgdError } from '../errors.js';
import {
  COLUMN_KINDS_FIELDS,
  COLUMN_OPTIONS_FIELDS,
  FEATURE_OPTIONS_FIELDS,
  LIBSVM_OPTIONS_FIELDS,
  TABLE_OPTIONS_FIELDS,
  TEXT_OPTIONS_FIELDS,
} from '../generated/options.js';
import type { RowReader } from '../generated/wasm.js';
import { datasetsOf, settingsFor, tableStreamFor } from '../learn/scoring.js';
import { checkOptions, type LongCallOptions } from '../options.js';
import { readMatrixOfRows } from '../tensor/files.js';
import { UsageError, kebab, type Flag, type Parsed } from './arguments.js';
import { formatNamed, isTensorFormat, openInput, type Format, type Input } from './input.js';
import { about } from './messages.js';
import { flagsOf, optionsOf } from './option-flags.js';
import { ProgressBar } from './terminal.js';

type Flags = Parsed['flags'];

const READING = { ...COLUMN_KINDS_FIELDS, ...COLUMN_OPTIONS_FIELDS, ...TABLE_OPTIONS_FIELDS };
const FEATURES = { ...FEATURE_OPTIONS_FIELDS, ...TEXT_OPTIONS_FIELDS };

const LIBSVM_FLAGS = flagsOf('Reading libsvm', LIBSVM_OPTIONS_FIELDS);
const TABLE_FLAGS = flagsOf('Reading a table', {
  ...READING,
  lines: { type: 'boolean', help: 'each line is one text, with no label' },
});

export const READING_FLAGS: Record<string, Flag> = {
  format: { value: 'NAME', help: 'libsvm, table, or a tensor format (default: guess)' },
  ...LIBSVM_FLAGS,
  ...TABLE_FLAGS,
};

/** For commands that fit a recipe. */
export const TEXT_FLAGS = flagsOf('Features', FEATURES);

const givenOf = (flags: Flags, ...groups: object[]): string | undefined =>
  groups.flatMap((group) => Object.keys(group)).find((name) => flags[name] !== undefined);

export const libsvmOptions = (flags: Flags): LibsvmOptions =>
  optionsOf(flags, LIBSVM_OPTIONS_FIELDS);

export function tableOptions(flags: Flags): TableOptions {
  const options: TableOptions = {
    ...(flags.lines ? { delimiter: '', header: false, quotes: false } : {}),
    ...optionsOf(flags, { ...READING, ...FEATURES }),
  };
  if (options.delimiter === 'tab' || options.delimiter === '\\t') options.delimiter = '\t';
  checkOptions('a table', options, TABLE_OPTIONS);
  return options;
}

/** Opens a file of rows. A flag that only one format has says that it is in that one. */
export async function openRows(path: string, flags: Flags, known?: Format): Promise<Input> {
  const forTable = givenOf(flags, TABLE_FLAGS, TEXT_FLAGS);
  const forLibsvm = givenOf(flags, LIBSVM_FLAGS);
  const implied = forTable ? 'table' : forLibsvm ? 'libsvm' : undefined;
  const input = await openInput(path, formatNamed(flags.format) ?? known ?? implied);
  const idle = (input.format !== 'table' && forTable) || (input.format !== 'libsvm' && forLibsvm);
  if (idle) throw new UsageError(`--${kebab(idle)} does not apply to the format ${input.format}`);
  return input;
}

/** How a table was found to be written. */
export interface Dialect {
  /** Missing for Parquet and Arrow. */
  encoding?: string;
  /** Missing for JSON too. */
  delimiter?: string;
}

interface Reading {
  /** Of the model that the rows are for. It knows which column is the label, and what names a header has. */
  recipe?: Recipe;
  onDialect?: (dialect: Dialect) => void;
}

async function readTableRows(
  { source }: Input,
  flags: Flags,
  { recipe, onDialect }: Reading,
  options: LongCallOptions,
): Promise<Dataset> {
  const label = recipe?.columns.find(({ kind }) => kind === 'label');
  const given = tableOptions(flags);
  const open = tableOpener(source, { ...given, label: given.label ?? label?.name });
  const settings = settingsFor(recipe, given);
  const describe = (reader: RowReader): void => {
    onDialect?.(reader.dialect() as Dialect);
  };
  return Dataset.adopt(
    await readAll(open, (wasm) => wasm.tableReader(settings, 'file'), options, describe),
  );
}

export async function readRows(
  input: Input,
  flags: Flags,
  reading: Reading = {},
): Promise<Dataset> {
  const { name, source, format } = input;
  const bar = new ProgressBar();
  const options: LongCallOptions = {
    onProgress: ({ done, total }) => bar.show(`reading ${name}`, total && done / total),
  };
  const read = async (): Promise<Dataset> => {
    if (format === 'table') return readTableRows(input, flags, reading, options);
    if (format === 'libsvm') return readLibsvm(source, { ...libsvmOptions(flags), ...options });
    if (isTensorFormat(format))
      return Dataset.from(await readMatrixOfRows(source, { format, ...options }));
    throw new SymSgdError('INVALID_DATA', 'this is a model, where rows were expected');
  };
  return about(name, read()).finally(() => bar.clear());
}

/** Reads a file for the model whose recipe this is. */
export async function readData(path: string, flags: Flags, recipe?: Recipe): Promise<Dataset> {
  return readRows(
    await openRows(path, flags, recipe?.columns.length ? 'table' : undefined),
    flags,
    { recipe },
  );
}

/** A file's rows for the model whose recipe this is, a chunk at a time. */
export async function* chunksOf(
  path: string,
  flags: Flags,
  recipe: Recipe,
): AsyncGenerator<Dataset> {
  const input = await openRows(path, flags, recipe.columns.length ? 'table' : undefined);
  const { name, source, format } = input;
  if (format !== 'table' && format !== 'libsvm') {
    yield await readRows(input, flags);
    return;
  }
  const stream =
    format === 'table'
      ? tableStreamFor(recipe, source, tableOptions(flags))
      : streamRows(input, flags);
  const bar = new ProgressBar();
  const chunks = datasetsOf(stream, {
    onProgress: ({ done, total }) => bar.show(`reading ${name}`, total && done / total),
  });
  try {
    for (;;) {
      const next = await about(name, chunks.next()).finally(() => bar.clear());
      if (next.done) return;
      yield next.value;
    }
  } finally {
    await chunks.return(undefined);
  }
}

export function streamRows({ source, format }: Input, flags: Flags): DataStream {
  if (format === 'table') return streamTable(source, tableOptions(flags));
  if (format === 'libsvm') return streamLibsvm(source, libsvmOptions(flags));
  throw new UsageError(`--memory-budget does not apply to the format ${format}`);
}

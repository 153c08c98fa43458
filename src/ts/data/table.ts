import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import type { Source } from '../source.js';
import { Dataset } from './dataset.js';
import { readAll } from './read.js';
import { DataStream } from './stream.js';
import { TABLE_OPTIONS, readerSettings, type TableOptions } from './table-options.js';

/** Reads CSV, TSV or JSON Lines into memory. The data set's `columns` say what was inferred. */
export async function readTable(
  source: Source,
  options: TableOptions & LongCallOptions = {},
): Promise<Dataset> {
  checkOptions('readTable', options, { ...TABLE_OPTIONS, ...LONG_CALL });
  const settings = readerSettings(options);
  return Dataset.adopt(
    await readAll(source, (wasm) => wasm.tableReader(settings, 'file'), options),
  );
}

/** A table of any size, for `train`. Nothing is read until then. */
export function streamTable(source: Source, options: TableOptions = {}): DataStream {
  checkOptions('streamTable', options, TABLE_OPTIONS);
  const settings = readerSettings(options);
  return new DataStream(source, (wasm) => wasm.tableReader(settings, 'stream'));
}

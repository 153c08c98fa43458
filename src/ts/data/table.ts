import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import { Dataset } from './dataset.js';
import { tableOpener, type TableSource } from './parts.js';
import { readAll } from './read.js';
import { DataStream } from './stream.js';
import { TABLE_OPTIONS, readerSettings, type TableOptions } from './table-options.js';

/**
 * Reads CSV, TSV, JSON Lines, Parquet, Arrow, xlsx or fastText lines into memory. The data set's
 * `columns` say what was inferred, and its `warnings` what is in doubt.
 */
export async function readTable(
  source: TableSource,
  options: TableOptions & LongCallOptions = {},
): Promise<Dataset> {
  checkOptions('readTable', options, { ...TABLE_OPTIONS, ...LONG_CALL });
  const settings = readerSettings(options);
  const open = tableOpener(source, options);
  return Dataset.adopt(await readAll(open, (wasm) => wasm.tableReader(settings, 'file'), options));
}

/** A table of any size, for `train`. Nothing is read until then. */
export function streamTable(source: TableSource, options: TableOptions = {}): DataStream {
  checkOptions('streamTable', options, TABLE_OPTIONS);
  const settings = readerSettings(options);
  const open = tableOpener(source, options);
  return new DataStream(source, (wasm) => wasm.tableReader(settings, 'stream'), open);
}

import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import { copyIn } from '../runtime/bytes.js';
import { call } from '../runtime/engine.js';
import { openSource, type Source } from '../source.js';
import { isLocation, partsOf } from './parts.js';

/**
 * `readTable` reads the first six; `csv` stands for any delimiter. `readTensor` reads the last
 * five, where `binary` is anything that has no magic bytes and is not text. Later releases may add
 * more.
 */
export type FileFormat =
  | 'csv'
  | 'json'
  | 'fasttext'
  | 'parquet'
  | 'arrow'
  | 'xlsx'
  | 'libsvm'
  | 'model'
  | 'liblinear'
  | 'npy'
  | 'npz'
  | 'mtx'
  | 'tns'
  | 'binary';

const HEAD_BYTES = 1 << 16;

/**
 * Detects a file's format from its first bytes, or from its name if they are ambiguous. For a
 * format that cannot be read, it rejects with `UNSUPPORTED` and names it. A stream is consumed.
 */
export async function detectFormat(
  source: Source,
  options: { name?: string } & LongCallOptions = {},
): Promise<FileFormat> {
  checkOptions('detectFormat', options, { name: 'string', ...LONG_CALL });
  const first = (await partsOf(source))[0]?.source ?? source;
  const name = options.name ?? (isLocation(first) ? first : (first as { name?: string }).name);
  const extension = /\.(\w+?)(\.gz)?$/.exec(String(name).toLowerCase())?.[1] ?? '';
  const { batches } = await openSource(first, options, { batchBytes: HEAD_BYTES });
  try {
    const head = (await batches.next()).value as Uint8Array;
    return call((wasm) => wasm.detectFormat(copyIn(head), extension)) as FileFormat;
  } finally {
    await batches.return(undefined);
  }
}

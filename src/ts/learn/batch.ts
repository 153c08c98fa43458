// The arguments of `partialFit`.

import { Dataset } from '../data/dataset.js';
import { readFew, readItems } from '../data/items.js';
import type { Label } from '../data/labels.js';
import type { SparseRow } from '../data/rows.js';
import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, type OptionKinds } from '../options.js';
import { Handle } from '../runtime/handle.js';
import type { PartialFitOptions } from './types.js';

/** So few records are read sooner on this thread than on a worker. */
const FEW_RECORDS = 64;

/** @internal */
export const PARTIAL_FIT_OPTIONS: OptionKinds<PartialFitOptions> = {
  ...LONG_CALL,
  grow: 'boolean',
  halfLife: 'number',
};

/**
 * Records as they are now. Without the key of a `label`, they are `{ indices, values, label }`.
 * @internal
 */
export async function readBatch(
  records: readonly unknown[],
  label: string | undefined,
  signal: AbortSignal | undefined,
): Promise<Handle<Wasm.Data>> {
  if (label !== undefined) {
    const isFew = records.length <= FEW_RECORDS;
    return new Handle(
      isFew ? readFew(records, label) : await readItems(records, 'object', { label, signal }),
      'batch',
    );
  }
  const rows = records as (SparseRow & { label: Label })[];
  const data = Dataset.from(
    rows,
    rows.map((row?: { label: Label }) => row?.label as Label),
  );
  try {
    return new Handle(data.snapshot(), 'batch');
  } finally {
    data.dispose();
  }
}

// Files that are streamed without being asked to, since their rows would not fit in memory.
import { stat } from 'node:fs/promises';
import { partsOf } from '../data/parts.js';
import type { TrainOptions } from '../learn/options.js';
import { choosesTerms } from '../learn/plan.js';
import type { Input } from './input.js';

/** Rows and their features take two to four times the bytes of their text, and wasm has 4 GiB. */
const MAX_TEXT_BYTES = 1e9;
/** About how many bytes of text one of these stands for. */
const PACKED = { names: /\.(gz|parquet)$/i, ratio: 4 };
const MEMORY_BUDGET = 1 << 28;

export const canStream = ({ source, format }: Input): boolean =>
  typeof source === 'string' && (format === 'table' || format === 'libsvm');

export async function isTooLarge(input: Input): Promise<boolean> {
  let bytes = 0;
  for (const { source } of canStream(input) ? await partsOf(input.source) : []) {
    const path = source as string;
    const size = (await stat(path).catch(() => undefined))?.size ?? 0;
    bytes += size * (PACKED.names.test(path) ? PACKED.ratio : 1);
  }
  return bytes > MAX_TEXT_BYTES;
}

/** Each further pass would read the whole file again, and over so many rows one comes near the optimum. */
export function forStreaming(
  { format }: Input,
  options: TrainOptions,
): [TrainOptions, note: string] {
  const isOnePass = [options.passes, options.gap, options.resume].every((it) => it === undefined);
  const note = `the rows do not fit in memory, so they are streamed${isOnePass ? ', for one pass: give --passes for more' : ''}`;
  const autoFeatures = options.autoFeatures ?? (format === 'table' && choosesTerms(options));
  const onePass = { passes: 1, autoFeatures };
  return [{ ...options, memoryBudget: MEMORY_BUDGET, ...(isOnePass && onePass) }, note];
}

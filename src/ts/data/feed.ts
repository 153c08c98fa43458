// What a reader is fed: bytes to parse, or a step such as adding typed columns.
import type * as Wasm from '../generated/wasm.js';
import type { LongCallOptions } from '../options.js';
import { copyIn } from '../runtime/bytes.js';
import { openSource, type Reading, type Source } from '../source.js';

/** A job that, like `feed`, returns the bytes that the reader then holds. @internal */
export interface Step {
  /** Roughly the equivalent size in bytes of text. */
  length: number;
  start(reader: Wasm.RowReader): Wasm.Job;
}

/** @internal */
export type Batch = Uint8Array | Step;

/** @internal */
export interface Feed {
  /** Leaving a loop over the batches, in any way, closes the source. */
  batches: AsyncGenerator<Batch>;
  plainLength?: number | undefined;
}

/** @internal */
export type Opener = (options: LongCallOptions, reading: Reading) => Promise<Feed>;

/** @internal */
export function openFeed(
  source: Source | Opener,
  options: LongCallOptions,
  reading: Reading,
): Promise<Feed> {
  return typeof source === 'function'
    ? source(options, reading)
    : openSource(source, options, reading);
}

/** @internal */
export const startFeeding = (reader: Wasm.RowReader, batch: Batch): Wasm.Job =>
  'start' in batch ? batch.start(reader) : reader.feed(copyIn(batch));

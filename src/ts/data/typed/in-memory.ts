// What `Dataset.fromArrow` is given, as a reader's feed.
import { SymSgdError } from '../../errors.js';
import type { LongCallOptions } from '../../options.js';
import { asBytes, describe, isObject } from '../../values.js';
import type { Batch, Opener } from '../feed.js';
import type { ColumnKey } from '../table-options.js';
import { buffersOf, isArrowTable, type ArrowTable } from './arrow.js';
import { Decoders, stepsFrom, type Decoder } from './decoders.js';
import { inMemory } from './ranges.js';

/** A table, a data frame of Polars, or the bytes of an IPC file or stream. */
export type ArrowSource = ArrowTable | { writeIPC(): Uint8Array } | Uint8Array | ArrayBuffer;

/** Polars writes on the calling thread, so it is asked for this many cells at a time. */
const FRAME_CELLS = 1 << 18;

interface Frame {
  writeIPC(): unknown;
  slice?: (offset: number, length: number) => Frame;
  height?: number;
  width?: number;
}

/** A frame is a Proxy that answers `in` only for its columns. */
const isFrame = (source: unknown): source is Frame =>
  isObject(source) && typeof (source as Partial<Frame>).writeIPC === 'function';

function* slicesOf(frame: Frame): Generator {
  const { height = 0, width = 1 } = frame;
  const step = Math.ceil(FRAME_CELLS / width);
  if (!frame.slice || height <= step) yield frame.writeIPC();
  else for (let start = 0; start < height; start += step) yield frame.slice(start, step).writeIPC();
}

/** Gives the decoder each of the source's parts in turn. */
async function* parts(source: unknown, decoder: Decoder): AsyncGenerator<void> {
  if (isArrowTable(source)) {
    for (const { pieces, shape } of buffersOf(source)) {
      await decoder.load(inMemory(pieces));
      await decoder.ask('beginBuffers', shape);
      yield;
    }
    return;
  }
  for (const file of isFrame(source) ? slicesOf(source) : [source]) {
    const bytes = asBytes(file);
    if (!bytes) {
      const message = `fromArrow takes an Arrow table, a Polars data frame or IPC bytes, not ${describe(source)}: for rows as objects, use fromRecords`;
      throw new SymSgdError('INVALID_DATA', message);
    }
    await decoder.load(inMemory([bytes]));
    await decoder.ask('openArrow');
    yield;
  }
}

/** Progress counts rows. @internal */
export function arrowOpener(source: ArrowSource, label: ColumnKey | undefined): Opener {
  const total = isArrowTable(source)
    ? source.numRows
    : isFrame(source)
      ? (source as Frame).height
      : undefined;
  async function* batches({ signal, onProgress }: LongCallOptions): AsyncGenerator<Batch> {
    const decoders = new Decoders({ label }, signal);
    try {
      const [decoder] = await decoders.start('Arrow data');
      let done = 0;
      for (const loading = parts(source, decoder); !(await loading.next()).done;) {
        for await (const step of stepsFrom([decoder])) {
          yield step;
          done += step.rows;
          onProgress?.({ done, ...(total !== undefined && { total }) });
        }
      }
    } finally {
      decoders.close();
    }
  }
  return (options) => Promise.resolve({ batches: batches(options) });
}

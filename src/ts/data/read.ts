import type * as Wasm from '../generated/wasm.js';
import type { LongCallOptions } from '../options.js';
import { copyIn } from '../runtime/bytes.js';
import { call, type Bindings } from '../runtime/engine.js';
import { Handle } from '../runtime/handle.js';
import { runJob, warmUp } from '../runtime/job.js';
import { feedBatches, openSource, type Source } from '../source.js';

/** A format's reader in Rust. @internal */
export interface Reader {
  /** A job that gives the bytes held by the rows read so far. */
  feed(chunk: Wasm.Bytes): Wasm.Job;
  /** A job that gives the rows read since the last call. */
  take(atEnd: boolean): Wasm.Job;
  free(): void;
}

/** @internal */
export type CreateReader<R = Reader> = (wasm: Bindings, expectedBytes: number | undefined) => R;

/** Reads a whole source into memory. @internal */
export async function readAll<R extends Reader>(
  source: Source,
  create: CreateReader<R>,
  options: LongCallOptions,
  atEnd?: (reader: R) => void,
): Promise<Wasm.Data> {
  warmUp();
  const { signal } = options;
  let held = 0;
  const opened = await openSource(source, options, { rowBytes: () => held });
  let reader: Handle<R> | undefined;
  const raw = (): R =>
    (reader ??= new Handle(
      call((wasm) => create(wasm, opened.plainLength)),
      'reader',
    )).raw;
  try {
    await feedBatches(opened, async (batch) => {
      held = await runJob<number>(() => raw().feed(copyIn(batch)), { signal });
    });
    const data = await runJob<Wasm.Data>(() => raw().take(true), { signal });
    call(() => atEnd?.(raw()));
    return data;
  } finally {
    reader?.dispose();
  }
}

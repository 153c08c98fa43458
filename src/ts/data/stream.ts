import type * as Wasm from '../generated/wasm.js';
import type { LongCallOptions } from '../options.js';
import { call } from '../runtime/engine.js';
import { Handle } from '../runtime/handle.js';
import { runJob } from '../runtime/job.js';
import { canReopen, type Source } from '../source.js';
import { openFeed, startFeeding, type Opener } from './feed.js';
import type { CreateReader } from './read.js';

/** Rows that have been read, and whether they are a source's last. @internal */
export interface Chunk {
  data: Handle<Wasm.Data>;
  isLast: boolean;
}

/** A source that `train` reads as it goes, holding only what its `memoryBudget` allows. */
export class DataStream {
  /** Whether the source gives the same rows when it is opened again. @internal */
  readonly canReopen: boolean;
  /** @internal */
  readonly isTable: boolean;
  readonly #source: Source | Opener;
  readonly #create: CreateReader;

  /** @internal */
  constructor(source: Source | readonly Source[], create: CreateReader, open?: Opener) {
    this.isTable = open !== undefined;
    this.canReopen = [source].flat().every(canReopen);
    this.#source = open ?? (source as Source);
    this.#create = create;
  }

  /** Reads a table once, and gives a random sample of its rows in about `bytes`. @internal */
  async sample(bytes: number, { signal }: LongCallOptions): Promise<Handle<Wasm.Data>> {
    const batchBytes = Math.min(1 << 20, Math.ceil(bytes / 8));
    const reader = new Handle(
      call((wasm) => this.#create(wasm, undefined)),
      'reader',
    );
    const step = (start: () => Wasm.Job): Promise<number> => runJob(start, { signal });
    try {
      let held = 0;
      let dropped = 0;
      let limit = bytes;
      const rowBytes = (): number => dropped + held;
      const { batches } = await openFeed(this.#source, { signal }, { batchBytes, rowBytes });
      for await (const batch of batches) {
        held = await step(() => startFeeding(reader.raw, batch));
        // Most rows are now passed over unseen, but they are no padding.
        if (dropped > 0) dropped += batch.length;
        if (held < limit) continue;
        dropped += held;
        held = await step(() => reader.raw.thin(bytes, false));
        dropped -= held;
        limit = Math.max(bytes, 2 * held);
      }
      await step(() => reader.raw.thin(bytes, true));
      return new Handle(
        await runJob<Wasm.Data>(() => reader.raw.take(false), { signal }),
        'sample',
      );
    } finally {
      reader.dispose();
    }
  }

  /**
   * Reads the source once, in chunks of at most about `firstBytes` of rows and then `chunkBytes`.
   * `leastBytes` raises both for a wide table. Chunk boundaries depend only on the source's bytes. The caller disposes of each chunk.
   * @internal
   */
  async *chunks(
    firstBytes: number,
    chunkBytes: number,
    options: LongCallOptions,
    leastBytes: (columns: number) => number = () => 0,
  ): AsyncGenerator<Chunk> {
    const { signal } = options;
    // Rows take at most twice the bytes of their text, so one batch is a quarter of a chunk.
    const batchBytes = Math.min(1 << 20, Math.ceil(chunkBytes / 8));
    const reader = new Handle(
      call((wasm) => this.#create(wasm, undefined)),
      'reader',
    );
    const take = async (isLast: boolean): Promise<Chunk> => {
      const data = await runJob<Wasm.Data>(() => reader.raw.take(isLast), { signal });
      return { data: new Handle(data, 'chunk'), isLast };
    };
    try {
      let held = 0;
      let taken = 0;
      let limit = firstBytes;
      const rowBytes = (): number => taken + held;
      const { batches } = await openFeed(this.#source, options, { batchBytes, rowBytes });
      for await (const batch of batches) {
        const least = leastBytes(reader.use((raw) => raw.width()));
        if (held + 2 * batch.length > Math.max(limit, least) && held > 0 && batch.length > 0) {
          yield await take(false);
          taken += held;
          limit = chunkBytes;
        }
        held = await runJob<number>(() => startFeeding(reader.raw, batch), { signal });
      }
      yield await take(true);
    } finally {
      reader.dispose();
    }
  }
}

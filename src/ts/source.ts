import { throwIfAborted, unlessAborted } from './abort.js';
import { SymSgdError, messageOf } from './errors.js';
import type { LongCallOptions } from './options.js';
import type { Bytes, Platform } from './platform/platform.js';
import { readStream } from './platform/streams.js';
import { engine } from './runtime/engine.js';
import { gunzip } from './runtime/gunzip.js';
import { asBytes, describe, isObject, tagOf } from './values.js';

/** Where bytes come from. A string is a path in Node and a URL in a page. Gzip is detected. */
export type Source =
  | string
  | URL
  | Blob
  | Response
  | ReadableStream<Uint8Array>
  | AsyncIterable<Uint8Array>
  | Uint8Array
  | ArrayBuffer;

const BATCH_BYTES = 1 << 20;
/** Real data shrinks by 3 to 20 times, and a file made to keep a reader busy by 1,000. */
const MAX_EXPANSION = 100;
const SPARE_BYTES = { rows: 2 ** 28, whole: 2 ** 31 };

// eslint-disable-next-line @typescript-eslint/require-await
async function* fromMemory(...chunks: Uint8Array[]): AsyncGenerator<Uint8Array> {
  yield* chunks;
}

function fromResponse(response: Response): Bytes {
  const chunks = response.body ? readStream(response.body) : fromMemory();
  if (!response.ok) {
    closeChunks(chunks);
    throw new Error(`the server answered ${response.status}`);
  }
  // With a content encoding, the header counts other bytes than we are given. A page is shown
  // another origin's length, but not its encoding.
  const isHidden = response.type === 'cors' && typeof location !== 'undefined';
  const isPlain =
    (response.headers.get('content-encoding') ?? (!isHidden && 'identity')) === 'identity';
  return {
    chunks,
    length: (isPlain && Number(response.headers.get('content-length'))) || undefined,
  };
}

function fromIterable(source: AsyncIterable<Uint8Array> & { destroy?: () => void }): Bytes {
  const iterator = source[Symbol.asyncIterator]();
  let isOver = false;
  const chunks: Bytes['chunks'] = {
    async next() {
      const step = await iterator.next();
      isOver = step.done ?? false;
      return step;
    },
    async return() {
      // A Node stream's iterator does this itself, but not before its first read or during one.
      if (!isOver && 'readable' in source) source.destroy?.();
      await iterator.return?.();
      return { done: true, value: undefined };
    },
  };
  return { chunks };
}

/** Not awaited: a source that is stuck in a read would not answer. */
function closeChunks(chunks: Bytes['chunks']): void {
  chunks.return?.().catch(() => undefined);
}

async function open(source: unknown, platform: Platform, signal?: AbortSignal): Promise<Bytes> {
  if (typeof source === 'string' || tagOf(source) === 'URL') {
    const location = source as string | URL;
    const isFile =
      typeof location === 'string'
        ? !/^https?:\/\//i.test(location)
        : location.protocol === 'file:';
    if (isFile && platform.openFile) return platform.openFile(location);
    return fromResponse(await fetch(location, { signal }));
  }
  const bytes = asBytes(source);
  if (bytes) return { chunks: fromMemory(bytes), length: bytes.length };
  if (isObject(source)) {
    if ('getReader' in source) return { chunks: readStream(source as ReadableStream<Uint8Array>) };
    if ('ok' in source && 'body' in source) return fromResponse(source as Response);
    if ('stream' in source && 'size' in source) {
      return { chunks: readStream((source as Blob).stream()), length: (source as Blob).size };
    }
    if (Symbol.asyncIterator in source) return fromIterable(source as AsyncIterable<Uint8Array>);
  }
  throw new SymSgdError(
    'INVALID_DATA',
    'a source is a path, URL, Blob, Response, ReadableStream, async iterable of bytes or ' +
      `Uint8Array, not ${describe(source)}`,
  );
}

function unreadable(source: unknown, cause: unknown, what = 'could not be read'): SymSgdError {
  if (cause instanceof SymSgdError) return cause;
  const name =
    typeof source === 'string' || tagOf(source) === 'URL'
      ? JSON.stringify(String(source).slice(0, 200))
      : 'the source';
  return new SymSgdError('IO_ERROR', `${name} ${what}: ${messageOf(cause)}`, { cause });
}

/** Whether opening the source again gives the same bytes from their start. @internal */
export function canReopen(source: Source): boolean {
  const isBlob = isObject(source) && 'stream' in source && 'size' in source;
  return typeof source === 'string' || tagOf(source) === 'URL' || isBlob || !!asBytes(source);
}

/** Closes a stream that was handed over, and will not be read after all. @internal */
export function discardSource(source: Source): void {
  if (canReopen(source)) return;
  open(source, engine().configuration.platform)
    .then(({ chunks }) => closeChunks(chunks))
    .catch(() => undefined);
}

/** A source's plain bytes. @internal */
export interface OpenSource {
  /** Arrays of about `batchBytes`. One is valid only until the next is asked for. */
  batches: AsyncGenerator<Uint8Array>;
  /** About how many bytes there are in all, if that is known. Never trust it for more than a hint. */
  plainLength: number | undefined;
}

/** @internal */
export interface Reading {
  batchBytes?: number;
  /** The bytes of the rows found so far, from a reader that can tell. */
  rowBytes?: () => number;
}

/** Text that gives rows may shrink as well as it likes, so that only padding is refused. */
function checkExpansion(plain: number, stored: number, rowBytes: number | undefined): void {
  const spare = rowBytes === undefined ? SPARE_BYTES.whole : SPARE_BYTES.rows;
  if (plain <= spare + MAX_EXPANSION * Math.max(stored, rowBytes ?? 0)) return;
  throw new SymSgdError(
    'LIMIT_EXCEEDED',
    `the gzip data expands past the limit of ${MAX_EXPANSION} times its size plus ` +
      `${spare / 2 ** 20} MiB: if you trust it, gunzip it first`,
  );
}

/**
 * Opens a source, gunzips it if need be, and reports the bytes read. Leaving the loop over
 * `batches`, in any way, closes the source.
 * @internal
 */
export async function openSource(
  source: Source,
  { signal, onProgress }: LongCallOptions,
  { batchBytes = BATCH_BYTES, rowBytes }: Reading = {},
): Promise<OpenSource> {
  throwIfAborted(signal);
  const { platform } = engine().configuration;
  const opening = open(source, platform, signal);
  const opened = await unlessAborted(opening, signal).catch((cause: unknown) => {
    // It may yet open, with nobody to read it.
    opening.then(({ chunks }) => closeChunks(chunks)).catch(() => undefined);
    throw unreadable(source, cause);
  });
  let isClosed = false;
  const close = (): void => {
    if (!isClosed) closeChunks(opened.chunks);
    isClosed = true;
  };
  let done = 0;
  let isOver = false;

  async function next(): Promise<Uint8Array | undefined> {
    if (isOver) return undefined;
    let step: IteratorResult<unknown>;
    try {
      step = await unlessAborted(opened.chunks.next(), signal);
    } catch (cause) {
      close();
      throw unreadable(source, cause);
    }
    isOver = step.done ?? false;
    if (isOver) return undefined;
    const chunk = asBytes(step.value);
    if (chunk) return chunk;
    close();
    throw new SymSgdError('INVALID_DATA', `a source must give bytes, not ${describe(step.value)}`);
  }

  // Two bytes tell gzip. A short first chunk is copied, since its source may reuse the array.
  let head = (await next()) ?? new Uint8Array();
  while (head.length < 2) {
    const start = [...head];
    const more = await next();
    if (!more) break;
    head = new Uint8Array(start.length + more.length);
    head.set(start);
    head.set(more, start.length);
  }
  const gzipped = head[0] === 0x1f && head[1] === 0x8b;

  async function* stored(): AsyncGenerator<Uint8Array> {
    for (let chunk: Uint8Array | undefined = head; chunk; chunk = await next()) {
      for (let start = 0; start < chunk.length; start += batchBytes) {
        const piece = chunk.subarray(start, start + batchBytes);
        done += piece.length;
        yield piece;
      }
    }
  }

  async function* plain(): AsyncGenerator<Uint8Array> {
    try {
      yield* gzipped ? gunzip(stored()) : stored();
    } catch (cause) {
      // Gunzip calls damage a parse error.
      const isDamage = cause instanceof SymSgdError && cause.code === 'PARSE_ERROR';
      throw unreadable(
        source,
        isDamage ? new Error(cause.message) : cause,
        'is gzip, but damaged or cut short',
      );
    } finally {
      close();
    }
  }

  async function* batches(): AsyncGenerator<Uint8Array> {
    const batch: Uint8Array = new Uint8Array(batchBytes);
    let filled = 0;
    let given = 0;
    const full = (bytes = batch.subarray(0, filled)): Uint8Array => {
      throwIfAborted(signal);
      checkExpansion((given += bytes.length), done, rowBytes?.());
      // A file may have grown since it was opened.
      const total = opened.length;
      onProgress?.(total === undefined || done > total ? { done } : { done, total });
      return bytes;
    };
    for await (let chunk of plain()) {
      if (filled === 0 && chunk.length === batchBytes) {
        yield full(chunk);
        continue;
      }
      while (chunk.length > 0) {
        const taken = chunk.subarray(0, batchBytes - filled);
        batch.set(taken, filled);
        filled += taken.length;
        chunk = chunk.subarray(taken.length);
        if (filled < batchBytes) break;
        yield full();
        filled = 0;
      }
    }
    yield full();
  }

  // A generator's own `return` does nothing before its first step, and waits for one under way.
  const all = batches();
  const leave = all.return.bind(all);
  all.return = (value) => {
    close();
    return leave(value);
  };
  return {
    batches: all,
    plainLength: opened.plainLength ?? (gzipped ? undefined : opened.length),
  };
}

/**
 * Feeds each batch to a job, and reads the next batch while that job runs. `feed` must copy the
 * batch before it first waits, as `runJob` with `copyIn` does.
 * @internal
 */
export async function feedBatches<Batch>(
  { batches }: { batches: AsyncGenerator<Batch> },
  feed: (batch: Batch) => Promise<unknown>,
): Promise<void> {
  const { platform } = engine().configuration;
  let running: Promise<unknown> = Promise.resolve();
  try {
    for (;;) {
      // Node delivers a quick worker's messages one after another, and would run no timer between.
      const [next] = await Promise.all([batches.next(), running, platform.nextTurn()]);
      if (next.done) return;
      running = feed(next.value);
    }
  } finally {
    batches.return(undefined).catch(() => undefined);
    await running.catch(() => undefined);
  }
}

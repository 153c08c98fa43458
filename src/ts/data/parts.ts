// A table's sources, one after another, each read by its own format.
import { throwIfAborted } from '../abort.js';
import { SymSgdError } from '../errors.js';
import type { LongCallOptions } from '../options.js';
import { copyIn } from '../runtime/bytes.js';
import { call, engine } from '../runtime/engine.js';
import {
  discardSource,
  openSource,
  type OpenSource,
  type Reading,
  type Source,
} from '../source.js';
import { tagOf } from '../values.js';
import type { Batch, Opener } from './feed.js';
import type { TableOptions } from './table-options.js';
import { stepsOf, type TypedRows } from './typed/cells.js';
import { bytesOf, rangesOf } from './typed/ranges.js';

/** A file, a folder of files (in Node), or a list of either. */
export type TableSource = Source | readonly Source[];

/** @internal */
export const isLocation = (source: unknown): source is string | URL =>
  typeof source === 'string' || tagOf(source) === 'URL';

/** The sources as a flat list, with each folder replaced by its files. @internal */
export async function partsOf(sources: TableSource): Promise<Source[]> {
  const { files } = engine().configuration.platform;
  const given = (Array.isArray(sources) ? sources : [sources]) as Source[];
  if (given.length === 0) throw new SymSgdError('INVALID_DATA', 'the list of sources is empty');
  const parts: Source[][] = [];
  for (const source of given)
    parts.push((isLocation(source) ? await files?.list(source) : undefined) ?? [source]);
  return parts.flat();
}

/** What a message calls one of several sources. */
function nameOf(source: Source, at: number): string {
  const name = isLocation(source) ? String(source) : (source as { name?: unknown }).name;
  const base = typeof name === 'string' && /[^/\\]{1,100}$/.exec(name.replace(/\?.*/, ''))?.[0];
  return base ? JSON.stringify(base) : `source ${at}`;
}

function within(name: string, error: unknown): unknown {
  if (name && error instanceof SymSgdError && error.code !== 'ABORTED')
    error.message = `in ${name}: ${error.message}`;
  return error;
}

/** The libraries for these formats are loaded only when a file needs them. */
async function* typedRows(
  format: 'parquet' | 'arrow',
  source: Source,
  head: Uint8Array,
  { batches }: OpenSource,
): AsyncGenerator<TypedRows> {
  if (format === 'arrow') {
    const bytes = await bytesOf(head, batches);
    yield* (await import('./typed/arrow-file.js')).readArrow(bytes);
    return;
  }
  const file = await rangesOf(source, head, batches);
  try {
    yield* (await import('./typed/parquet.js')).readParquet(file);
  } finally {
    await file.close();
  }
}

/** `label` is the column whose lists are labels, and not several columns. */
type Opening = Pick<TableOptions, 'label'>;

class Parts {
  /** The source that is being read. */
  current: OpenSource | undefined;
  readonly #unopened: Set<Source>;
  readonly #options: LongCallOptions;
  readonly #reading: Reading;
  readonly #opening: Opening;
  /** The bytes of the earlier parts. `#done` counts the current part's. */
  #before = 0;
  #done = 0;
  #names: readonly string[] | undefined;

  constructor(given: TableSource, options: LongCallOptions, reading: Reading, opening: Opening) {
    this.#options = options;
    this.#reading = reading;
    this.#opening = opening;
    this.#unopened = new Set([given].flat());
  }

  /** Closes the current source and any that were never opened. */
  close(): void {
    this.current?.batches.return(undefined).catch(() => undefined);
    this.#unopened.forEach(discardSource);
    this.#unopened.clear();
  }

  async *batches(parts: Source[]): AsyncGenerator<Batch> {
    for (const [at, source] of parts.entries()) {
      this.#before = this.#before + this.#done;
      this.#done = 0;
      const name = parts.length > 1 ? nameOf(source, at) : '';
      try {
        yield* this.#part(source, name);
      } catch (error) {
        this.close();
        throw within(name, error);
      } finally {
        this.current?.batches.return(undefined).catch(() => undefined);
      }
    }
  }

  async *#part(source: Source, name: string): AsyncGenerator<Batch> {
    const { signal, onProgress } = this.#options;
    let length: number | undefined;
    const report = (done: number): void => {
      this.#done = Math.max(this.#done, done);
      const total = name ? undefined : length;
      onProgress?.({ done: this.#before + this.#done, ...(total !== undefined && { total }) });
    };
    throwIfAborted(signal);
    this.#unopened.delete(source);
    const opened = (this.current = await openSource(
      source,
      {
        signal,
        onProgress: ({ done, total }) => {
          length = total;
          report(done);
        },
      },
      this.#reading,
    ));
    const first = await opened.batches.next();
    if (first.done) return;
    const format = call((wasm) => wasm.markedFormat(copyIn(first.value.subarray(0, 1 << 16))));
    const isTyped = format === 'parquet' || format === 'arrow';
    if (name || isTyped) yield { length: 0, start: (reader) => reader.beginPart(name, !isTyped) };
    if (!isTyped) {
      yield first.value;
      yield* opened.batches;
      return;
    }
    for await (const rows of typedRows(format, source, first.value, opened)) {
      this.#checkNames(rows.columns.map(([column]) => column));
      for (const step of stepsOf(rows, this.#opening.label, this.#reading.batchBytes)) {
        throwIfAborted(signal);
        yield step;
      }
      report(Math.round((length ?? 0) * rows.share));
    }
  }

  #checkNames(names: readonly string[]): void {
    const ours = new Set((this.#names ??= names));
    const theirs = new Set(names);
    const odd = [...ours, ...theirs].find((name) => ours.has(name) !== theirs.has(name));
    if (odd === undefined) return;
    const message = `this file has ${theirs.has(odd) ? 'a' : 'no'} column ${JSON.stringify(odd)}, unlike the first: the files of a table have the same columns`;
    throw new SymSgdError('INVALID_DATA', message);
  }
}

/** @internal */
export function tableOpener(sources: TableSource, { label }: Opening): Opener {
  const given: TableSource = Array.isArray(sources) ? [...(sources as Source[])] : sources;
  return async (options, reading) => {
    throwIfAborted(options.signal);
    const parts = new Parts(given, options, reading, { label });
    const listed = await partsOf(given).catch((error: unknown) => {
      parts.close();
      throw error;
    });
    const batches = parts.batches(listed);
    // A generator's own `return` waits for a read that is under way.
    const leave = batches.return.bind(batches);
    batches.return = (value) => {
      parts.close();
      return leave(value);
    };
    return { batches };
  };
}

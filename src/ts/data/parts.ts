// A table's sources, one after another, each read by its own format.
import { throwIfAborted } from '../abort.js';
import { SymSgdError } from '../errors.js';
import type { LongCallOptions } from '../options.js';
import type { Listed } from '../platform/platform.js';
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
import { checkedKey, type TableOptions } from './table-options.js';
import { Decoders } from './typed/decoders.js';
import { TYPED_FILES, isTyped } from './typed/files.js';
import { rangesOf } from './typed/ranges.js';

/** A file, a folder of files (in Node), or a list of either. */
export type TableSource = Source | readonly Source[];

/** @internal */
export const isLocation = (source: unknown): source is string | URL =>
  typeof source === 'string' || tagOf(source) === 'URL';

/** One file of a table. @internal */
export interface Part extends Partial<Pick<Listed, 'name' | 'partition'>> {
  source: Source;
}

/** The sources as a flat list, with each folder replaced by its files. @internal */
export async function partsOf(sources: TableSource): Promise<Part[]> {
  const { files } = engine().configuration.platform;
  const given = (Array.isArray(sources) ? sources : [sources]) as Source[];
  if (given.length === 0) throw new SymSgdError('INVALID_DATA', 'the list of sources is empty');
  const parts: Part[][] = [];
  for (const source of given) {
    const listed = isLocation(source) ? await files?.list(source) : undefined;
    parts.push(listed?.map(({ path, ...rest }) => ({ source: path, ...rest })) ?? [{ source }]);
  }
  return parts.flat();
}

/** What a message calls one of several sources. */
function nameOf({ source, name: listed }: Part, at: number): string {
  if (listed) return JSON.stringify(listed);
  const name = isLocation(source) ? String(source) : (source as { name?: unknown }).name;
  const base = typeof name === 'string' && /[^/\\]{1,100}$/.exec(name.replace(/\?.*/, ''))?.[0];
  return base ? JSON.stringify(base) : `source ${at}`;
}

function within(name: string, error: unknown): unknown {
  if (name && error instanceof SymSgdError && error.code !== 'ABORTED')
    error.message = `in ${name}: ${error.message}`;
  return error;
}

type Opening = Pick<TableOptions, 'label' | 'sheet'>;

class Parts {
  /** The source that is being read. */
  current: OpenSource | undefined;
  readonly #unopened: Set<Source>;
  readonly #options: LongCallOptions;
  readonly #reading: Reading;
  readonly #decoders: Decoders;
  readonly #needsWorkbook: boolean;
  /** The bytes of the earlier parts. `#done` counts the current part's. */
  #before = 0;
  #done = 0;
  #names: readonly string[] | undefined;

  constructor(given: TableSource, options: LongCallOptions, reading: Reading, opening: Opening) {
    this.#options = options;
    this.#reading = reading;
    this.#decoders = new Decoders({ ...opening, batchBytes: reading.batchBytes }, options.signal);
    this.#needsWorkbook = opening.sheet !== undefined;
    this.#unopened = new Set([given].flat());
  }

  /** Closes the current source and any that were never opened. */
  close(): void {
    this.current?.batches.return(undefined).catch(() => undefined);
    this.#unopened.forEach(discardSource);
    this.#unopened.clear();
    this.#decoders.close();
  }

  async *batches(parts: Part[]): AsyncGenerator<Batch> {
    for (const [at, part] of parts.entries()) {
      this.#before = this.#before + this.#done;
      this.#done = 0;
      const name = parts.length > 1 ? nameOf(part, at) : '';
      try {
        yield* this.#part(part, name);
      } catch (error) {
        this.close();
        throw within(name, error);
      } finally {
        this.current?.batches.return(undefined).catch(() => undefined);
      }
    }
    this.close();
  }

  async *#part({ source, partition = [] }: Part, name: string): AsyncGenerator<Batch> {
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
    if (this.#needsWorkbook && format !== 'xlsx')
      throw new SymSgdError('INVALID_OPTION', 'sheet applies to a workbook, and this is not one');
    const holds = !isTyped(format) ? 'text' : format === 'xlsx' ? 'sheet' : 'columns';
    if (name || holds !== 'text' || partition.length > 0)
      yield { length: 0, start: (reader) => reader.beginPart(name, holds, partition) };
    if (!isTyped(format)) {
      yield first.value;
      yield* opened.batches;
      return;
    }
    const file = await rangesOf(source, first.value, opened.batches);
    try {
      yield* TYPED_FILES[format](file, this.#decoders, {
        onNames: (names) => this.#checkNames(names),
        onShare: (share) => report(Math.round((length ?? 0) * share)),
      });
    } finally {
      await file.close();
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
export function tableOpener(sources: TableSource, { label, sheet }: Opening): Opener {
  if (sheet !== undefined) checkedKey('sheet', sheet);
  const given: TableSource = Array.isArray(sources) ? [...(sources as Source[])] : sources;
  return async (options, reading) => {
    throwIfAborted(options.signal);
    const parts = new Parts(given, options, reading, { label, sheet });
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

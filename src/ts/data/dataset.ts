import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import { copyIn } from '../runtime/bytes.js';
import { call } from '../runtime/engine.js';
import { Handle, makeDisposable } from '../runtime/handle.js';
import { CompressedSparseTensor, DenseTensor, type SparseTensor } from '../tensor/index.js';
import { isTensor, rawTensor, wrapTensor } from '../tensor/internal.js';
import { describe } from '../values.js';
import type { Warning } from '../warning.js';
import type { DatasetColumn } from './columns.js';
import { readItems, type TableRecord } from './items.js';
import { setLabels, unpackLabels, type Label, type RowLabels } from './labels.js';
import { readAll } from './read.js';
import { checkedRows, recordsOf, type DataRecord } from './records.js';
import { numbers, tensorFromRows, type Row, type SparseRows } from './rows.js';
import { SPLIT_KEYS, keysOf, type SplitKeys } from './split.js';
import {
  COLUMN_OPTIONS,
  TEXT_OPTIONS,
  checkedKey,
  readerSettings,
  type ColumnKey,
  type ColumnOptions,
  type TextOptions,
} from './table-options.js';
import { arrowOpener, type ArrowSource } from './typed/in-memory.js';

/** Rows of numbers, in any of the forms that `Dataset.from` takes. */
export type Rows =
  CompressedSparseTensor | DenseTensor | SparseTensor | SparseRows | readonly Row[];

export interface DatasetOptions {
  /** How much each row counts; a weight of 2 is the row twice. */
  weights?: ArrayLike<number>;
}

export interface SplitOptions extends SplitKeys {
  /** The share of rows for the second part. The default is 0.2. */
  test?: number;
  seed?: number;
}

type Matrix = CompressedSparseTensor | DenseTensor;

/** Rows with their labels. */
export class Dataset {
  readonly #annotations: Handle<Wasm.Annotations>;
  readonly #ownsX: boolean;
  /** Set only for a table of raw columns, of which `x` is a preview. */
  readonly #tableRows: number | undefined;
  #x: Matrix | undefined;
  #labels: readonly (Label | readonly Label[])[] | undefined;

  private constructor(x: Matrix | undefined, annotations: Wasm.Annotations, ownsX: boolean) {
    this.#x = x;
    this.#tableRows = call(() => annotations.tableRows());
    const bytes = 8 * this.rows + call(() => annotations.tableBytes());
    this.#annotations = new Handle(annotations, 'Dataset', bytes);
    this.#ownsX = ownsX;
  }

  /**
   * A dense or compressed tensor becomes `x` as it is; anything else is copied. Rows that are only
   * to be predicted need no labels.
   */
  static from(x: Rows, labels?: RowLabels, options: DatasetOptions = {}): Dataset {
    checkOptions('Dataset.from', options, { weights: 'any' });
    const isShared = x instanceof DenseTensor || x instanceof CompressedSparseTensor;
    const annotations = call((wasm) => new wasm.Annotations());
    let dataset: Dataset | undefined;
    try {
      const tensor = isShared
        ? x
        : wrapTensor(
            isTensor(x)
              ? call(() => annotations.withTensor(rawTensor(x)).intoTensor())
              : tensorFromRows(x),
          );
      dataset = new Dataset(tensor as Matrix, annotations, !isShared);
      return dataset.#annotated(labels, options);
    } catch (error) {
      if (!dataset) new Handle(annotations, 'Dataset').dispose();
      throw error;
    }
  }

  /** A data set of raw texts. Labels are not needed for prediction. */
  static async fromTexts(
    texts: readonly string[],
    labels?: RowLabels,
    options: TextOptions & DatasetOptions & LongCallOptions = {},
  ): Promise<Dataset> {
    checkOptions('Dataset.fromTexts', options, { ...TEXT_OPTIONS, weights: 'any', ...LONG_CALL });
    const data = await readItems(texts, 'string', { ...options, text: 0 });
    return Dataset.adopt(data).#annotated(labels, options);
  }

  /** Rows of a table, read by the same rules as JSON Lines. They may come from a cursor. */
  static async fromRecords(
    records: readonly TableRecord[] | AsyncIterable<TableRecord>,
    options: ColumnOptions & DatasetOptions & LongCallOptions = {},
  ): Promise<Dataset> {
    checkOptions('Dataset.fromRecords', options, {
      ...COLUMN_OPTIONS,
      weights: 'any',
      ...LONG_CALL,
    });
    return Dataset.adopt(await readItems(records, 'object', options)).#annotated(
      undefined,
      options,
    );
  }

  /** The rows of an Arrow table. Numbers and dates keep their types. */
  static async fromArrow(
    table: ArrowSource,
    options: ColumnOptions & DatasetOptions & LongCallOptions = {},
  ): Promise<Dataset> {
    checkOptions('Dataset.fromArrow', options, { ...COLUMN_OPTIONS, weights: 'any', ...LONG_CALL });
    const settings = readerSettings(options);
    const open = arrowOpener(table, options.label);
    const data = await readAll(open, (wasm) => wasm.tableReader(settings, 'items'), options);
    return Dataset.adopt(data).#annotated(undefined, options);
  }

  /** Takes over a data set that Rust made. @internal */
  static adopt(data: Wasm.Data): Dataset {
    return call(() => {
      const annotations = data.annotations();
      if (annotations.tableRows() === undefined) {
        return new Dataset(wrapTensor(data.intoTensor()) as Matrix, annotations, true);
      }
      data.free();
      return new Dataset(undefined, annotations, true);
    });
  }

  /**
   * The rows. Each call reads them as they are when it starts. For texts and tables it is only a
   * preview, made on first use from all the rows: training fits its own features.
   */
  get x(): CompressedSparseTensor | DenseTensor {
    return (this.#x ??= wrapTensor(call(() => this.snapshot().intoTensor())) as Matrix);
  }

  get rows(): number {
    return this.#tableRows ?? this.x.shape[0] ?? 0;
  }

  /** The raw columns and their kinds. Empty for rows of numbers. */
  get columns(): DatasetColumn[] {
    return this.#annotations.use((raw) => raw.columns() as DatasetColumn[]);
  }

  /** A raw column's cells as they were written, without the white space around them. */
  cells(column: ColumnKey, rows: { start?: number; end?: number } = {}): string[] {
    checkOptions('cells', rows, { start: 'count', end: 'count' });
    const [key, { start = 0, end = this.rows }] = [checkedKey('cells', column), rows];
    return this.#annotations.use((raw) => raw.cells(key, start, end) as string[]);
  }

  /** What was guessed about a table, or is in doubt. Each names the option that settles it. */
  get warnings(): Warning[] {
    return this.#annotations.use((raw) => raw.warnings() as Warning[]);
  }

  /** The decimal mark of the file's numbers. */
  get decimal(): '.' | ',' {
    return this.#annotations.use((raw) => raw.hasDecimalComma()) ? ',' : '.';
  }

  get features(): number {
    return this.x.shape[1] ?? 0;
  }

  get nonZeroCount(): number {
    return this.x.nonZeroCount;
  }

  /** One label per row, as a frozen copy. Where rows have several, each is an array of them. */
  get labels(): readonly (Label | readonly Label[])[] {
    return this.#annotations.use((raw) => {
      if (this.#labels) return this.#labels;
      const packed: unknown = raw.labels();
      if (packed === undefined)
        throw new SymSgdError('INVALID_DATA', 'this data set has no labels');
      return (this.#labels = Object.freeze(unpackLabels(packed)));
    });
  }

  /** A copy of the rows' weights, if they have any. */
  get weights(): Float32Array | undefined {
    return this.#annotations.use((raw) => raw.weights());
  }

  /**
   * Copies the rows into a training set and a test set: at random and stratified by class, unless a
   * `group` or a `time` is given.
   */
  split(options: SplitOptions = {}): [learn: Dataset, test: Dataset] {
    checkOptions('split', options, { test: 'number', seed: 'count', ...SPLIT_KEYS });
    const keys = keysOf(options, () => this.snapshot());
    const parts = call(() => this.snapshot().split(options.test ?? 0.2, options.seed ?? 0, keys));
    return parts.map((part) => Dataset.adopt(part)) as [Dataset, Dataset];
  }

  /**
   * The rows as objects, by column name, with `null` for a missing value. A text is under `text`, and
   * a row of numbers is `{ indices, values }`. Labels that are in no column are under `label`.
   */
  records(): DataRecord[] {
    return this.#annotations.use((raw) => recordsOf(this, raw));
  }

  /** A copy of these rows, in this order, with their labels and weights. */
  take(indices: ArrayLike<number>): Dataset {
    const rows = checkedRows(indices, this.rows);
    return Dataset.adopt(call(() => this.snapshot().take(copyIn(rows))));
  }

  /** A copy of the rows whose record passes the test. */
  filter(test: (record: DataRecord, index: number) => unknown): Dataset {
    if (typeof test !== 'function')
      throw new SymSgdError('INVALID_OPTION', `filter takes a function, not ${describe(test)}`);
    return this.take(this.records().flatMap((record, row) => (test(record, row) ? row : [])));
  }

  /** Frees the memory now rather than on collection. A tensor given to `from` is left alone. */
  dispose(): void {
    this.#annotations.dispose();
    if (this.#ownsX) this.#x?.dispose();
  }

  declare [Symbol.dispose]: () => void;

  static {
    makeDisposable(this);
  }

  /** The data as it is now, for a Rust function that takes it by value. @internal */
  snapshot(): Wasm.Data {
    return this.#annotations.use((raw) => raw.withTable() ?? raw.withTensor(rawTensor(this.x)));
  }

  /** Adds labels and weights to a new data set, and disposes of it if they do not fit. */
  #annotated(labels: RowLabels | undefined, { weights }: DatasetOptions): this {
    try {
      this.#annotations.use((raw) => {
        if (labels !== undefined) setLabels(raw, labels);
        if (weights !== undefined && raw.weights())
          throw new SymSgdError('INVALID_OPTION', 'give weight or weights, not both');
        if (weights !== undefined)
          raw.setWeights(copyIn(new Float32Array(numbers(weights, 'weights'))));
        this.snapshot().checkValues();
      });
      return this;
    } catch (error) {
      this.dispose();
      throw error;
    }
  }
}

import { Dataset, type Rows } from '../data/dataset.js';
import { readItem, type TableRecord } from '../data/items.js';
import { unpackLabels, type Label } from '../data/labels.js';
import type { TableSource } from '../data/parts.js';
import { Recipe } from '../data/recipe.js';
import { tensorFromRows, type Row } from '../data/rows.js';
import { checkedKey, type ColumnKey } from '../data/table-options.js';
import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, checkOptions, type LongCallOptions, type Only } from '../options.js';
import { Registry } from '../registry/registry.js';
import { reportPage, type Review } from '../report/page.js';
import { copyIn, takeOut } from '../runtime/bytes.js';
import { call } from '../runtime/engine.js';
import { Handle, makeDisposable } from '../runtime/handle.js';
import { runJob } from '../runtime/job.js';
import type { DenseTensor } from '../tensor/index.js';
import { wrapTensor } from '../tensor/internal.js';
import { asBytes, describe } from '../values.js';
import { warningOnce, type Warning, type WarningOptions } from '../warning.js';
import {
  checkedDetail,
  type AnyPrediction,
  type AskedDetail,
  type PredictOptions,
  type Prediction,
} from './detail.js';
import type { Effect, EffectsOptions } from './effects.js';
import { predictStream, type PredictStreamOptions, type StreamedPrediction } from './scoring.js';
import {
  checkChoice,
  readParts,
  type AbstentionChoice,
  type IntervalChoice,
  type ModelJson,
  type ModelParts,
  type ThresholdChoice,
} from './handover.js';
import type {
  AskedMetrics,
  EvaluateOptions,
  IntervalOf,
  LabelOf,
  Metrics,
  ModelInfo,
  PartialFitOptions,
  Pass,
  ReportOptions,
  RunInfo,
  SizeReport,
  TopFeature,
} from './types.js';

/** @internal */
export function snapshotOf(data: unknown, what: string): Wasm.Data {
  if (data instanceof Dataset) return data.snapshot();
  throw new SymSgdError('INVALID_DATA', `${what} must be a Dataset, not ${describe(data)}`);
}

/** What a model can be asked about: a data set, rows of numbers, texts or records. */
type Inputs = Dataset | Rows | readonly string[] | readonly TableRecord[];

export interface ScoringOptions extends LongCallOptions, WarningOptions {}

function snapshotOfRows(rows: Dataset | Rows): Wasm.Data {
  if (rows instanceof Dataset) return rows.snapshot();
  const data = Dataset.from(rows);
  try {
    return data.snapshot();
  } finally {
    data.dispose();
  }
}

/** A model of any task, which may abstain. */
export type AnyModel = Model<Metrics, AnyPrediction>;

/** A trained linear model. `M` is what `evaluate` gives, and `P` what `predictOne` gives. */
export class Model<M extends Metrics = Metrics, P extends AnyPrediction = Prediction<LabelOf<M>>> {
  readonly #handle: Handle<Wasm.Model>;
  readonly #run: RunInfo | undefined;
  readonly #warn = warningOnce((message) => console.warn(`symsgd: ${message}`));
  #weights: DenseTensor | undefined;
  #bias: Float32Array | undefined;
  #registry: Registry | undefined;
  #recipe: Recipe | undefined;
  #updates: Promise<unknown> = Promise.resolve();

  private constructor(raw: Wasm.Model, run?: RunInfo) {
    this.#handle = new Handle(raw, 'Model', raw.bytes());
    this.#run = run;
  }

  /** @internal */
  static adopt<M extends Metrics>(raw: Wasm.Model, run?: RunInfo): Model<M> {
    return new Model(raw, run);
  }

  /** The wasm object of an option that must be a model. @internal */
  static raw(model: unknown, what: string): Wasm.Model {
    if (model instanceof Model) return model.#handle.raw;
    throw new SymSgdError('INVALID_OPTION', `${what} must be a Model, not ${describe(model)}`);
  }

  static fromBytes(bytes: Uint8Array | ArrayBuffer): Model {
    const view = asBytes(bytes);
    if (!view) {
      throw new SymSgdError(
        'INVALID_MODEL',
        `a saved model is a Uint8Array, not ${describe(bytes)}`,
      );
    }
    return call((wasm) => new Model(wasm.Model.fromBytes(copyIn(view))));
  }

  /** Reads the text of a model that LIBLINEAR saved. */
  static fromLiblinear(text: string | Uint8Array | ArrayBuffer): Model {
    const view = typeof text === 'string' ? new TextEncoder().encode(text) : asBytes(text);
    if (!view) {
      const message = `a LIBLINEAR model is a string or a Uint8Array, not ${describe(text)}`;
      throw new SymSgdError('INVALID_MODEL', message);
    }
    return call((wasm) => new Model(wasm.Model.fromLiblinear(copyIn(view))));
  }

  /** Reads what `toJSON` gave, or its text. */
  static fromJSON(value: ModelJson | string): Model {
    const text = new TextEncoder().encode(
      typeof value === 'string' ? value : JSON.stringify(value),
    );
    return call((wasm) => new Model(wasm.Model.fromJson(copyIn(text))));
  }

  /** A model fitted elsewhere, such as from scikit-learn's `coef_`, `intercept_` and `classes_`. */
  static from(parts: ModelParts): Model {
    const [rows, rest] = readParts(parts);
    return call((wasm) => new Model(wasm.Model.fromWeights(snapshotOfRows(rows), rest)));
  }

  /** How rows become features. */
  get recipe(): Recipe {
    return this.#handle.use((raw) => (this.#recipe ??= new Recipe(raw.recipe())));
  }

  /** The user's own labels, sorted; none for regression. Of two, the second is positive. */
  get classes(): Label[] {
    return this.#handle.use((raw) => raw.classes() as Label[]);
  }

  /** Of shape `[outputs, features]`, in the user's feature units. Writing to it changes the model. */
  get weights(): DenseTensor {
    if (this.#weights?.isDisposed) this.#weights = undefined;
    return this.#handle.use((raw) => (this.#weights ??= wrapTensor(raw.weights()) as DenseTensor));
  }

  /** One for each output. Writing to it changes the model. */
  get bias(): Float32Array {
    return this.#handle.use(
      (raw) => (this.#bias ??= (wrapTensor(raw.bias()) as DenseTensor).data as Float32Array),
    );
  }

  /** The weights and biases by name, which can be set; and the settings and metrics, which cannot. */
  get registry(): Registry {
    return this.#handle.use((raw) => (this.#registry = Registry.adopt(raw.registry())));
  }

  get history(): Pass[] {
    return this.#handle.use((raw) => raw.history() as Pass[]);
  }

  get info(): ModelInfo {
    return { ...this.#handle.use((raw) => raw.info() as ModelInfo), ...this.#run };
  }

  /** A label for each row. A multilabel model gives an array per row: use `predict<Label[]>`. */
  async predict<L extends Label | Label[] | null = P['label']>(
    data: Inputs,
    options: ScoringOptions = {},
  ): Promise<L[]> {
    return unpackLabels<L>(
      await this.#jobOn('predict', data, options, (raw, rows) => raw.predict(rows)),
    );
  }

  /** Class probabilities, of shape `[rows, classes]`. Only for logistic loss. */
  async probabilities(data: Inputs, options: ScoringOptions = {}): Promise<DenseTensor> {
    const create = (raw: Wasm.Model, rows: Wasm.Data): Wasm.Job => raw.scores(rows, true);
    return wrapTensor(await this.#jobOn('probabilities', data, options, create)) as DenseTensor;
  }

  /** Of shape `[rows, outputs]`. */
  async scores(data: Inputs, options: ScoringOptions = {}): Promise<DenseTensor> {
    const create = (raw: Wasm.Model, rows: Wasm.Data): Wasm.Job => raw.scores(rows, false);
    return wrapTensor(await this.#jobOn('scores', data, options, create)) as DenseTensor;
  }

  /** For a row of numbers, a text or a record: whichever the model was trained on. */
  predictOne<O extends PredictOptions = PredictOptions>(
    row: Row | string | TableRecord,
    options?: Only<O, PredictOptions>,
  ): P & AskedDetail<O> {
    const detail = checkedDetail(options);
    return this.#handle.use((raw, wasm) => {
      const data =
        typeof row === 'string' || raw.takesRecords()
          ? readItem(row)
          : wasm.Data.fromTensor(tensorFromRows([row]));
      return raw.predictOne(data, detail) as P & AskedDetail<O>;
    });
  }

  /**
   * Scores a source of any size in constant memory, and yields the predictions in order, a few
   * thousand at a time. It reads a table if the model was trained on one, and otherwise libsvm
   * text.
   */
  predictStream<O extends PredictStreamOptions = PredictStreamOptions>(
    source: TableSource,
    options?: Only<O, PredictStreamOptions>,
  ): AsyncGenerator<StreamedPrediction<P & AskedDetail<O>>[]> {
    const given: PredictStreamOptions = options === undefined ? {} : options;
    const stream = predictStream(() => this.#handle.raw, this.recipe, source, given, this.#warn);
    return stream as AsyncGenerator<StreamedPrediction<P & AskedDetail<O>>[]>;
  }

  evaluate<const O extends EvaluateOptions = EvaluateOptions>(
    data: Dataset,
    options?: Only<O, EvaluateOptions>,
  ): Promise<M & AskedMetrics<O, M>>;
  async evaluate(data: Dataset, options: EvaluateOptions = {}): Promise<M> {
    const kinds = { threshold: 'number', curves: 'boolean', by: 'any' } as const;
    checkOptions('evaluate', options, { ...LONG_CALL, ...kinds });
    const { threshold, curves = false, by, ...call } = options;
    const column = by === undefined ? by : checkedKey('by', by);
    return this.#job('evaluate', call, (raw) =>
      raw.evaluate(snapshotOf(data, 'the data to evaluate'), { threshold, curves, by: column }),
    );
  }

  /** One HTML page for a reviewer, with no scripts or requests. It shows the worst rows of `data`. */
  async report(data: Dataset, options: ReportOptions = {}): Promise<string> {
    checkOptions('report', options, { ...LONG_CALL, by: 'any' });
    const { by, signal } = options;
    const metrics: Metrics = await this.evaluate(data, {
      ...options,
      curves: this.classes.length > 0,
    });
    const review = await this.#job<Review>('report', { signal }, (raw) =>
      raw.review(data.snapshot()),
    );
    return reportPage({ model: this, data, metrics, review, by });
  }

  /** Learns a batch in one pass, in place. Calls take effect in order; a failed one changes nothing. */
  async partialFit(batch: Dataset, options: PartialFitOptions = {}): Promise<void> {
    checkOptions('partialFit', options, { ...LONG_CALL, grow: 'boolean' });
    const { grow = false, ...call } = options;
    const data = new Handle(snapshotOf(batch, 'a batch'), 'batch');
    const update = this.#updates.then(async () => {
      const next = await this.#job<Wasm.Update>('partialFit', call, (raw) =>
        raw.partialFit(data.take(), grow),
      );
      if (this.#handle.use((raw) => raw.apply(next))) this.#weights = this.#bias = undefined;
      this.#recipe = undefined;
    });
    this.#updates = update.catch(() => data.dispose());
    await update;
  }

  /** The features that move a score most, strongest first: for one `label`, or for any. */
  topFeatures(options: { count?: number; label?: Label } | number = {}): TopFeature[] {
    const given = typeof options === 'number' ? { count: options } : options;
    checkOptions('topFeatures', given, { count: 'count', label: 'any' });
    return this.#handle.use(
      (raw) => raw.topFeatures(given.count ?? 20, given.label) as TopFeature[],
    );
  }

  /** What each column, part of a date and cross adds to the score, the most important first. */
  effects(options: EffectsOptions = {}): Effect[] {
    checkOptions('effects', options, { label: 'any', interval: 'number' });
    const { label, interval = 0.9 } = options;
    return this.#handle.use((raw) => raw.effects(label, interval) as Effect[]);
  }

  /** What a numeric column adds to the score: a piecewise-linear curve through the points. */
  curve(column: ColumnKey, options: { label?: Label } = {}): { x: number[]; y: number[] } {
    checkOptions('curve', options, { label: 'any' });
    const key = checkedKey('curve', column);
    return this.#handle.use((raw) => raw.curve(key, options.label) as { x: number[]; y: number[] });
  }

  /** A new model that keeps only the `fraction` or `count` of weights that matter most. */
  prune(options: { fraction: number } | { count: number }): Model<M, P> {
    const given: { fraction?: number; count?: number } = options;
    checkOptions('prune', given, { fraction: 'number', count: 'count' });
    if ((given.fraction === undefined) === (given.count === undefined)) {
      throw new SymSgdError('INVALID_OPTION', 'prune takes either fraction or count');
    }
    return this.#handle.use((raw) => new Model(raw.prune(given.fraction, given.count ?? 0)));
  }

  /** A new model with probabilities calibrated on `data` by Platt scaling. Use held-out rows. */
  async calibrated(data: Dataset, options: LongCallOptions = {}): Promise<Model<M, P>> {
    const create = (raw: Wasm.Model): Wasm.Job =>
      raw.calibrated(snapshotOf(data, 'the data to calibrate on'));
    return new Model(await this.#job('calibrated', options, create));
  }

  /** A new model that answers the share `keep` of these rows, and gives `null` where it is less sure. */
  withThreshold(choice: AbstentionChoice): Promise<Model<M, Omit<P, 'label'> & AnyPrediction>>;
  /** A new model with this decision threshold, or with one chosen on `data`. */
  withThreshold(choice: number | ThresholdChoice): Promise<Model<M, P>>;
  async withThreshold(
    choice: number | ThresholdChoice | AbstentionChoice,
  ): Promise<Model<M, AnyPrediction>> {
    if (typeof choice === 'number')
      return this.#handle.use((raw) => new Model(raw.withThreshold(choice)));
    const { data, precision, recall, keep, signal, onProgress } = checkChoice(choice);
    const create = (raw: Wasm.Model): Wasm.Job =>
      keep === undefined
        ? raw.withThresholdFor(snapshotOf(data, 'data'), { precision, recall })
        : raw.abstaining(snapshotOf(data, 'data'), keep);
    return new Model(await this.#job('withThreshold', { signal, onProgress }, create));
  }

  /** A new model whose predictions add `low` and `high`, or a `set` of classes, by split conformal prediction. */
  async withIntervals(choice: IntervalChoice): Promise<Model<M, P & IntervalOf<M>>> {
    checkOptions('withIntervals', choice, { ...LONG_CALL, data: 'any', coverage: 'number' });
    const { data, coverage = 0.9, ...call } = choice;
    const create = (raw: Wasm.Model): Wasm.Job =>
      raw.withIntervals(snapshotOf(data, 'data'), coverage);
    return new Model(await this.#job('withIntervals', call, create));
  }

  /** All that scoring needs, as `docs/model-format.md` describes it. */
  toJSON(): ModelJson {
    return JSON.parse(
      new TextDecoder().decode(takeOut(this.#handle.use((raw) => raw.toJson()))),
    ) as ModelJson;
  }

  /** An ONNX graph from `features`, which `recipe.transform` gives, to `scores` and `probabilities`. */
  toOnnx(): Uint8Array<ArrayBuffer> {
    return takeOut(this.#handle.use((raw) => raw.toOnnx()));
  }

  /** How large the model is when saved, and where the bytes go. */
  sizeReport(): SizeReport {
    return this.#handle.use((raw) => raw.sizeReport() as SizeReport);
  }

  /** Versioned and checksummed. Equal models give equal bytes. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return takeOut(this.#handle.use((raw) => raw.toBytes()));
  }

  /** The text of a model file for LIBLINEAR's `predict`. It has the weights, but not the recipe. */
  toLiblinear(): string {
    return new TextDecoder().decode(takeOut(this.#handle.use((raw) => raw.toLiblinear())));
  }

  /** Frees the memory now rather than on collection. */
  dispose(): void {
    this.#handle.dispose();
    this.#weights?.dispose();
    this.#registry?.dispose();
    this.#bias = undefined;
  }

  declare [Symbol.dispose]: () => void;

  static {
    makeDisposable(this);
  }

  async #jobOn<T>(
    name: string,
    inputs: Inputs,
    options: ScoringOptions,
    create: (raw: Wasm.Model, data: Wasm.Data) => Wasm.Job,
  ): Promise<T> {
    checkOptions(name, options, { ...LONG_CALL, onWarning: 'function' });
    const { onWarning = this.#warn, ...long } = options;
    const { signal } = options;
    let table: Dataset | undefined;
    if (Array.isArray(inputs) && typeof inputs[0] === 'string')
      table = await Dataset.fromTexts(inputs as string[], undefined, { signal });
    else if (Array.isArray(inputs) && this.#handle.use((raw) => raw.takesRecords()))
      table = await Dataset.fromRecords(inputs as TableRecord[], { signal });
    const [result, warnings] = await this.#job<[T, Warning[]]>(name, long, (raw) =>
      create(raw, snapshotOfRows(table ?? (inputs as Dataset | Rows))),
    ).finally(() => table?.dispose());
    for (const warning of warnings) onWarning(warning);
    return result;
  }

  async #job<T>(
    name: string,
    options: LongCallOptions,
    create: (raw: Wasm.Model) => Wasm.Job,
  ): Promise<T> {
    checkOptions(name, options, LONG_CALL);
    return runJob(() => this.#handle.use(create), options);
  }
}

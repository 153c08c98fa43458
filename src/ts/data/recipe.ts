import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import { takeOut } from '../runtime/bytes.js';
import { Handle } from '../runtime/handle.js';
import { runJob } from '../runtime/job.js';
import type { CompressedSparseTensor } from '../tensor/index.js';
import { wrapTensor } from '../tensor/internal.js';
import { describe } from '../values.js';
import type { RecipeColumn } from './columns.js';
import { Dataset, type Rows } from './dataset.js';
import type { TableRecord } from './items.js';

/** A recipe's engineered features: everything beyond plain values, categories and words. */
export interface Design {
  /** The columns whose numbers have a curve. */
  readonly curves: readonly string[];
  /** Such as `'hour × weekday'`. Their features come after all the columns' features. */
  readonly crosses: readonly string[];
  /** The columns of text whose terms are not just single words. */
  readonly ngrams: readonly {
    column: string;
    wordNgrams: number;
    charNgrams?: [shortest: number, longest: number];
  }[];
}

/** How a model turns rows into features, as it was fitted on the training rows. */
export class Recipe {
  /** The label and the columns that are used. There are none for rows of numbers. */
  readonly columns: readonly RecipeColumn[];
  readonly #handle: Handle<Wasm.Recipe>;
  #names: readonly string[] | undefined;

  /** @internal */
  constructor(raw: Wasm.Recipe) {
    this.#handle = new Handle(raw, 'Recipe', raw.bytes());
    this.columns = this.#handle.use((recipe) => recipe.columns() as RecipeColumn[]);
  }

  /** The curves, crosses and n-grams, whether they were asked for or `autoFeatures` chose them. */
  get design(): Design {
    return this.#handle.use((raw) => raw.design() as Design);
  }

  /** The name of each column of `transform`. There are none where the rows are the features. */
  get featureNames(): readonly string[] {
    return (this.#names ??= Object.freeze(
      new TextDecoder('utf-8', { ignoreBOM: true })
        .decode(this.#handle.use((raw) => takeOut(raw.featureNames())))
        .split('\n')
        .slice(0, -1),
    ));
  }

  /** The features of any rows, as a model with this recipe sees them. */
  async transform(
    rows: Dataset | readonly string[] | readonly TableRecord[] | Rows,
    options: LongCallOptions = {},
  ): Promise<CompressedSparseTensor<'float32', 2>> {
    checkOptions('transform', options, LONG_CALL);
    const data = rows instanceof Dataset ? rows : await this.#datasetOf(rows, options);
    try {
      const start = (): Wasm.Job => this.#handle.use((raw) => raw.transform(data.snapshot()));
      return wrapTensor(await runJob<Wasm.Tensor>(start, options)) as CompressedSparseTensor<
        'float32',
        2
      >;
    } finally {
      if (data !== rows) data.dispose();
    }
  }

  async #datasetOf(rows: unknown, { signal }: LongCallOptions): Promise<Dataset> {
    if (Array.isArray(rows) && typeof rows[0] === 'string')
      return Dataset.fromTexts(rows as string[], undefined, { signal });
    if (this.columns.length === 0) return Dataset.from(rows as Rows);
    return Dataset.fromRecords(rows as TableRecord[], { signal });
  }

  /** A `recipe` option, for a Rust function that takes it by value. @internal */
  static copyOf(option: unknown): Wasm.Recipe | undefined {
    if (option === undefined) return undefined;
    if (option instanceof Recipe) return option.#handle.use((raw) => raw.copy());
    throw new SymSgdError(
      'INVALID_OPTION',
      `recipe must be a model's recipe, not ${describe(option)}`,
    );
  }
}

/** Fits a recipe on rows, which need no labels. */
export async function fitRecipe(data: Dataset, options: LongCallOptions = {}): Promise<Recipe> {
  checkOptions('fitRecipe', options, LONG_CALL);
  if (!((data as unknown) instanceof Dataset)) {
    const message = `fitRecipe takes a Dataset, not ${describe(data)}: make one with readTable, Dataset.fromRecords or Dataset.fromTexts`;
    throw new SymSgdError('INVALID_DATA', message);
  }
  return new Recipe(await runJob<Wasm.Recipe>((wasm) => wasm.Recipe.fit(data.snapshot()), options));
}

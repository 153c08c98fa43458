import type { Label } from '../data/labels.js';
import { SymSgdError } from '../errors.js';
import {
  checkedDetail,
  type AnyPrediction,
  type AskedDetail,
  type PredictOptions,
  type Prediction,
} from '../learn/detail.js';
import { LINKS, type Loss } from '../learn/losses.js';
import type { Only } from '../options.js';
import { describe, tagOf } from '../values.js';
import { confidence, readAbstention, readIntervals, type Intervals } from './caution.js';
import { readColumns, type Encoder, type Features } from './columns.js';
import type { Contents } from './contents.js';
import type { Entry } from './encodings.js';
import { choice, count, fields, list, oneOf, optional } from './fields.js';
import { readContents } from './file.js';
import { expect } from './reader.js';
import { MAX_FEATURES, numericEntries } from './rows.js';

const MAX_WEIGHTS = 2 ** 29;

function readLabel(saved: unknown): Label {
  expect(['number', 'string', 'boolean'].includes(typeof saved));
  return saved as Label;
}

function readRecipe(recipe: unknown, features: number): Encoder {
  const [kind, saved] = choice(recipe, 'numeric', 'columns', 'expanded');
  if (kind === 'columns') {
    const [made, encode] = readColumns(saved);
    expect(made === features);
    return encode;
  }
  // The index base only matters to libsvm files.
  const numeric = fields(saved, 'width', 'base', 'columns');
  const width = optional(numeric.width, count);
  if (kind === 'numeric') {
    return (row) => {
      const entries = numericEntries(row, width);
      // In a dense row, a zero is a value too.
      const knows: Features['knows'] = (hasWeight) =>
        width !== undefined || entries.some(([feature]) => hasWeight(feature));
      return { entries, reasonName: String, knows };
    };
  }
  const [made, encode] = readColumns(numeric.columns);
  const length = count((numeric.columns as { width: unknown }).width, features);
  expect(made === features);
  return (row) => {
    const cells = new Map(numericEntries(row, width));
    return encode(Array.from({ length }, (_, at) => cells.get(at) ?? 0));
  };
}

/** Gives the weight at each place. A sparse model stays sparse, since an edge runtime has little memory. */
function readWeights(
  { weights: reader, listed }: Contents,
  all: number,
): (place: number) => number | undefined {
  expect(4 * (listed ?? all) <= reader.remaining);
  const weights = new Float32Array(listed ?? all);
  const places = new Uint32Array(listed ?? 0);
  let found = 0;
  for (let next = 0; found < weights.length && reader.remaining > 0; found++, next++) {
    if (listed !== undefined) places[found] = next += reader.count(all - 1 - next);
    weights[found] = reader.float32();
  }
  if (listed === undefined) return (place) => weights[place];
  return (place) => {
    let low = 0;
    let high = found;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((places[middle] as number) < place) low = middle + 1;
      else high = middle;
    }
    return low < found && places[low] === place ? weights[low] : 0;
  };
}

function softmax(scores: number[]): number[] {
  const top = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - top));
  const total = odds.reduce((sum, each) => sum + each);
  return odds.map((each) => each / total);
}

/** A saved model that predicts in plain JavaScript. */
export class Model {
  /** The user's own labels, sorted; none for regression. Of two, the second is positive. */
  readonly classes: readonly Label[];
  readonly #loss: Loss;
  readonly #multilabel: boolean;
  /** The least score that counts as positive. */
  readonly #minPositive: number;
  readonly #minConfidence: number | undefined;
  readonly #intervals: Intervals | undefined;
  readonly #features: number;
  readonly #bias: number[];
  readonly #means: Entry[];
  readonly #encode: Encoder;
  readonly #weightAt: (place: number) => number | undefined;

  private constructor(bytes: Uint8Array) {
    const contents = readContents(bytes);
    const head = fields(
      contents.head,
      'loss',
      'lossOption',
      'classes',
      'features',
      'multilabel',
      'threshold',
      'abstention',
      'intervals',
    );
    this.#loss = oneOf(head.loss, ...(Object.keys(LINKS) as Loss[]));
    this.classes = Object.freeze(list(head.classes, readLabel));
    this.#features = count(head.features, MAX_FEATURES);
    this.#bias = contents.bias;
    this.#means = contents.means ?? [];
    expect(this.#means.every(([feature]) => feature < this.#features));
    const classes = this.classes.length;
    const outputs = this.#bias.length;
    const multilabel = (this.#multilabel = head.multilabel === true);
    const { threshold } = head;
    expect(threshold === undefined || typeof threshold === 'number');
    this.#minPositive =
      threshold === undefined
        ? Number.MIN_VALUE
        : Math.fround(this.#loss === 'hinge' ? threshold : Math.log(threshold / (1 - threshold)));
    expect(
      ['identity', 'log'].includes(LINKS[this.#loss])
        ? classes === 0
        : classes >= (multilabel ? 1 : 2),
    );
    expect(outputs === (classes > 2 || multilabel ? classes : 1) && outputs > 0 && classes <= 4096);
    expect(outputs * this.#features <= MAX_WEIGHTS && !Number.isNaN(this.#minPositive));
    this.#minConfidence = optional(head.abstention, readAbstention);
    this.#intervals = optional(head.intervals, readIntervals);
    this.#encode = readRecipe(contents.recipe, this.#features);
    this.#weightAt = readWeights(contents, outputs * this.#features);
  }

  /** Reads what `toBytes` of the full package gave. The bytes are not kept. */
  static fromBytes(bytes: Uint8Array | ArrayBuffer): Model {
    const tag = tagOf(bytes);
    expect(
      tag === 'Uint8Array' || tag.endsWith('ArrayBuffer'),
      `a saved model is a Uint8Array, not ${describe(bytes)}`,
    );
    return new Model(ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes));
  }

  /** For a row of numbers, dense or `{ indices, values }`, a text or a record: whichever the model was trained on. */
  predictOne<O extends PredictOptions = PredictOptions>(
    row: string | object,
    options?: Only<O, PredictOptions>,
  ): Prediction & AskedDetail<O>;
  predictOne(row: string | object, options?: PredictOptions): AnyPrediction {
    const { top, explain, strict } = checkedDetail(options);
    if (top !== undefined && this.classes.length === 0) {
      throw new SymSgdError('INVALID_OPTION', 'top needs classes, and this model is a regression');
    }
    const encoded = this.#encode(row, strict);
    const entries = encoded.entries.filter(([feature]) => feature < this.#features);
    const scores = this.#bias.map((sum, output) => {
      for (const [feature, value] of entries) {
        sum += this.#weight(output, feature) * value;
      }
      return Math.fround(Math.fround(sum) + (encoded.offset?.contribution ?? 0));
    });
    if (!scores.every(Number.isFinite)) {
      throw new SymSgdError('INVALID_DATA', 'the score of the row is too large for float32');
    }
    const score = Math.max(...scores);
    const applies = scores.map((each) => each >= this.#minPositive);
    const isBinary = scores.length < this.classes.length;
    const label =
      this.classes[isBinary ? Number(applies[0]) : scores.indexOf(score)] ??
      (LINKS[this.#loss] === 'log' ? Math.exp(score) : score);
    if (label === Infinity) {
      throw new SymSgdError('INVALID_DATA', "a row's expected value is too large for a number");
    }
    const prediction: AnyPrediction = {
      label: this.#answers(scores, encoded) ? label : null,
      score,
    };
    if (this.#loss === 'logistic') {
      prediction.probabilities = this.#multilabel
        ? scores.map((each) => 1 / (1 + Math.exp(-each)))
        : softmax(isBinary ? [0, score] : scores);
    }
    if (this.#multilabel) prediction.labels = this.classes.filter((_, at) => applies[at]);
    const ranked = (): NonNullable<Prediction['top']> => {
      const { probabilities } = prediction;
      const candidates = (isBinary ? [-score, score] : scores).map((score, at) => ({
        label: this.classes[at] as Label,
        score,
        ...(probabilities && { probability: probabilities[at] }),
      }));
      return candidates.sort((a, b) => b.score - a.score);
    };
    if (this.#intervals && this.classes.length > 0) {
      const { bound } = this.#intervals;
      const plausible = ranked().filter(({ score, probability = score }) => probability >= bound);
      prediction.set = plausible.map(({ label }) => label);
    } else Object.assign(prediction, this.#intervals?.around(label as number, score, entries));
    if (top !== undefined) prediction.top = ranked().slice(0, top);
    if (explain !== undefined) {
      const output = scores.indexOf(score);
      const typical = this.#means.map(([feature, mean]): Entry => [feature, -mean]);
      let baseline = this.#bias[output] ?? 0;
      for (const [feature, mean] of this.#means) baseline += this.#weight(output, feature) * mean;
      prediction.baseline = Math.fround(baseline);
      prediction.reasons = this.#reasons(
        { ...encoded, entries: [...typical, ...entries] },
        output,
      ).slice(0, explain);
    }
    return prediction;
  }

  #answers(scores: number[], row: Features): boolean {
    const hasWeight = (feature: number): boolean =>
      feature < this.#features && scores.some((_, output) => this.#weight(output, feature) !== 0);
    return (
      this.#minConfidence === undefined ||
      (confidence(scores, this.#minPositive) >= this.#minConfidence && row.knows(hasWeight))
    );
  }

  #weight(output: number, feature: number): number {
    return this.#weightAt(output * this.#features + feature) ?? 0;
  }

  #reasons(
    { entries, reasonName, offset }: Features,
    output: number,
  ): NonNullable<Prediction['reasons']> {
    const sums = new Map<string, number>();
    for (const [feature, value] of entries.sort(([a], [b]) => a - b)) {
      const contribution = this.#weight(output, feature) * value;
      if (contribution === 0) continue;
      const name = reasonName(feature);
      sums.set(name, (sums.get(name) ?? 0) + contribution);
    }
    const reasons = Array.from(sums, ([name, contribution]) => ({ name, contribution }));
    if (offset) reasons.push(offset);
    return reasons.sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  }
}

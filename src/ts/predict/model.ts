import type { Label } from '../data/labels.js';
import { SymSgdError } from '../errors.js';
import { describe, tagOf } from '../values.js';
import { readColumns } from './columns.js';
import type { Entry } from './encodings.js';
import { Reader, expect } from './reader.js';
import { MOST_FEATURES, numericEntries } from './rows.js';

export interface Prediction {
  label: Label;
  /** With two classes, positive means the second. With more, it is the chosen class's score. */
  score: number;
  /** In the order of `model.classes`, for logistic loss. */
  probabilities?: number[];
}

const LOSSES = ['logistic', 'hinge', 'squared'] as const;
const MOST_WEIGHTS = 2 ** 29;

function readLabel(reader: Reader): Label {
  const kind = reader.count(2);
  if (kind === 0) return reader.flag();
  return kind === 1 ? reader.float64() : reader.text();
}

function readRecipe(reader: Reader, features: number): (row: unknown) => Entry[] {
  if (reader.flag()) {
    const [made, entriesOf] = readColumns(reader);
    expect(made === features);
    return entriesOf;
  }
  const width = reader.optional(() => reader.count());
  // The index base, which only matters to libsvm files.
  reader.optional(() => [reader.flag(), reader.flag()]);
  return (row) => numericEntries(row, width);
}

/** Gives the weight at each place. A sparse model stays sparse, since an edge runtime has little memory. */
function readWeights(reader: Reader, count: number): (place: number) => number | undefined {
  const listed = reader.optional(() => reader.count(count));
  expect(4 * (listed ?? count) <= reader.remaining);
  const weights = new Float32Array(listed ?? count);
  const places = new Uint32Array(listed ?? 0);
  for (let at = 0, next = 0; at < weights.length; at++, next++) {
    if (listed !== undefined) places[at] = next += reader.count(count - 1 - next);
    weights[at] = reader.float32();
  }
  if (listed === undefined) return (place) => weights[place];
  return (place) => {
    let [low, high] = [0, listed];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((places[middle] as number) < place) low = middle + 1;
      else high = middle;
    }
    return places[low] === place ? weights[low] : 0;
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
  readonly #loss: (typeof LOSSES)[number] | undefined;
  readonly #features: number;
  readonly #bias: number[];
  readonly #entriesOf: (row: unknown) => Entry[];
  readonly #weightAt: (place: number) => number | undefined;

  private constructor(bytes: Uint8Array) {
    const reader = new Reader(bytes);
    this.#loss = LOSSES[reader.count(LOSSES.length - 1)];
    this.classes = Object.freeze(reader.list(() => readLabel(reader)));
    this.#features = reader.count(MOST_FEATURES);
    this.#bias = reader.list(() => reader.float32());
    const [classes, outputs] = [this.classes.length, this.#bias.length];
    expect(this.#loss === 'squared' ? classes === 0 : classes >= 2 && classes <= 4096);
    expect(outputs === (classes > 2 ? classes : 1) && outputs * this.#features <= MOST_WEIGHTS);
    this.#entriesOf = readRecipe(reader, this.#features);
    this.#weightAt = readWeights(reader, outputs * this.#features);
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
  predictOne(row: string | object): Prediction {
    const entries = this.#entriesOf(row).filter(([feature]) => feature < this.#features);
    const scores = this.#bias.map((sum, output) => {
      for (const [feature, value] of entries) {
        sum += (this.#weightAt(output * this.#features + feature) ?? 0) * value;
      }
      return Math.fround(sum);
    });
    if (!scores.every(Number.isFinite)) {
      throw new SymSgdError('INVALID_DATA', 'the score of the row is too large for float32');
    }
    const score = Math.max(...scores);
    const byClass = scores.length === 1 ? [0, score] : scores;
    const label = this.classes[byClass.indexOf(Math.max(...byClass))] ?? score;
    return this.#loss === 'logistic'
      ? { label, score, probabilities: softmax(byClass) }
      : { label, score };
  }
}

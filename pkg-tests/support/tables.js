// Generated tables, as records and as CSV.
import assert from 'node:assert/strict';
import { Dataset, train } from 'symsgd';
import { Model as Small } from 'symsgd/predict';
import { assertClose } from './checks.js';
import { seeded } from './random.js';

/** `count` records from `make(draw, row)`, where `draw` has seeded random values. */
export function records(count, seed, make) {
  const unit = seeded(seed);
  const draw = {
    unit,
    between: (low, high) => low + Math.floor((high - low + 1) * unit()),
    normal: () => Math.sqrt(-2 * Math.log(1 - unit())) * Math.cos(2 * Math.PI * unit()),
    pick: (list) => list[Math.floor(list.length * unit())],
    word: (length = 8) =>
      Array.from({ length }, () => draw.pick('abcdefghijklmnopqrstuvwxyz')).join(''),
  };
  return Array.from({ length: count }, (_, row) => make(draw, row));
}

export function csv(rows) {
  const names = Object.keys(rows[0]);
  const lines = rows.map((row) => names.map((name) => `"${row[name] ?? ''}"`).join());
  return new TextEncoder().encode([names.join(), ...lines, ''].join('\n'));
}

export const jsonLines = (rows) =>
  new TextEncoder().encode(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));

/** Bytes as a source that can be read only once. */
export const once = (bytes) => new Blob([bytes]).stream();

export const fit = async (rows, options, reading) =>
  train(await Dataset.fromRecords(rows, reading), options);

export const judge = async (model, rows) => model.evaluate(await Dataset.fromRecords(rows));

export const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

export function assertAbove(value, least, what = 'the figure') {
  assert.ok(value >= least, `${what} is ${value}, under ${least}`);
}

/** Checks that `symsgd/predict` gives the saved model's scores and reasons. */
export function assertTwinAgrees(model, rows) {
  const small = Small.fromBytes(model.toBytes());
  for (const row of rows) {
    const [ours, theirs] = [model, small].map((each) =>
      each.predictOne(row, { explain: Infinity }),
    );
    assertClose(theirs.score, ours.score, 1e-4 * (1 + Math.abs(ours.score)), JSON.stringify(row));
    assert.deepEqual([theirs.label === null, theirs.set], [ours.label === null, ours.set]);
    for (const end of ours.low === undefined ? [] : ['low', 'high'])
      assertClose(theirs[end], ours[end], 1e-4 * (1 + Math.abs(ours[end])), end);
    const namesOf = ({ reasons }) =>
      reasons
        .filter(({ contribution }) => Math.abs(contribution) > 1e-6)
        .map(({ name }) => name)
        .sort();
    assert.deepEqual(namesOf(theirs), namesOf(ours));
  }
}

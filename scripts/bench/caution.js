// Intervals, abstaining, monotone constraints and leaks, on the real tables and texts.
import { Dataset, readTable, train } from 'symsgd';
import { rawSets } from './arena.js';
import { spread, table } from './measure.js';
import { askPython } from './peers.js';

/** @typedef {import('./arena.js').RawSet} RawSet */

const read = (/** @type {RawSet} */ { files, label }) =>
  Promise.all(files.map((file) => readTable(file, { label })));
const lossOf = (/** @type {RawSet} */ { task }) => (task === 'number' ? 'squared' : 'logistic');

/** @param {import('symsgd').Dataset} learn @param {RawSet} set */
async function leaks(learn, set) {
  const { label, task } = set;
  const rows = learn.records();
  // One row in fifty has another row's label.
  const planted = rows.map((row, at) => ({
    ...row,
    planted: rows[at % 50 ? at : (at * 7919 + 1) % rows.length][label],
  }));
  const categorical = task === 'number' ? [] : 'planted';
  const found = [];
  for (const data of [learn, await Dataset.fromRecords(planted, { label, categorical })]) {
    const { warnings } = (await train(data, { loss: lossOf(set) })).info;
    found.push(
      warnings.flatMap(({ code, column }) => (code === 'POSSIBLE_LEAK' ? [column] : [])).join() ||
        'none',
    );
  }
  return found;
}

async function intervals() {
  const lines = [
    [
      'Set',
      'Coverage',
      'Standard error',
      "Median width over a constant interval's",
      'Leaks',
      'With a copy of the label',
    ],
  ];
  for (const set of [...rawSets('arena', 'table'), ...rawSets('arena', 'text')]) {
    const [all, test] = await read(set);
    const [learn, data] = all.split({ test: 0.25 });
    const model = await (await train(learn, { loss: lossOf(set) })).withIntervals({ data });
    const { intervalCoverage = NaN } = await model.evaluate(test);
    let width = '';
    if (set.task === 'number') {
      const guesses = await model.predict(data);
      const errors = guesses.map((guess, row) =>
        Math.abs(Number(guess) - Number(data.labels[row])),
      );
      const constant = 2 * errors.sort((a, b) => a - b)[Math.ceil(0.9 * (data.rows + 1)) - 1];
      const ends = test.records().map((row) => model.predictOne(row));
      width = (spread(ends.map(({ low = 0, high = 0 }) => high - low)).median / constant).toFixed(
        2,
      );
    }
    const error = Math.sqrt(0.09 / data.rows + 0.09 / test.rows);
    const named = set.kind === 'table' ? await leaks(all, set) : [];
    lines.push([set.name, intervalCoverage.toFixed(3), error.toFixed(3), width, ...named]);
  }
  table('90% intervals and sets, from a quarter of the training rows; and POSSIBLE_LEAK', lines);
}

async function outOfScope() {
  const lines = [['Set', 'symsgd', 'scikit-learn, by probability', 'by score']];
  for (const set of [...rawSets('arena', 'text'), ...rawSets('suite', 'text')]) {
    if (!['hwu64', 'banking77'].includes(set.name)) continue;
    const [all, test] = await read(set);
    const classes = [...new Set(all.labels)].sort();
    const isKept = (/** @type {import('symsgd').DataRecord} */ row) =>
      classes.indexOf(row[set.label]) % 5 !== 0;
    const learn = all.filter(isKept);
    const data = test.filter(isKept);
    const strange = test.filter((row) => !isKept(row));
    const model = await (await train(learn)).withThreshold({ data, keep: 0.9 });
    const refused = (await model.predict(strange)).filter((label) => label === null).length;
    const parts = [learn, data, strange].map((part) => ({
      texts: part.cells('text'),
      labels: part.labels,
    }));
    const shares = [refused / strange.rows, ...askPython('answers.py', 'refused', parts)];
    lines.push([set.name, ...shares.map((share) => share.toFixed(3))]);
  }
  table('The share refused at keep: 0.9, of the fifth of the classes that training lacked', lines);
}

async function monotone() {
  const set = rawSets('arena', 'table').find(({ name }) => name === 'credit-card');
  if (!set) return;
  const [learn, test] = await read(set);
  const delays = learn.columns.map(({ name }) => name).filter((name) => /^PAY_\d$/.test(name));
  const lines = [['Model', 'AUC', 'Test rows with a violation']];
  for (const columns of [[], delays]) {
    const model = await train(learn, {
      monotone: Object.fromEntries(columns.map((name) => [name, 1])),
    });
    const rows = test.records();
    const violating = new Set();
    for (const name of delays) {
      let last = rows.map(() => -Infinity);
      for (let delay = -2; delay <= 9; delay++) {
        const scores = (
          await model.scores(
            rows.map((row) => ({ ...row, [name]: delay })),
            { onWarning() {} },
          )
        ).data;
        last = Array.from(scores, (score, row) => {
          if (score < last[row] - 1e-6) violating.add(row);
          return Number(score);
        });
      }
    }
    const { auc = NaN } = await model.evaluate(test);
    lines.push([columns.length > 0 ? 'Monotone' : 'Free', auc.toFixed(4), String(violating.size)]);
  }
  table(`credit-card, with its ${delays.length} payment delays`, lines);
}

export async function run() {
  await intervals();
  await monotone();
  await outOfScope();
}

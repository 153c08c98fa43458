// Single clicks whose weights change half-way, against Vowpal Wabbit; and the pace and memory of a million.
import { Dataset, Model, train } from 'symsgd';
import { megabytes, table } from './measure.js';
import { askPython } from './peers.js';

const FIRST = 10_000;
const ROWS = 200_000;
const MANY = 1_000_000;
const VALUES = { hour: 24, device: 5, country: 60, site: 500, ad: 2000, user: 20_000 };

/** Clicks on categories with Zipf frequencies. From row `change` on, they have other weights. */
function* clicks(/** @type {number} */ change) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  for (let row = 0; ; row++) {
    let score = -1.5;
    const cells = Object.entries(VALUES).map(([name, count]) => {
      const value = Math.floor((count + 1) ** random());
      score += 0.7 * Math.sin(value * value * count + (row < change ? 0 : 1000 * value));
      return [name, `${name[0]}${value}`];
    });
    yield { ...Object.fromEntries(cells), label: random() < 1 / (1 + Math.exp(-score)) };
  }
}

/** @param {number[]} losses of the rows after the first model's */
const halves = (losses) =>
  [losses.slice(0, ROWS / 2 - FIRST), losses.slice(ROWS / 2 - FIRST)].map((part) =>
    (part.reduce((a, b) => a + b) / part.length).toFixed(4),
  );

export async function run() {
  const stream = clicks(ROWS / 2);
  const rows = Array.from({ length: ROWS }, () => stream.next().value);
  const first = (await train(await Dataset.fromRecords(rows.slice(0, FIRST)))).toBytes();
  const lines = [['Learner', 'Before the change', 'After it', 'Records a second']];
  for (const halfLife of [undefined, 20_000, 5000, 1000]) {
    const model = Model.fromBytes(first);
    const losses = [];
    const start = performance.now();
    for (const row of rows.slice(FIRST))
      losses.push((await model.partialFit([row], { halfLife })).loss);
    const pace = (1000 * losses.length) / (performance.now() - start);
    lines.push([
      halfLife ? `halfLife: ${halfLife}` : 'No halfLife',
      ...halves(losses),
      pace.toFixed(0),
    ]);
  }
  for (const flags of ['', '--power_t 0 -l 0.05 --sgd']) {
    const losses = askPython('answers.py', 'progressive', [rows, flags]);
    lines.push([`Vowpal Wabbit ${flags}`, ...halves(losses.slice(FIRST))]);
  }
  table(`Progressive log-loss on ${ROWS} clicks, learned one at a time`, lines);

  const model = Model.fromBytes(first);
  const sizes = [];
  for (let row = 1; row <= MANY; row++) {
    await model.partialFit([stream.next().value], { halfLife: 5000 });
    if (row % (MANY / 5) === 0) sizes.push([String(row), megabytes(process.memoryUsage.rss())]);
  }
  table('Resident memory', [['Records', 'Memory'], ...sizes]);
}

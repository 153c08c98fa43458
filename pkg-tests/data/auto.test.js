// autoFeatures: what it finds, what it leaves alone, and that its models travel.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Dataset, Model, readTable, streamTable, train } from 'symsgd';
import { Model as Light } from 'symsgd/predict';
import { inChromium } from '../support/browser.js';
import { assertClose, failure, seeded } from '../support/checks.js';
import { realData, scratchFolder, symsgd } from '../support/environment.js';

const auto = { autoFeatures: true };
const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** The effect bends with `age`, and `dose` counts one way for each `kind`. */
function patients(count, seed, labelOf = (effect) => effect) {
  const random = seeded(seed);
  return range(count, () => {
    const [age, dose, noise] = [100 * random(), 2 * random() - 1, random()];
    const kind = random() < 0.5 ? 'a' : 'b';
    const effect = Math.abs(age - 50) / 12 + (kind === 'a' ? 2 : -2) * dose + 0.3 * random();
    return { label: labelOf(effect, random), age, dose, noise, kind };
  });
}

const csv = (rows) => Buffer.from([Object.keys(rows[0]), ...rows.map(Object.values)].join('\n'));

function assertTravels(model, rows) {
  const scores = (entry) => rows.map((row) => entry.predictOne(row).score);
  assertClose(scores(Model.fromBytes(model.toBytes())), scores(model), 0);
  assertClose(scores(Light.fromBytes(model.toBytes())), scores(model), 1e-3);
}

const TASKS = [
  ['squared', 'rmse', undefined],
  ['huber', 'rmse', undefined],
  ['quantile', 'mae', undefined],
  ['poisson', 'rmse', (effect) => Math.round(Math.exp(effect))],
  ['logistic', 'logLoss', (effect) => effect > 2],
  ['logistic', 'logLoss', (effect) => ['low', 'mid', 'high'][(effect > 1) + (effect > 3)]],
  ['hinge', 'accuracy', (effect) => effect > 2],
  ['logistic', 'microF1', (effect) => [1, 2, 3].filter((step) => effect > step)],
];

for (const [loss, metric, labelOf] of TASKS) {
  test(`the curve and the cross are found for ${loss} loss, by ${metric}`, async () => {
    const rows = patients(400, 2, labelOf);
    const [learn, held] = await Promise.all(
      [patients(1500, 1, labelOf), rows].map((it) => Dataset.fromRecords(it)),
    );
    const models = [
      await train(learn, { loss, autoFeatures: false }),
      await train(learn, { loss }),
    ];
    const [plain, found] = await Promise.all(
      models.map(async (model) => {
        const value = (await model.evaluate(held))[metric];
        return ['accuracy', 'microF1'].includes(metric) ? 1 - value : value;
      }),
    );
    assert.ok(found < plain / 2, `${found} against ${plain}`);
    const { curves, crosses } = models[1].recipe.design;
    assert.ok(curves.includes('age') && crosses[0] === 'dose × kind', `${curves}; ${crosses}`);
    assertTravels(models[1], rows.slice(0, 50));
  });
}

test('a class of one row does no harm', async () => {
  const rows = patients(600, 1, (effect) => (effect > 2 ? 'high' : 'low'));
  const model = await train(
    await Dataset.fromRecords([...rows, { ...rows[0], label: 'odd' }]),
    auto,
  );
  assert.deepEqual([model.classes.length, model.recipe.design.crosses[0]], [3, 'dose × kind']);
});

test('nothing is added where the truth is straight', async () => {
  for (let seed = 1; seed <= 5; seed++) {
    const random = seeded(seed);
    const rows = range(600, () => range(6, random));
    const data = Dataset.from(
      rows,
      rows.map(([a, b]) => a - 2 * b + random()),
    );
    const [plain, found] = [
      await train(data, { loss: 'squared' }),
      await train(data, { loss: 'squared', ...auto }),
    ];
    assert.deepEqual(found.recipe.design, plain.recipe.design);
    assertClose(found.weights.toArray(), plain.weights.toArray(), 0.03);
  }
});

test("a curve gives a column's whole effect", async () => {
  const rows = range(500, (i) => ({
    age: i % 20,
    tall: i % 2,
    label: (i % 20) ** 2 + (i % 7) / 10,
  }));
  const model = await train(await Dataset.fromRecords(rows), { loss: 'squared', ...auto });
  const { x, y } = model.curve('age');
  assert.deepEqual(x, range(20, Number));
  const score = (age) => model.predictOne({ age, tall: 0 }).score;
  assertClose(
    y.map((effect) => effect - y[0]),
    x.map((age) => score(age) - score(0)),
    1e-3,
  );
  assert.throws(
    () => model.curve('height'),
    failure('INVALID_OPTION', /no column of numbers "height"/),
  );
});

test('rows of numbers stay rows of numbers, dense or sparse', async () => {
  const random = seeded(3);
  const rows = range(1200, () => range(4, () => 2 * random() - 1));
  const model = await train(
    Dataset.from(
      rows,
      rows.map(([a, , c]) => a * c > 0),
    ),
    auto,
  );
  assert.equal(model.recipe.design.crosses[0], 'column 0 × column 2');
  assert.deepEqual(
    await model.predict([
      [0.5, 0, 0.5, 0],
      [-0.5, 0, 0.5, 0],
    ]),
    [true, false],
  );
  assertTravels(model, [...rows.slice(0, 20), { indices: [0, 2], values: [0.5, -0.5] }]);
  assert.throws(() => model.predictOne([1, 2]), failure('SHAPE_MISMATCH', /4 features/));
});

test('runs of words are found where single words say nothing', async () => {
  const random = seeded(4);
  const texts = range(
    400,
    (i) => `${['not good just bad', 'not bad just good'][i % 2]} ${Math.floor(9 * random())}`,
  );
  const model = await train(
    await Dataset.fromTexts(
      texts,
      texts.map((_, i) => i % 2),
    ),
    auto,
  );
  assert.deepEqual(model.recipe.design.ngrams, [
    { column: 'column 0', wordNgrams: 2, charNgrams: [2, 4] },
  ]);
  assert.equal(model.predictOne('not bad just good').label, 1);
  assertTravels(model, texts.slice(0, 10));
});

test('a stream chooses on its first chunk', async () => {
  const options = { loss: 'squared', memoryBudget: 1 << 20, ...auto };
  const model = await train(streamTable(csv(patients(20_000, 5))), options);
  const { rmse } = await model.evaluate(await Dataset.fromRecords(patients(300, 6)));
  assert.ok(model.info.rows === 20_000 && rmse < 0.2, `RMSE ${rmse}`);
});

test('it reports progress, can be aborted, and does not go with another recipe', async () => {
  const data = await Dataset.fromRecords(patients(30_000, 7));
  const stop = new AbortController();
  const onProgress = ({ done, total }) => done < total && total < 100 && stop.abort();
  const options = { loss: 'squared', ...auto };
  await assert.rejects(train(data, { ...options, signal: stop.signal, onProgress }), {
    name: 'AbortError',
  });
  const { recipe } = await train(data, { loss: 'squared', passes: 0 });
  await assert.rejects(
    train(data, { ...options, recipe }),
    failure('INVALID_OPTION', /autoFeatures/),
  );
});

test('a page with no workers chooses the same', async () => {
  const script = async (rows) => {
    const { Dataset, train } = await import('symsgd');
    const options = { loss: 'squared', autoFeatures: true, threads: 2 };
    return [...(await train(await Dataset.fromRecords(rows), options)).toBytes()];
  };
  const rows = patients(800, 8);
  assert.deepEqual(await inChromium(script, rows, { headers: {} }), await script(rows));
});

test('train and inspect show what was chosen', async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'rows.csv'), csv(patients(1000, 9)));
  for (const line of ['train rows.csv --out m', 'inspect m'])
    assert.match(
      (await symsgd(line.split(' '), { cwd })).stdout,
      /curves:? +.*age.*\ncrosses:? +dose × kind/,
    );
});

for (const [name, label, most, loss, autoFeatures = true] of [
  ['titanic', 'Survived', 0.45, 'logistic', false],
  ['spambase', 'class', 0.136],
  ['letter', 'letter', 0.204],
  ['telco', 'Churn', 0.415],
  ['trec', 'label', 0.31],
  ['banking77', 'label', 0.33],
  ['bike', 'cnt', 65, 'squared'],
  ['ames', 'SalePrice', 31_500, 'squared'],
  ['diabetes', 'target', 56.5, 'squared'],
]) {
  test(`${name} reaches a test loss of ${most}`, realData.needs, async (t) => {
    const read = (part) => readTable(realData.path(`suite/${name}.${part}.csv.gz`), { label });
    const model = await train(await read('train'), { loss, autoFeatures });
    const { logLoss, rmse } = await model.evaluate(await read('test'));
    t.diagnostic(`loss ${logLoss ?? rmse}`);
    assert.ok((logLoss ?? rmse) <= most);
  });
}

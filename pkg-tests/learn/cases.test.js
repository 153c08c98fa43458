// Small inputs that trip learners up.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, Model, readLibsvm, train } from 'symsgd';
import { assertClose, failure } from '../support/checks.js';
import { objective } from '../support/synthetic.js';
import { generated, parameters } from '../support/training.js';

const read = (text) => readLibsvm(new TextEncoder().encode(text));
const rows = generated({ rows: 1024 });

test('an online update in which every row has weight 0 changes nothing', async () => {
  const model = await train(rows.data);
  const before = model.toBytes();
  await model.partialFit(Dataset.from(rows.x, rows.labels, { weights: new Float32Array(1024) }));
  await model.partialFit(Dataset.from([], []));
  assert.deepEqual(model.toBytes(), before);
});

test('training on after a save gives the same bits as without it', async () => {
  const more = generated({ rows: 300, features: 250, seed: 2 }).data;
  for (const options of [{}, { l1: 0.002, l2: 0.001, classWeight: 'balanced' }]) {
    const model = await train(rows.data, options);
    const loaded = Model.fromBytes(model.toBytes());
    const warm = async (initial) => (await train(more, { initial })).toBytes();
    assert.deepEqual(await warm(loaded), await warm(model));
    await Promise.all([model.partialFit(more), loaded.partialFit(more)]);
    assert.deepEqual(loaded.toBytes(), model.toBytes());
  }
});

test('a feature of a million at rate 1 gives a finite model or a divergence error', async () => {
  const x = Array.from({ length: 50 }, (_, row) => [row % 7 ? row % 5 : 1e6, row % 3]);
  const data = Dataset.from(
    x,
    x.map(([, second]) => second),
  );
  const options = { loss: 'squared', learningRate: 1, l2: 0 };
  assert.ok((await (await train(data, options)).evaluate(data)).rmse < 0.01);
  for (const threads of [1, 2]) {
    const diverging = train(data, { ...options, threads, conditioning: false });
    await assert.rejects(diverging, failure('DIVERGED', /lower learningRate/));
  }
});

test('every row is learned, however the blocks fall', async () => {
  for (const [count, threads, updateFrequency] of [
    [30, 2, 4],
    [30, 2, 'auto'],
    [3, 16, 5],
    [3, 16, 'auto'],
  ]) {
    const own = Array.from({ length: count }, (_, row) => ({ indices: [row], values: [1] }));
    const empty = { indices: [], values: [] };
    const x = [empty, ...own, empty];
    const labels = x.map((_, row) => row % 2);
    const model = await train(Dataset.from(x, labels), {
      threads,
      updateFrequency,
      passes: 1,
      l2: 0,
    });
    const signs = Array.from(model.weights.data, (weight) => Math.sign(weight));
    assert.deepEqual(
      signs,
      labels.slice(1, -1).map((label) => 2 * label - 1),
    );
    assert.equal(
      model.info.rowsByWorker.reduce((sum, each) => sum + each),
      x.length,
    );
  }
});

test('a warm start keeps a weight that the data does not touch', async () => {
  const options = { loss: 'squared', l2: 0 };
  const ninth = (value) => ({ indices: [9], values: [value] });
  const initial = await train(Dataset.from([ninth(1), ninth(-1), ninth(0)], [2, -2, 0]), options);
  const weight = initial.weights.get([0, 9]);
  assertClose(weight, 2, 0.01);
  const other = Dataset.from({ indptr: [0, 1, 2], indices: [0, 1], values: [1, 1] }, [1, 3]);
  const hashed = Dataset.from({ indptr: [0, 1, 2], indices: [0, 300_000], values: [1, 1] }, [1, 3]);
  for (const data of [other, hashed]) {
    for (const more of [{ passes: 0 }, { l2: 0 }, {}]) {
      assert.equal((await train(data, { initial, ...more })).weights.get([0, 9]), weight);
    }
    assertClose(
      (await train(data, { initial, l2: 1 })).weights.get([0, 9]),
      0,
      0.1,
      'with a penalty',
    );
  }
});

test('dense and sparse rows mix, and a feature that is always zero gets no weight', async () => {
  const x = [[1, 0, 2], { indices: [2], values: [-1] }, [3, 0, 1], { indices: [0], values: [-2] }];
  for (const combiner of ['subspace', 'projection', 'none']) {
    const model = await train(Dataset.from(x, [1, 0, 1, 0]), {
      combiner,
      threads: 2,
      updateFrequency: 1,
    });
    assert.equal(model.weights.get([0, 1]), 0);
    assert.deepEqual(await model.predict(x), [1, 0, 1, 0]);
  }
});

test('rows sorted by label give as good a model as shuffled ones', async () => {
  for (const set of [rows, generated({ rows: 20_000 })]) {
    const order = set.labels.map((_, row) => row).sort((a, b) => set.labels[a] - set.labels[b]);
    const sorted = Dataset.from(
      order.map((row) => set.x[row]),
      order.map((row) => set.labels[row]),
    );
    const options = { l2: 1e-3, passes: 20, threads: 2 };
    const reached = async (data) => {
      const model = await train(data, options);
      return objective(set, model.weights.data, model.bias[0], options);
    };
    assertClose((await reached(sorted)) / (await reached(set.data)), 1, 0.002);
  }
});

test('the same row under two labels ends at even odds', async () => {
  const model = await train(
    Dataset.from(
      [
        [1, 2],
        [1, 2],
      ],
      ['a', 'b'],
    ),
  );
  assertClose(model.predictOne([1, 2]).probabilities, [0.5, 0.5], 0.02);
});

test("labels come back as the user's own, in an order that the rows do not change", async () => {
  for (const [low, high] of [
    [1, 2],
    [0, 1],
    [-1, 1],
    [9, 10],
    ['ham', 'spam'],
    [false, true],
  ]) {
    for (const signs of [
      [1, 1, 1, -1],
      [-1, -1, 1, -1],
    ]) {
      const [x, labels] = [
        signs.map((sign) => [sign]),
        signs.map((sign) => (sign > 0 ? high : low)),
      ];
      const model = await train(Dataset.from(x, labels));
      assert.deepEqual(model.classes, [low, high]);
      assert.deepEqual(await model.predict(x), labels);
      assert.ok((await model.probabilities([[1]])).get([0, 1]) > 0.5);
      assert.equal(model.predictOne([-1]).label, low);
    }
  }
});

test('data that cannot be learned is refused by its cause', async () => {
  await assert.rejects(
    train(Dataset.from([[1], [2]], ['a', 'a'])),
    failure('INVALID_DATA', /label "a".*two classes/),
  );
  await assert.rejects(train(await read('')), failure('INVALID_DATA', /no rows/));
  await assert.rejects(train(Dataset.from([[1], [2]])), failure('INVALID_DATA', /no labels/));
  await assert.rejects(train([[1], [2]]), failure('INVALID_DATA', /must be a Dataset/));
  const weightless = Dataset.from([[1], [2]], [0, 1], { weights: [0, 0] });
  await assert.rejects(train(weightless), failure('INVALID_DATA', /weight 0/));
  await assert.rejects(
    train(generated({ rows: 99, classes: 0 }).data),
    failure('INVALID_DATA', /loss: 'squared'/),
  );
  await assert.rejects(
    train(Dataset.from([[1]], ['a']), { loss: 'squared' }),
    failure('INVALID_DATA', /row 0/),
  );
  assert.throws(
    () => Dataset.from([[1], [NaN]], [0, 1]),
    failure('INVALID_DATA', /row 1, feature 0 is NaN/),
  );
  assert.throws(() => Dataset.from([[1], [2]], [0, Infinity]), failure('INVALID_DATA', /row 1/));

  const data = Dataset.from(
    [
      [1, 2],
      [3, 4],
    ],
    [0, 1],
  );
  const model = await train(data);
  data.x.data[3] = Infinity;
  for (const call of [train(data), model.predict(data), model.partialFit(data)].map((p) =>
    p.catch((e) => e),
  )) {
    assert.match((await call).message, /row 1, feature 1 is infinite/);
  }
});

test('an index means the same feature in training and test files, whichever uses index 0', async () => {
  const zeroBased = await train(await read('1 0:5 2:1\n0 1:1\n1 2:1'));
  const oneBased = await train(await read('0 1:1\n1 2:1'));
  for (const model of [zeroBased, Model.fromBytes(oneBased.toBytes())]) {
    const [plain, withZero] = [await read('1 2:1'), await read('1 2:1\n1 0:1')];
    const score = Math.fround(model.weights.data.at(-1) + model.bias[0]);
    assert.equal((await model.scores(plain)).data[0], score);
    assert.equal((await model.scores(withZero)).data[0], score);
  }
  await oneBased.partialFit(await read('1 0:1'));
  assert.equal(oneBased.weights.shape[1], 3);
  assert.deepEqual(await oneBased.predict(await read('0 1:1\n1 2:1')), [0, 1]);
});

test('a feature never seen in training is ignored, and such a class is reported', async () => {
  const model = await train(await read('a 1:1\nb 2:1'));
  const metrics = await model.evaluate(await read('a 1:1 900:50\nb 2:1\nc 1:1\nc 2:1'));
  assert.deepEqual(
    [metrics.accuracy, metrics.unknownClasses, metrics.confusion],
    [
      0.5,
      ['c'],
      [
        [1, 0],
        [0, 1],
      ],
    ],
  );
});

test('a dense row of another length is refused', async () => {
  const model = await train(
    Dataset.from(
      [
        [1, 0],
        [0, 1],
      ],
      [0, 1],
    ),
  );
  assert.throws(() => model.predictOne([1]), failure('SHAPE_MISMATCH', /2 features.*have 1/));
});

test("the caller's typed arrays are left as they were", async () => {
  const make = () => ({
    indptr: Uint32Array.of(0, 2, 3),
    indices: Int32Array.of(1, 0, 1),
    values: Float32Array.of(1, 2, 3),
    labels: Float64Array.of(1, 0),
    weights: Float32Array.of(1, 2),
  });
  const arrays = make();
  const model = await train(Dataset.from(arrays, arrays.labels, { weights: arrays.weights }));
  const bytes = model.toBytes();
  assert.deepEqual(parameters(Model.fromBytes(bytes)), parameters(model));
  assert.deepEqual([arrays, bytes], [make(), model.toBytes()]);
});

test('a hash of 2²⁴ features trains as the same features numbered closely do', async () => {
  const spread = rows.x.map(({ indices, values }) => ({
    indices: indices.map((j) => j * 80_000),
    values,
  }));
  const [close, far] = [await train(rows.data), await train(Dataset.from(spread, rows.labels))];
  assertClose((await far.scores(spread)).data, (await close.scores(rows.x)).data, 1e-4);
  assert.ok(far.toBytes().length < 4000);
});

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Model, readLibsvm, streamLibsvm, train } from 'symsgd';
import { assertClose, failure } from '../support/checks.js';
import { objective, synthetic, toLibsvm } from '../support/synthetic.js';
import { interrupt } from '../support/training.js';

const rows = synthetic({ rows: 8000 });
const bytes = toLibsvm(rows);
const unseen = await readLibsvm(toLibsvm(synthetic({ rows: 4000, seed: 2 })));
const memoryBudget = 150_000;

async function* once(all, onChunk = () => undefined) {
  for (let start = 0; start < all.length; start += 10_000) {
    await onChunk(start);
    yield all.subarray(start, start + 10_000);
  }
}

const reached = (model, options) => objective(rows, model.weights.data, model.bias[0], options);

test('rows that fit in the budget give the model that reading them first does', async () => {
  const expected = (await train(await readLibsvm(bytes))).toBytes();
  for (const source of [bytes, once(bytes), new Blob([gzipSync(bytes)])]) {
    assert.deepEqual((await train(streamLibsvm(source))).toBytes(), expected);
  }
});

test('a source read again each pass reaches the optimum, even sorted by label', async () => {
  const options = { l2: 1e-3, passes: 8, threads: 2 };
  const best = reached(await train(await readLibsvm(bytes), { l2: 1e-3 }), options);
  const order = rows.labels.map((_, row) => row).sort((a, b) => rows.labels[a] - rows.labels[b]);
  const sorted = toLibsvm({
    x: order.map((row) => rows.x[row]),
    labels: order.map((row) => rows.labels[row]),
  });
  for (const source of [bytes, sorted]) {
    const model = await train(streamLibsvm(source), { ...options, memoryBudget });
    assertClose(reached(model, options) / best, 1, 0.005);
    assert.deepEqual([model.info.rows, model.history.length], [8000, 8]);
  }
});

test('a source that can be read only once gets one pass, and nearly the same accuracy', async () => {
  const told = [];
  const onPass = (event) => told.push(event.pass);
  const model = await train(streamLibsvm(once(bytes)), {
    memoryBudget,
    onPass,
    validation: unseen,
  });
  assert.deepEqual([told, model.info.stoppedBy, model.info.rows], [[1], 'source', 8000]);
  const [streamed, whole] = [
    await model.evaluate(unseen),
    await (await train(await readLibsvm(bytes))).evaluate(unseen),
  ];
  assertClose(streamed.accuracy, whole.accuracy, 0.01);
  assertClose(model.history[0].validationLoss, streamed.logLoss, 1e-9);
});

test('features and index 0 may first appear in a late chunk', async () => {
  const late = Buffer.concat([bytes, Buffer.from('\n1 0:1\n0 777:1'.repeat(300))]);
  const probe = await readLibsvm(Buffer.from('1 0:1\n0 777:1'));
  for (const source of [late, once(late)]) {
    const model = await train(streamLibsvm(source), { memoryBudget, passes: 2 });
    assert.deepEqual([model.weights.shape[1], await model.predict(probe)], [778, [1, 0]]);
    assert.ok((await model.evaluate(unseen)).accuracy > 0.75);
  }
});

test('a class that comes late in a single pass must be named at the start', async () => {
  const late = Buffer.concat([bytes, Buffer.from('\n2 1:1')]);
  const run = (options) => train(streamLibsvm(once(late)), { memoryBudget, ...options });
  await assert.rejects(
    run({}),
    failure('INVALID_DATA', /row 8000 has the label 2.*classes option/),
  );
  assert.deepEqual((await run({ classes: [2, 1, 0] })).classes, [0, 1, 2]);
});

test('a streamed run resumes to the same bytes, from a pass or from a chunk', async () => {
  const options = { memoryBudget, passes: 3, threads: 2 };
  for (const source of [() => bytes, () => once(bytes)]) {
    const start = (more) => train(streamLibsvm(source()), { ...options, ...more });
    const whole = (await start({})).toBytes();
    const controller = new AbortController();
    const onProgress = ({ done }) => done > 4000 && controller.abort();
    const errors = [await start({ signal: controller.signal, onProgress }).catch((error) => error)];
    if (source() === bytes) errors.push(await interrupt(start, 2));
    for (const { model } of errors) {
      assert.deepEqual(
        (await start({ resume: Model.fromBytes(model.toBytes()) })).toBytes(),
        whole,
      );
    }
  }
});

test('a source that breaks or stalls does not hang training', async () => {
  const breaking = once(
    bytes,
    (start) => start > 400_000 && Promise.reject(new Error('cable cut')),
  );
  await assert.rejects(
    train(streamLibsvm(breaking), { memoryBudget }),
    failure('IO_ERROR', /cable cut/),
  );
  const broken = Buffer.concat([bytes, Buffer.from('\n1 x')]);
  await assert.rejects(train(streamLibsvm(broken), { memoryBudget }), {
    code: 'PARSE_ERROR',
    line: 8001,
  });

  const controller = new AbortController();
  const stalling = once(bytes, (start) => start > 400_000 && new Promise(() => controller.abort()));
  const error = await train(streamLibsvm(stalling), {
    memoryBudget,
    signal: controller.signal,
  }).catch((e) => e);
  assert.ok(error.name === 'AbortError' && error.model.info.rows > 1000);
});

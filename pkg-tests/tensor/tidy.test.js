import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dataset, DenseTensor, SparseTensor, edgeml, tidy, train } from 'symsgd';
import { failure } from '../support/checks.js';
import { runScript } from '../support/environment.js';

const one = () => DenseTensor.from([[1]]);
const assertDisposed = (tensor) => assert.throws(() => tensor.sum(), failure('DISPOSED', /tensor/));

test('tidy frees what was made within it, except what it returns', () => {
  const before = one();
  let dropped;
  const kept = tidy(() => {
    dropped = [new SparseTensor([2]), before.scale(2), before.sum(0), edgeml.fromAscii('1')];
    const result = { list: [[one()]], map: new Map([['a', one()]]), set: new Set([one()]), before };
    result.itself = result;
    result.view = dropped[1].select(0, 0);
    return result;
  });
  dropped.forEach(assertDisposed);
  const alive = [before, kept.list[0][0], kept.map.get('a'), ...kept.set, kept.view];
  assert.deepEqual(
    alive.map((tensor) => tensor.sum()),
    [1, 1, 1, 1, 2],
  );
});

test('what an inner tidy returns belongs to the outer', () => {
  let inner;
  const sum = tidy(() => {
    const outer = one();
    inner = tidy(() => outer.scale(3));
    tidy(() => outer);
    return inner.sum() + outer.sum();
  });
  assert.equal(sum, 4);
  assertDisposed(inner);
});

test('tidy frees its tensors when the function throws, and refuses a promise', () => {
  let made;
  const failing = () => (made = one()).get([5, 5]);
  assert.throws(() => tidy(failing), failure('OUT_OF_RANGE', /outside/));
  assertDisposed(made);
  for (const action of [async () => one(), () => Promise.resolve()]) {
    assert.throws(() => tidy(action), failure('TYPE_MISMATCH', /synchronous/));
  }
  assert.throws(() => tidy(one()), failure('TYPE_MISMATCH', /a function/));
});

test('tidy leaves alone the tensors of a model, a data set and an iterator', async () => {
  const data = tidy(() => Dataset.from([[0], [1]], [0, 1]));
  const model = await train(data);
  const weight = tidy(() => model.weights.sum());
  assert.deepEqual([model.weights.sum(), data.x.sum()], [weight, 1]);
  const elements = new DenseTensor([5000]).fill(1)[Symbol.iterator]();
  tidy(() => elements.next());
  assert.equal([...elements].length, 4999);
});

test('a synchronous loop runs out of memory, and the error names the way that does not', async () => {
  const { value, error } = await runScript(`
    import { DenseTensor, init, tidy } from 'symsgd/manual';
    await init({ maxMemory: 32 << 20 });
    let x = new DenseTensor([200_000]);
    for (let turn = 0; turn < 1500; turn++) {
      const next = tidy(() => x.scale(0.85).add(0.15));
      x.dispose();
      x = next;
    }
    const value = x.mean();
    try {
      for (let turn = 0; turn < 1500; turn++) x = x.scale(0.85).add(0.15);
    } catch ({ code, message }) {
      console.log(JSON.stringify({ value, error: { code, message } }));
    }`);
  assert.ok(Math.abs(value - 1) < 1e-9);
  assert.equal(error.code, 'OUT_OF_MEMORY');
  assert.match(error.message, /tidy\(\) and dispose\(\)/);
});

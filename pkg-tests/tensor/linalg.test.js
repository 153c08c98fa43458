import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CompressedSparseTensor, DenseTensor, svd } from 'symsgd';
import { assertClose, failure } from '../support/checks.js';
import { DTYPES, Dice, Model, assertMatches, forRandomTensors, range } from './model.js';

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

function scattered(dice, shape, entries) {
  // Low columns are the commoner, as words are.
  const draw = (length, power) =>
    Int32Array.from({ length: entries }, () => length * dice.unit() ** power);
  const values = Float32Array.from({ length: entries }, () => dice.int(-3, 3));
  const coordinates = [draw(shape[0], 1), draw(shape[1], 3)];
  return CompressedSparseTensor.fromCoordinates({ shape, coordinates, values });
}

test('sparse products of every layout and type, here and on the pool', async () => {
  for (let seed = 0; seed < 200; seed++) {
    const dice = new Dice(seed);
    const [dtype, rows, inner, columns] = [
      dice.pick(DTYPES),
      ...[5, 6, 9].map((n) => dice.int(0, n)),
    ];
    const [a, b] = [dice.model([rows, inner], dtype), dice.model([inner, columns])];
    const element = ([i, j]) => total(range(inner).map((k) => a.get([i, k]) * b.get([k, j])));
    const [left, right] = [dice.tensor(a, dtype), dice.tensor(b, dice.pick(DTYPES.slice(0, 4)))];
    for (const product of [left.matmulSparse(right), await left.matmulSparseAsync(right)]) {
      assert.ok(product instanceof CompressedSparseTensor && !product.reverseStride);
      assert.equal(product.dtype, /float(16|32)/.test(dtype) ? 'float32' : 'float64');
      assertMatches(product, new Model([rows, columns], element));
    }
  }
});

test('a sparse product of many tasks, with short rows and long, is the dense one', async () => {
  const a = scattered(new Dice(1), [2500, 3000], 30_000);
  const expected = a.matmul(a.transpose()).toCompressed().toArrays();
  let progress;
  const onProgress = (now) => (progress = now);
  assert.deepEqual((await a.matmulSparseAsync(a.transpose(), { onProgress })).toArrays(), expected);
  assert.deepEqual(a.matmulSparse(a.transpose()).toArrays(), expected);
  assert.ok(progress.done > 2 && progress.done === progress.total);
});

test('a sparse product whose terms mostly coincide takes only the room that it needs', async () => {
  // Each of 4,000 rows sums 10,000 terms, in a matrix as wide, into 50 entries.
  const left = new DenseTensor([4000, 200], { dtype: 'float32' }).fill(1);
  const right = new DenseTensor([200, 10_000]);
  right.narrow(1, 70, 50).fill(2);
  const { byteLength } = left.data.buffer;
  let progress;
  const product = await left.matmulSparseAsync(right, { onProgress: (now) => (progress = now) });
  assert.deepEqual([product.nonZeroCount, product.capacity], [200_000, 200_000]);
  assert.equal(product.narrow(1, 70, 50).min(), 400);
  assert.equal(progress.done, progress.total);
  assert.ok(product.values.buffer.byteLength < byteLength + 2 ** 27);
});

test('a sparse product that is too large, or of the wrong shapes, is refused', async () => {
  const column = new DenseTensor([100_000, 1]).fill(1).toCompressed();
  const { byteLength } = column.values.buffer;
  const refused = failure('OUT_OF_MEMORY', /10000000000 entries.*fewer rows/);
  assert.throws(() => column.matmulSparse(column.transpose()), refused);
  await assert.rejects(column.matmulSparseAsync(column.transpose()), refused);
  assert.ok(column.clone().values.buffer.byteLength < byteLength + 2 ** 25);
  assert.throws(() => column.matmulSparse(column), failure('SHAPE_MISMATCH', /\[1, n\]/));
});

test('topK agrees with a stable sort, on any axis', () => {
  const check = ({ dice, dtype, model, tensor }) => {
    const axis = dice.int(0, tensor.rank - 1);
    const k = dice.int(0, model.shape[axis]);
    const value = (at, i) => model.get(at.with(axis, i));
    const best = (at) => range(model.shape[axis]).sort((i, j) => value(at, j) - value(at, i));
    const expected = new Model(model.shape.with(axis, k), (at) => best(at)[at[axis]]);
    const { indices, values } = tensor.topK(k, axis);
    assertMatches(indices, expected);
    assertMatches(
      values,
      expected.map((i, at) => value(at, i)),
    );
    assert.deepEqual([indices.dtype, values.dtype, indices.isContiguous], ['int32', dtype, true]);
  };
  forRandomTensors(check, { rounds: 400 });

  const long = scattered(new Dice(2), [3, 500], 900);
  const expected = long.toArray().map((row) => range(500).sort((i, j) => row[j] - row[i]));
  for (const k of [1, 7, 400]) {
    const top = expected.map((row) => row.slice(0, k));
    for (const t of [long, long.toDense()]) assert.deepEqual(t.topK(k).indices.toArray(), top);
  }
  assert.throws(() => long.topK(501), failure('OUT_OF_RANGE', /only 500/));
  assert.throws(() => long.topK(1, 2), failure('OUT_OF_RANGE', /no axis 2/));
  assert.throws(() => long.set([2, 499], NaN).topK(1), failure('INVALID_DATA', /NaN/));
});

/** Σ values[k] · (k-th sine wave) · (k-th sine wave)ᵀ. The waves are orthonormal. */
function withSingularValues(shape, values, dtype = 'float64') {
  const wave = (n, k, i) =>
    Math.sqrt(2 / (n + 1)) * Math.sin((Math.PI * (k + 1) * (i + 1)) / (n + 1));
  const element = ([i, j]) =>
    total(values.map((s, k) => s * wave(shape[0], k, i) * wave(shape[1], k, j)));
  return DenseTensor.from(new Model(shape, element).values, { shape, dtype });
}

function assertFactors(matrix, { u, s, v }, tolerance) {
  const [rank] = s.shape;
  assert.deepEqual(
    [u.shape, v.shape],
    matrix.shape.map((length) => [length, rank]),
  );
  for (const basis of [u, v]) {
    assertClose([...basis.transpose().matmul(basis)], [...DenseTensor.identity(rank)], tolerance);
  }
  assertClose([...matrix.transpose().matmul(u)], [...v.multiply(s)], tolerance * s.get([0]));
}

test('svd finds known singular values, however steep, large or few', async () => {
  const cases = [
    [[120, 80], range(80).map((k) => 1 / (1 + k / 20)), 'float64', 1e-9],
    [[60, 150], range(60).map((k) => 0.8 ** k), 'float32', 1e-5],
    [[90, 70], range(10).map((k) => 10 ** -k), 'float64', 1e-13],
    [[50, 40], [3e200, 2e200, 2e200], 'float64', 1e-12],
    [[50, 40], [3e-30, 1e-30], 'float32', 1e-5],
    [[30, 10], [], 'float64', 1e-12],
  ];
  for (const [shape, values, dtype, tolerance] of cases) {
    const matrix = withSingularValues(shape, values, dtype);
    const factors = await svd(matrix, { rank: 10 });
    const expected = range(10).map((k) => values[k] ?? 0);
    assertClose(factors.s.data, expected, tolerance * expected[0]);
    assertFactors(matrix, factors, 10 * tolerance);
    assert.equal(factors.u.dtype, dtype);
  }
});

test('at full rank, svd gives any matrix back', async () => {
  for (let seed = 0; seed < 100; seed++) {
    const dice = new Dice(seed);
    const [dtype, shape] = [dice.pick(DTYPES), [dice.int(1, 7), dice.int(1, 7)]];
    const model = dice.model(shape, dtype);
    const matrix = dice.tensor(model, dtype);
    const { u, s, v } = await svd(matrix, { rank: Math.min(...shape), seed, iterations: seed % 3 });
    assertFactors(matrix, { u, s, v }, 1e-5);
    assertClose([...u.multiply(s).matmul(v.transpose())], model.values, 1e-4);
  }
});

test('svd repeats for a seed, can be aborted, and names bad input', async () => {
  const a = scattered(new Dice(3), [3000, 2000], 40_000);
  const [first, second] = await Promise.all([1, 1].map((seed) => svd(a, { rank: 5, seed })));
  assert.ok(['u', 's', 'v'].every((name) => first[name].equals(second[name])));
  assert.deepEqual(first.v.max(0).data, first.v.norm(Infinity, 0).data);
  const signal = AbortSignal.timeout(20);
  await assert.rejects(svd(a, { rank: 5, iterations: 1e9, signal }), { code: 'ABORTED' });
  await assert.rejects(svd(a, {}), failure('INVALID_OPTION', /needs a rank/));
  await assert.rejects(svd(a, { rank: 2001 }), failure('OUT_OF_RANGE', /from 1 to 2000/));
  await assert.rejects(svd([1, 2], { rank: 1 }), failure('SHAPE_MISMATCH', /rank-2/));
  await assert.rejects(svd([[1, NaN]], { rank: 1 }), failure('INVALID_DATA', /finite/));
});

// Compressed and contiguous tensors have kernels of their own. A keyed tensor takes the general walk.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CompressedSparseTensor, DenseTensor, SparseTensor, concatenate } from 'symsgd';
import { failure } from '../support/checks.js';
import { DTYPES, Dice, range } from './model.js';

/** Rows of any length, with values that round, cancel, vanish and are not finite. */
function matrix(dice, shape, dtype) {
  const odd = dice.unit() < 0.3 ? [NaN, Infinity, -Infinity, 1e-30, 1e30] : [];
  const pool = dtype.includes('int') ? [1, 2, 3] : [1, -1, 0.1, -0.3, 7.25, ...odd];
  const row = (share) => range(shape[1]).map(() => (dice.unit() < share ? dice.pick(pool) : 0));
  const values = range(shape[0]).flatMap(() => row(dice.pick([0, 0.1, 0.5, 1])));
  return SparseTensor.from(values, { shape, dtype, reverseStride: dice.unit() < 0.5 });
}

const outcome = (action) => {
  try {
    return action();
  } catch (error) {
    if (error.code !== 'TYPE_MISMATCH') throw error;
    return error.code;
  }
};

test('each kernel gives what the general walk does', () => {
  for (let seed = 0; seed < 150; seed++) {
    const dice = new Dice(seed);
    const [shape, dtype] = [[dice.int(1, 30), dice.int(1, 30)], dice.pick(DTYPES)];
    const [keyed, twin] = [matrix(dice, shape, dtype), matrix(dice, shape, dtype)];
    const other = matrix(dice, shape, dice.pick([dtype, ...DTYPES]));
    const picks = shape.map((length) => range(9).map(() => dice.int(0, length - 1)));
    const starts = shape.map((length) => dice.int(0, length));
    const offset = dice.int(1 - shape[0], shape[1] - 1);
    const operations = [
      (t) => t.add(other.toCompressed()),
      (t) => t.add(t.scale(-1)),
      (t) => t.multiply(other.toCompressed()),
      (t) => t.multiply(t.clone()),
      (t) => t.subtract(other.toCompressed()),
      (t) => t.divide(other.toCompressed()),
      (t) => t.divide(range(shape[1])),
      (t) => t.map((x) => x - 1),
      (t) => t.multiply(range(shape[1])),
      (t) => t.multiply(range(shape[0]).map((row) => [row / 3])),
      (t) => t.scale(1e-30),
      (t) => t.normalizeRows(Infinity),
      (t) => t.selectRows(picks[0]),
      (t) => t.selectColumns(picks[1]),
      (t) => t.selectRows([...new Set(picks[0])].sort((a, b) => a - b)),
      (t) => t.selectColumns([...new Set(picks[1])].sort((a, b) => a - b)),
      (t) => t.slice(starts),
      (t) => t.transpose(0, 1),
      (t) => t.lowerTriangle(offset),
      (t) => t.upperTriangle(offset),
      (t) => t.diagonal(offset),
      (t) => t.toCompressed({ reverseStride: !t.reverseStride, dtype: 'float16' }),
      ...[0, 1].flatMap((axis) => [
        (t) => concatenate([t, twin.toCompressed({ reverseStride: t.reverseStride }), t], axis),
        (t) => t.toDense({ reverseStride: axis === 1 }),
        (t) => t.min(axis),
        (t) => t.max(axis),
        (t) => t.norm(Infinity, axis),
      ]),
    ];
    const compressed = keyed.toCompressed();
    if (seed % 2) void compressed.indices;
    for (const operation of operations) {
      const [found, expected] = [compressed, keyed].map((t) => outcome(() => operation(t)));
      const what = `seed ${seed}: ${operation}`;
      if (typeof expected === 'string') assert.equal(found, expected, what);
      else {
        assert.deepEqual(found.toCoordinates(), expected.toCoordinates(), what);
        assert.equal(found.reverseStride, expected.reverseStride, what);
      }
    }
    assert.ok(compressed.equals(keyed));
  }
});

test('entries that are grouped by row, and unsigned coordinates of 2^31 or more', () => {
  const dice = new Dice(0);
  const rows = range(40).flatMap((row) => range(dice.int(0, 12)).map(() => (row * 7) % 9));
  for (const origin of [0, 2 ** 31 - 10]) {
    const columns = rows.map(() => origin + dice.int(0, 20));
    const arrays = { shape: [9, origin + 21], values: rows.map(() => dice.int(-2, 2)) };
    const coordinates = [rows, columns].map((axis) => Uint32Array.from(axis));
    const found = CompressedSparseTensor.fromCoordinates({ ...arrays, coordinates });
    const expected = SparseTensor.fromCoordinates({ ...arrays, coordinates: [rows, columns] });
    assert.deepEqual(found.toCoordinates(), expected.toCoordinates());
    assert.ok(CompressedSparseTensor.fromArrays(found.toArrays()).equals(expected));
  }
});

test('a matrix of millions of entries changes its order', () => {
  const dice = new Dice(0);
  const shape = [3000, 1000];
  const values = Float32Array.from({ length: 3e6 }, (_, at) => (dice.unit() < 0.8 ? at : 0));
  const dense = DenseTensor.from(values, { shape });
  const expected = dense.toDense({ reverseStride: true }).toCompressed().toArrays();
  assert.deepEqual(dense.toCompressed().toCompressed({ reverseStride: true }).toArrays(), expected);
});

test('entries in any order, with repeats, are summed as the general builder sums them', () => {
  for (let seed = 0; seed < 100; seed++) {
    const dice = new Dice(seed);
    const [shape, count] = [[dice.int(1, 9), dice.int(1, 30)], dice.int(0, 200)];
    const Type = dice.pick([Array, Int32Array, Uint32Array, Uint8Array, Float32Array]);
    const arrays = {
      shape,
      coordinates: shape.map((length) => Type.from(range(count), () => dice.int(0, length - 1))),
      values: Float32Array.from(range(count), () => dice.pick([0, 1, -1, 0.1, 1e8])),
      reverseStride: seed % 2 === 0,
    };
    const [found, expected] = [CompressedSparseTensor, SparseTensor].map((Class) =>
      Class.fromCoordinates(arrays).toCoordinates(),
    );
    assert.deepEqual(found, expected);
  }
  for (const bad of [-1, 0.5, 2, NaN, 2 ** 32, 2 ** 53]) {
    const arrays = { shape: [2, 2], coordinates: [[0], [bad]], values: [1] };
    assert.throws(() => CompressedSparseTensor.fromCoordinates(arrays), { code: 'OUT_OF_RANGE' });
  }
});

test('kernels check a structure that was written by hand, and drop its zeros', () => {
  const t = CompressedSparseTensor.from([
    [1, 2, 0],
    [0, 3, 4],
  ]);
  const operations = [
    (t) => t.add(t.cloneEmpty()),
    (t) => t.multiplyInPlace([1, 1, 1]),
    (t) => t.scaleInPlace(1),
    (t) => t.selectRows([0, 1]),
    (t) => t.selectColumns([0, 1, 2]),
    (t) => t.narrow(1, 0, 3),
    (t) => t.transpose(0, 1),
    (t) => concatenate([t]),
    (t) => t.matmulSparse(CompressedSparseTensor.identity(3)),
  ];
  for (const operation of operations) {
    const copy = t.clone();
    copy.values[1] = 0;
    assert.equal(operation(copy).nonZeroCount, 3, String(operation));
  }
  const holed = t.clone();
  holed.values[1] = 0;
  const unfilled = new CompressedSparseTensor([2, 3], { capacity: 1 });
  unfilled.compressedCounts.set([0, 1, 1]);
  for (const operation of operations) {
    assert.equal(operation(holed.clone()).nonZeroCount, 3, String(operation));
    assert.equal(operation(unfilled.clone()).nonZeroCount, 0, String(operation));
  }
  t.indices[3] = 3;
  for (const operation of [...operations, (t) => t.sum(0), (t) => t.toDense(), (t) => t.topK(1)]) {
    assert.throws(() => operation(t), failure('OUT_OF_RANGE', /index 3/), String(operation));
  }
});

test('a matrix of 2^32 - 1 columns costs only its entries', () => {
  const last = 2 ** 32 - 2;
  const t = new CompressedSparseTensor([2, last + 1]).set([0, 5], 2).set([1, last], -3);
  assert.deepEqual(t.selectColumns([last, 5]).toArray().flat(), [0, 2, -3, 0]);
  assert.deepEqual(
    t
      .narrow(1, last - 1, 2)
      .toArray()
      .flat(),
    [0, 0, 0, -3],
  );
  assert.equal(t.add(t.clone()).upperTriangle(6).sum(), -6);
  assert.deepEqual(t.topK(2).indices.toArray().flat(), [5, 0, 0, 1]);
  const product = CompressedSparseTensor.from([[10, 1]]).matmulSparse(t);
  assert.deepEqual([...product.indices, ...product.values], [5, last, 20, -3]);
});

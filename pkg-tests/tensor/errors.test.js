import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  CompressedSparseTensor as Compressed,
  DenseTensor as Dense,
  SparseTensor as Keyed,
  concatenate,
  stack,
} from 'symsgd';
import { failure } from '../support/checks.js';

const square = (Class = Dense, dtype) => Class.from([1, 2, 0, 4], { shape: [2, 2], dtype });
const csr = (changes) =>
  Compressed.fromCsr({ shape: [1, 2], indptr: [0, 1], indices: [1], values: [1], ...changes });
const triples = (coordinates) =>
  Compressed.fromCoordinates({ shape: [2, 2], coordinates, values: [1] });
const endless = [];
endless.push(endless);

const CASES = {
  SHAPE_MISMATCH: [
    [() => Dense.from([[1, 2], [3]]), /ragged/],
    [() => Dense.from([[1, 2], 3]), /ragged/],
    [() => Dense.from([1, [2]]), /ragged/],
    [() => Dense.from([1, 2, 3], { shape: [2, 2] }), /4 elements, but there are 3/],
    [() => square().get([0]), /one coordinate for each axis/],
    [() => square().copyFrom(new Float64Array(3)), /4 elements, but the array has 3/],
    [() => square().reshape([-1, -1]), /only one/],
    [() => square(Keyed).reshape([3, -1]), /do not fill/],
    [() => square().permute([0, 0]), /each axis/],
    [() => square().squeeze(0), /length 2, not 1/],
    [() => square().expand([4, 2]), /only an axis of length 1/],
    [() => square().add(new Keyed([2])), /only a dense operand/],
    [() => square(Compressed).matmul([1, 2, 3]), /not \[3\]/],
    [() => new Dense([0]).max(), /no elements/],
    [() => new Dense([0, 2]).mean(0), /no mean of no elements/],
    [() => square().dot(square()), /two vectors.*matmul/],
    [() => new Keyed([2]).dot([1]), /not shapes \[2\] and \[1\]/],
    [() => square(Keyed).divide([1, 2, 3]), /does not expand/],
    [() => new Compressed([]), /at least one axis/],
    [() => stack([square(), new Dense([2])]), /cannot be joined/],
    [() => csr({ indptr: [0] }), /needs 2 offsets/],
    [() => csr({ values: [1, 2] }), /2 values but 1 indices/],
    [() => triples([[0], [0, 1]]), /ragged/],
  ],
  OUT_OF_RANGE: [
    [() => square(Compressed).get([0, 2]), /\[0, 2\] is outside shape \[2, 2\]/],
    [() => square(Keyed).set([-1, 0], 1), /not -1$/],
    [() => square().get([0.5, 0]), /not 0.5/],
    [() => square().get([2 ** 32, 0]), /not 4294967296/],
    [() => square().get([NaN, 0]), /not NaN/],
    [() => new Dense([-2]), /not -2/],
    [() => square().narrow(0, 1, 2 ** 32 - 1), /do not fit axis 0/],
    [() => square().sum(2), /no axis 2/],
    [() => square().mean(2), /no axis 2/],
    [() => triples([Uint32Array.of(0), Uint32Array.of(2 ** 31)]), /2147483648/],
    [() => triples([Int32Array.of(0), Int32Array.of(-1)]), /not -1/],
    [() => square().unfold(0, 1, 0), /step at least 1/],
    [() => square().selectRows([2]), /2 is outside axis 0/],
    [() => square().diagonal(2), /no diagonal/],
    [() => square().clip(1, NaN), /at most max/],
    [() => square().hardThreshold(1.5), /from 0 to 1/],
    [() => csr({ indices: [2] }), /index 2 is outside/],
    [() => triples([[0], [2]]), /outside shape/],
  ],
  TYPE_MISMATCH: [
    [() => Dense.from(['1']), /must be a number, not "1"/],
    [() => Dense.from([null]), /not null/],
    [() => Dense.from(BigInt64Array.of(2n ** 53n + 1n)), /9007199254740993n/],
    [() => Dense.from('12'), /the source/],
    [() => square().map(2), /map's argument must be a function, not 2/],
    [() => square().map(() => {}), /result of map's function must be a number, not undefined/],
    [() => square().clip(null, 1), /min must be a number, not null/],
    [() => square(Dense, 'int32').divide(2), /int32 cannot hold 0.5/],
    [() => square(Compressed, 'uint8').subtract(square(Keyed).scale(2)), /uint8 cannot hold -1/],
    [() => square().get(0, 1), /array of numbers/],
    [() => square().set([0, 0]), /not undefined/],
    [() => square().copyFrom(new Float32Array(4)), /float64, but the array's is float32/],
    [() => square().copyFrom([1, 2, 3, 4]), /element type/],
    [() => square().copyFrom(new Uint32Array(4)), /element type/],
    [() => square(Dense, 'uint8').set([0, 0], 256), /uint8 cannot hold 256/],
    [() => Dense.from([0.5]).cast('int32'), /int32 cannot hold 0.5/],
    [() => concatenate([square(), square(Dense, 'int32')]), /cast one first/],
    [() => concatenate([square(), [1]]), /a tensor/],
  ],
  LIMIT_EXCEEDED: [
    [() => new Compressed([2, 2 ** 16, 2 ** 16 + 1]), /32-bit.*4294967296/],
    [() => new Dense([2 ** 16, 2 ** 16]), /limit of 2147483647/],
    [() => new Keyed([2 ** 31, 2 ** 31, 4]), /2\^64/],
    [() => new Keyed(Array(33).fill(1)), /rank 33/],
    [() => Dense.from(endless), /rank/],
    [() => new Keyed([1e6, 1e6]).toArray(), /nested arrays/],
    [() => new Dense([1]).expand([2 ** 30]).toJSON(), /nested arrays/],
    [() => new Dense([1e9, 0]).toArray(), /nested arrays/],
    [() => new Keyed([1e6, 1e6]).toString({ full: true }), /256 MiB/],
    [() => new Keyed([1e6, 1e6]).fill(1), /dense tensor/],
  ],
  OUT_OF_MEMORY: [
    [() => new Dense([2 ** 30]), /no room/],
    [() => new Compressed([2 ** 32 - 1, 1]), /no room/],
    [() => new Compressed([1], { capacity: 2 ** 31 }), /no room/],
    [() => new Keyed([1], { capacity: 2 ** 31 }), /no room.*tidy/],
  ],
  UNSUPPORTED: [
    [() => square().transpose().copyFrom(new Float64Array(4)), /not contiguous/],
    [() => new Dense([1]).expand([3]).scaleInPlace(2), /repeats elements/],
    [() => square(Keyed).add(1), /toDense/],
    [() => square(Compressed).subtract(1), /subtracting a number.*toDense/],
    [() => new Dense([1]).expand([3]).mapInPlace(Math.abs), /repeats elements/],
    [() => square(Compressed).clip(1, 2), /toDense/],
  ],
  INVALID_DATA: [
    [() => csr({ indptr: [1, 1] }), /start at 0/],
    [() => concatenate([]), /no tensors/],
  ],
  INVALID_OPTION: [
    [() => new Dense([1], { capacity: 1 }), /no option "capacity"/],
    [() => new Keyed([1], { dtype: 'int64' }), /dtype must be/],
    [() => square().norm(3), /1, 2 or Infinity/],
  ],
};

for (const [code, cases] of Object.entries(CASES)) {
  test(`${code} names its cause`, () => {
    for (const [action, message] of cases)
      assert.throws(action, failure(code, message), `${action}`);
  });
}

test('a result that an integer type cannot hold changes nothing', () => {
  for (const Class of [Dense, Keyed, Compressed]) {
    const t = square(Class, 'uint8');
    assert.throws(() => t.scaleInPlace(100), failure('TYPE_MISMATCH', /400/));
    assert.throws(() => t.addInPlace([0, 252]), failure('TYPE_MISMATCH', /256/));
    assert.deepEqual([...t], [1, 2, 0, 4]);
  }
});

test('the last index of a slice of 2^32 elements is usable', () => {
  const at = [1, 2 ** 16 - 1, 2 ** 16 - 1];
  const t = new Compressed([2, 2 ** 16, 2 ** 16]).set(at, 5);
  assert.deepEqual([...t.indices], [2 ** 32 - 1]);
  assert.deepEqual([...t.entries()], [[at, 5]]);
});

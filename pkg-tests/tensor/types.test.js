// The declarations, as a consumer's strict TypeScript sees them.
import { test } from 'node:test';
import { installedApp, runTool, writeFiles } from '../install/consumer.js';

const CONSUMER = `
import { CompressedSparseTensor, DenseTensor, SparseTensor, concatenate, readTensor, stack, svd, tidy } from 'symsgd';
import type { DType, NestedArray, Tensor, TensorData, TensorOptions } from 'symsgd';

/** \`typeOf(x).is<T>()\` compiles only if x has exactly the type T. */
type Same<A, B> = 0 extends 1 & A ? false : [A, B] extends [B, A] ? true : false;
declare function typeOf<A>(value: A): { is<B>(...wrong: Same<A, B> extends true ? [] : [never]): void };
type Floats = Float32Array<ArrayBuffer>;
type Doubles = Float64Array<ArrayBuffer>;

const matrix = DenseTensor.from([[1, 2], [3, 4]]);
const vector = DenseTensor.from(Float32Array.of(1, 2));
typeOf(matrix.toArray()).is<number[][]>();
typeOf(matrix.toTypedArray()).is<Doubles>();
typeOf(vector.toArray()).is<number[]>();
typeOf(vector.toTypedArray()).is<Floats>();
typeOf(vector.data).is<Float32Array>();
typeOf(DenseTensor.from(1).toArray()).is<number>();
typeOf(DenseTensor.from([Int16Array.of(1)])).is<DenseTensor<'int32', 2>>();
typeOf(DenseTensor.from([1], { shape: [1, 1, 1], dtype: 'uint8' })).is<DenseTensor<'uint8', 3>>();
typeOf(DenseTensor.from({ data: Float32Array.of(1), shape: [1, 1] as const })).is<DenseTensor<'float32', 2>>();
typeOf(new SparseTensor([2, 3], { dtype: 'int32' })).is<SparseTensor<'int32', 2>>();
typeOf(SparseTensor.from(vector)).is<SparseTensor<'float32', 1>>();
typeOf(SparseTensor.identity(2)).is<SparseTensor<'float64', 2>>();
typeOf(DenseTensor.from(vector.toJSON()).toTypedArray()).is<Floats>();

const values = Float32Array.of(1);
const csr = CompressedSparseTensor.fromCsr({ shape: [1, 2], indptr: [0, 1], indices: [0], values });
typeOf(csr).is<CompressedSparseTensor<'float32', 2>>();
typeOf(CompressedSparseTensor.fromCoordinates({ shape: [1, 2], coordinates: [[0], [0]], values })).is<typeof csr>();
typeOf(csr.values).is<Float32Array>();
typeOf(csr.toArrays().values).is<Floats>();
typeOf(csr.subtract(csr).divide(2).map(Math.abs).clip(0).transpose()).is<typeof csr>();
typeOf(csr.cast('float16')).is<CompressedSparseTensor<'float16', 2>>();
typeOf(csr.toDense({ dtype: 'uint8' })).is<DenseTensor<'uint8', 2>>();
typeOf(csr.cloneEmpty({ shape: [3] })).is<CompressedSparseTensor<'float32', 1>>();
typeOf(csr.select(0, 0).toArray()).is<number[]>();
typeOf(csr.reshape([1, 1, 2]).toArray()).is<number[][][]>();
typeOf(csr.mean(0)).is<DenseTensor<'float64', 1>>();
typeOf(csr.matmul([1, 2])).is<DenseTensor<'float32', 1>>();
typeOf(await csr.cast('int32').matmulAsync(matrix)).is<DenseTensor<'float64', 2>>();
typeOf(csr.matmulSparse(matrix)).is<typeof csr>();
typeOf(csr.topK(1).indices.toArray()).is<number[][]>();
typeOf((await svd(csr, { rank: 1 })).s).is<DenseTensor<'float32', 1>>();
typeOf(concatenate([csr, csr])).is<typeof csr>();
typeOf(stack([vector, vector])).is<DenseTensor<'float32', 2>>();
typeOf(vector.unfold(0, 1).toArray()).is<number[][]>();
typeOf(tidy(() => ({ sum: vector.dot(vector), vector }))).is<{ sum: number; vector: typeof vector }>();

// What is not known stays open, and whatever is known fits it.
declare const shape: number[];
declare const options: TensorOptions;
typeOf(DenseTensor.from([1], { ...options, shape })).is<DenseTensor<DType, number>>();
typeOf(DenseTensor.from(JSON.parse('[]')).toArray()).is<NestedArray>();
typeOf(matrix.squeeze().toArray()).is<NestedArray>();
const unknown = await readTensor('a.npy');
typeOf(unknown.toArray()).is<NestedArray>();
typeOf(unknown.toTypedArray()).is<TensorData<DType, ArrayBuffer>>();
typeOf(unknown.cast('float32').reshape([-1, 2])).is<Tensor<'float32', 2>>();
typeOf(unknown.toDense().toArray()).is<NestedArray>();
typeOf(unknown.squeeze(0).sum(0).toTypedArray()).is<Doubles>();
typeOf(unknown.matmul([1]).toArray()).is<number[]>();
export const all: Tensor[] = [matrix, vector, csr, stack([unknown])];
export let open: DenseTensor = matrix;
open = open.select(0, 0).cast('int32');

// @ts-expect-error plain numbers give float64
export const wrongType: DenseTensor<'float32'> = DenseTensor.from([1]);
// @ts-expect-error a matrix is no vector
export const wrongRank: DenseTensor<DType, 1> = matrix;
// @ts-expect-error a compressed tensor is not keyed
export const wrongLayout: SparseTensor = csr;
// @ts-expect-error there is no such option
DenseTensor.from([1], { type: 'float32' });
// @ts-expect-error map gives numbers
vector.map(String);
// @ts-expect-error the check itself can fail
typeOf(matrix.toArray()).is<number[]>();
`;

test('element types and ranks reach toArray and toTypedArray', async () => {
  const app = await installedApp();
  const compilerOptions = {
    module: 'NodeNext',
    target: 'ES2022',
    lib: ['ES2022', 'DOM'],
    types: [],
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
  };
  writeFiles(app, {
    'consumer.ts': CONSUMER,
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['consumer.ts'] }),
  });
  await runTool('typescript/bin/tsc', [], app);
});

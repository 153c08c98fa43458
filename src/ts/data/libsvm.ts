import { SymSgdError } from '../errors.js';
import { LIBSVM_OPTIONS_CHECKS } from '../generated/options.js';
import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, checkOptions, type LongCallOptions, type Count } from '../options.js';
import { takeOut } from '../runtime/bytes.js';
import { runJob } from '../runtime/job.js';
import type { Source } from '../source.js';
import { describe } from '../values.js';
import { Dataset } from './dataset.js';
import type { Label } from './labels.js';
import { readAll, type CreateReader } from './read.js';
import { Recipe } from './recipe.js';
import { DataStream } from './stream.js';

/** @options */
export interface LibsvmOptions {
  /** Whether the first feature has index 0. The default is true if the file uses that index. */
  zeroBased?: boolean;
  /** The number of features. A larger index is an error. The default is as many as the file uses. */
  features?: Count;
}

function reader({ zeroBased, features }: LibsvmOptions): CreateReader {
  return (wasm, expectedBytes) => wasm.libsvmReader(zeroBased, features, expectedBytes);
}

/** Reads libsvm text, `label index:value …`, into memory. */
export async function readLibsvm(
  source: Source,
  options: LibsvmOptions & LongCallOptions = {},
): Promise<Dataset> {
  checkOptions('readLibsvm', options, { ...LIBSVM_OPTIONS_CHECKS, ...LONG_CALL });
  return Dataset.adopt(await readAll(source, reader(options), options));
}

/** Libsvm text of any size, for `train`. Nothing is read until then. */
export function streamLibsvm(source: Source, options: LibsvmOptions = {}): DataStream {
  checkOptions('streamLibsvm', options, LIBSVM_OPTIONS_CHECKS);
  return new DataStream(source, reader(options));
}

export interface WriteLibsvmOptions extends LongCallOptions {
  /** Whether the first feature has index 0. By default it has index 1. */
  zeroBased?: boolean;
  /** A model's recipe, to write rows in that model's features. */
  recipe?: Recipe;
  /** Writes each label as its position in this list, for programs that only take numbers. */
  classes?: readonly Label[];
}

/** A data set's labels and features as libsvm text. */
export async function writeLibsvm(
  data: Dataset,
  options: WriteLibsvmOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  checkOptions('writeLibsvm', options, {
    zeroBased: 'boolean',
    recipe: 'any',
    classes: 'any',
    ...LONG_CALL,
  });
  const { zeroBased = false, recipe, classes } = options;
  if (!(data instanceof Dataset)) {
    throw new SymSgdError('INVALID_DATA', `writeLibsvm takes a Dataset, not ${describe(data)}`);
  }
  if (classes !== undefined && !Array.isArray(classes)) {
    throw new SymSgdError('INVALID_OPTION', `classes must be an array, not ${describe(classes)}`);
  }
  const bytes = await runJob<Wasm.Bytes>((wasm) => {
    const copy = Recipe.copyOf(recipe);
    return wasm.writeLibsvm(data.snapshot(), copy, classes as Label[] | undefined, zeroBased);
  }, options);
  return takeOut(bytes);
}

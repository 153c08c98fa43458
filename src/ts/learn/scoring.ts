// Scoring and evaluating a source of any size, a chunk at a time.
import { throwIfAborted } from '../abort.js';
import { Dataset } from '../data/dataset.js';
import { streamLibsvm, type LibsvmOptions } from '../data/libsvm.js';
import { tableOpener, type TableSource } from '../data/parts.js';
import type { Recipe } from '../data/recipe.js';
import { DataStream } from '../data/stream.js';
import {
  TABLE_OPTIONS,
  checkedKey,
  readerSettings,
  type ColumnKey,
  type TableOptions,
} from '../data/table-options.js';
import { SymSgdError } from '../errors.js';
import type * as Wasm from '../generated/wasm.js';
import { LONG_CALL, checkOptions, type LongCallOptions } from '../options.js';
import { call, engine } from '../runtime/engine.js';
import { Handle } from '../runtime/handle.js';
import { runJob } from '../runtime/job.js';
import type { Source } from '../source.js';
import type { Warning, WarningOptions } from '../warning.js';
import { checkedDetail, type PredictOptions, type Prediction } from './detail.js';
import type { EvaluateOptions, Metrics } from './types.js';

export interface PredictStreamOptions
  extends PredictOptions, TableOptions, LibsvmOptions, LongCallOptions, WarningOptions {
  /** Columns of a table to put beside each prediction. */
  keep?: ColumnKey | readonly ColumnKey[];
}

/**
 * A prediction with each kept column under its name or position. A name that clashes with a field
 * of `Prediction` becomes `input_NAME`.
 */
export type StreamedPrediction<P = Prediction> = P & Record<ColumnKey, unknown>;

/** The first chunk is larger, since a table's column kinds and dialect are inferred from it. */
const CHUNK_BYTES = [32 << 20, 16 << 20] as const;
/** Each column has a cost in each chunk, which about a thousand rows repay. */
const wideChunkBytes = (columns: number): number => Math.min(columns << 14, 160 << 20);
const MAX_BATCH_ROWS = 4096;
/** What is made between two turns of the event loop, measured as JSON. */
const BATCH_CHARACTERS = 1 << 19;
const TAKEN = /^(label|score|probabilities|labels|low|high|set|top|baseline|reasons)$/;

/** Reader settings with a recipe's hints: its label, and a name that marks the header. @internal */
export function settingsFor(recipe: Recipe | undefined, options: TableOptions): object {
  const label = recipe?.columns.find(({ kind }) => kind === 'label');
  return {
    ...readerSettings(options),
    likelyName: recipe?.columns.find((column) => column !== label && column.name)?.name,
    likelyLabel: label && [label.name || 'label', label.position],
  };
}

/** @internal */
export function tableStreamFor(
  recipe: Recipe,
  source: TableSource,
  options: TableOptions,
): DataStream {
  const settings = settingsFor(recipe, options);
  const label = options.label ?? recipe.columns.find(({ kind }) => kind === 'label')?.name;
  const open = tableOpener(source, { ...options, label });
  return new DataStream(source, (wasm) => wasm.tableReader(settings, 'stream'), open);
}

/** Each dataset is valid only until the next is requested. @internal */
export async function* datasetsOf(
  stream: DataStream,
  options: LongCallOptions,
): AsyncGenerator<Dataset> {
  for await (const chunk of stream.chunks(...CHUNK_BYTES, options, wideChunkBytes)) {
    const data = Dataset.adopt(chunk.data.take());
    try {
      yield data;
    } finally {
      data.dispose();
    }
  }
}

/** A batch of predictions, with the same rows' cells for each kept column. @internal */
export interface Batch {
  predictions: Prediction[];
  cells: string[][];
}

/** @internal */
export async function* batchesOf(
  model: () => Wasm.Model,
  data: Dataset,
  keep: readonly ColumnKey[],
  detail: PredictOptions,
  { signal, onWarning }: LongCallOptions & WarningOptions = {},
): AsyncGenerator<Batch> {
  const start = (wasm: typeof Wasm): Wasm.Job => wasm.Scored.of(model(), data.snapshot(), detail);
  const scored = new Handle(await runJob<Wasm.Scored>(start, { signal }), 'chunk');
  const batch = (start: number, end: number): Batch => ({
    predictions: scored.use((raw) => raw.predictions(start, end) as Prediction[]),
    cells: keep.map((key) => data.cells(key, { start, end })),
  });
  try {
    for (const warning of scored.use((raw) => raw.warnings() as Warning[])) onWarning?.(warning);
    // A prediction's size varies a thousandfold with the classes and the reasons.
    const sampled = Math.min(data.rows, 4);
    const rowCharacters = sampled && JSON.stringify(batch(0, sampled)).length / sampled;
    const step = Math.min(Math.ceil(BATCH_CHARACTERS / rowCharacters), MAX_BATCH_ROWS);
    for (let start = 0; start < data.rows; start += step) {
      await engine().configuration.platform.nextTurn();
      throwIfAborted(signal);
      yield batch(start, Math.min(data.rows, start + step));
    }
  } finally {
    scored.dispose();
  }
}

/** @internal */
export async function* predictStream(
  model: () => Wasm.Model,
  recipe: Recipe,
  source: TableSource,
  options: PredictStreamOptions,
  warn: (warning: Warning) => void,
): AsyncGenerator<StreamedPrediction[]> {
  const isTable = call(() => model().takesRecords());
  const reading = isTable
    ? { ...TABLE_OPTIONS, keep: 'any' }
    : { zeroBased: 'any', features: 'any' };
  const kinds = {
    top: 'any',
    explain: 'any',
    strict: 'any',
    onWarning: 'function',
    ...LONG_CALL,
    ...reading,
  };
  if (!isTable && options.keep !== undefined) {
    throw new SymSgdError('INVALID_OPTION', 'keep needs a table, and this model reads libsvm text');
  }
  checkOptions('predictStream', options, kinds as never);
  const {
    top,
    explain,
    strict,
    signal,
    onProgress,
    onWarning = warn,
    keep = [],
    ...layout
  } = options;
  const detail = checkedDetail({ top, explain, strict });
  const keys = [keep].flat().map((key) => checkedKey('keep', key));
  const names = keys.map((key) => (TAKEN.test(String(key)) ? `input_${key}` : key));
  const stream = isTable
    ? tableStreamFor(recipe, source, layout)
    : streamLibsvm(source as Source, layout);
  for await (const data of datasetsOf(stream, { signal, onProgress })) {
    for await (const { predictions, cells } of batchesOf(model, data, keys, detail, {
      signal,
      onWarning,
    })) {
      const kept = (row: number): object =>
        Object.fromEntries(names.map((name, at) => [name, cells[at]?.[row]]));
      yield predictions.map((prediction, row) => ({ ...kept(row), ...prediction }));
    }
  }
}

/** @internal */
export async function evaluateChunks(
  model: Wasm.Model,
  chunks: AsyncIterable<Dataset>,
  { threshold, curves = false, by }: EvaluateOptions,
): Promise<Metrics> {
  const options = { threshold, curves, by, streamed: true };
  const evaluator = new Handle(
    call((wasm) => new wasm.Evaluator(model, options)),
    'evaluation',
  );
  try {
    for await (const data of chunks) await runJob(() => evaluator.raw.add(data.snapshot()));
    return await runJob<Metrics>(() => evaluator.raw.finish());
  } finally {
    evaluator.dispose();
  }
}

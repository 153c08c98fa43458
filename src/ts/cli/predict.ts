import type { Dataset } from '../data/dataset.js';
import { SymSgdError } from '../errors.js';
import { checkedDetail, type AnyPrediction } from '../learn/detail.js';
import { Model } from '../learn/model.js';
import { batchesOf } from '../learn/scoring.js';
import { warningOnce } from '../warning.js';
import { numberOrText, type Command, type Parsed } from './arguments.js';
import { csvLine, keptField, type Field } from './csv.js';
import { READING_FLAGS, chunksOf } from './data.js';
import { about, inFlags } from './messages.js';
import { columnKey } from './option-flags.js';
import { readModel } from './models.js';
import { writeOutput } from './output.js';
import { inert, jsonLine } from './terminal.js';

/** In CSV; JSON has as many as are asked for. */
const MAX_REASON_COLUMNS = 100;

/** Bare texts with a comma in each look like a table, whose labels are then none of the model's. */
export function refuseSplitTexts(model: Model, data: Dataset): void {
  const used = model.recipe.columns.filter(({ kind }) => kind !== 'label');
  const { classes } = model;
  if (used.length !== 1 || used[0]?.kind !== 'text' || classes.length === 0) return;
  const label = data.columns.find(({ kind, name }) => kind === 'label' && !name);
  if (!label || label.missing > 0) return;
  const known = new Set(classes.map(String));
  if (data.labels.some((each) => known.has(String(each)))) return;
  const message = `column ${label.position} holds none of the model's labels: pass --lines if each line is one text, or else --delimiter`;
  throw new SymSgdError('INVALID_DATA', message);
}

/** No more digits than a float32 has. */
const rounded = (value: number): number => Number(Math.fround(value).toPrecision(7));

/** How a prediction and its row's kept cells are written. */
export class Layout {
  readonly keep: string[];
  readonly detail: ReturnType<typeof checkedDetail>;
  readonly #classes: Model['classes'];
  readonly #ranks: { top: number[]; reasons: number[] };
  readonly #isPlain: boolean;
  /** The columns that `withIntervals` adds. */
  readonly #interval: ('low' | 'high' | 'set')[];

  constructor(model: Model, { keep, top, explain, strict, probabilities, json }: Parsed['flags']) {
    this.keep = typeof keep === 'string' ? keep.split(',') : [];
    this.detail = checkedDetail({ top: numberOrText(top), explain: numberOrText(explain), strict });
    if (probabilities && model.info.loss !== 'logistic')
      throw new SymSgdError('UNSUPPORTED', 'only logistic loss has probabilities');
    this.#classes = probabilities ? model.classes : [];
    const ranks = (count = 0, most: number): number[] =>
      Array.from({ length: json ? 0 : Math.min(count, most) }, (_, at) => at);
    this.#ranks = {
      top: ranks(this.detail.top, model.classes.length),
      reasons: ranks(this.detail.explain, MAX_REASON_COLUMNS),
    };
    const { coverage } = model.info;
    this.#interval =
      coverage === undefined ? [] : model.classes.length > 0 ? ['set'] : ['low', 'high'];
    this.#isPlain =
      !probabilities &&
      coverage === undefined &&
      [keep, top, explain].every((flag) => flag === undefined);
  }

  header(data: Dataset): string {
    if (this.#isPlain && data.columns.length === 0) return '';
    return csvLine([
      ...this.keep,
      'prediction',
      ...this.#interval,
      ...this.#classes.map((label) => `p(${String(label)})`),
      ...this.#ranks.top.map((at) => `top${at + 1}`),
      ...this.#ranks.reasons.flatMap((at) => [`reason${at + 1}`, `contribution${at + 1}`]),
    ]);
  }

  line(prediction: AnyPrediction, cells: string[]): string {
    const { label, labels, set, probabilities = [], top, reasons } = prediction;
    const reason = (at: number): Field[] => {
      const { name = '', contribution } = reasons?.[at] ?? {};
      return contribution === undefined
        ? [{ raw: '' }, { raw: '' }]
        : [name, rounded(contribution)];
    };
    return csvLine([
      ...cells.map(keptField),
      labels?.join() ?? label ?? '',
      ...this.#interval.map((name) => (name === 'set' ? String(set) : (prediction[name] ?? NaN))),
      ...this.#classes.map((_, at) => rounded(probabilities[at] ?? NaN)),
      ...this.#ranks.top.map((at) => top?.[at]?.label ?? ''),
      ...this.#ranks.reasons.flatMap(reason),
    ]);
  }

  json(
    { label, labels, low, high, set, probabilities, top, baseline, reasons }: AnyPrediction,
    cells: string[],
  ): string {
    const kept = Object.fromEntries(this.keep.map((name, at) => [name, cells[at]]));
    const entry = {
      label: labels ?? label,
      ...{ low, high, set },
      probabilities: this.#classes.length > 0 ? probabilities?.map(rounded) : undefined,
      ...{ top, baseline, reasons },
      kept: this.keep.length > 0 ? kept : undefined,
    };
    return jsonLine(this.#isPlain ? entry.label : entry).trimEnd();
  }
}

async function* predictions(
  model: Model,
  path: string,
  flags: Parsed['flags'],
): AsyncGenerator<string> {
  const layout = new Layout(model, flags);
  const raw = () => Model.raw(model, 'the model');
  const onWarning = warningOnce((message) => console.error(`warning: ${inert(inFlags(message))}`));
  const keys = layout.keep.map(columnKey);
  // It waits for the first rows, so that a file that cannot be scored prints nothing.
  let opening: string | undefined;
  let rows = 0;
  for await (const data of chunksOf(path, flags, model.recipe)) {
    if (opening === undefined && flags.delimiter === undefined)
      await about(path, () => refuseSplitTexts(model, data));
    opening ??= flags.json ? '[' : layout.header(data);
    const batches = batchesOf(raw, data, keys, layout.detail, { onWarning });
    for (let next; !(next = await about(path, batches.next())).done; opening = '') {
      const { predictions: batch, cells } = next.value;
      const lines = batch.map((prediction, row) => {
        const own = cells.map((column) => column[row] ?? '');
        return flags.json
          ? (rows++ ? ',' : '') + layout.json(prediction, own)
          : layout.line(prediction, own);
      });
      yield opening + lines.join('');
    }
  }
  yield (opening ?? '') + (flags.json ? ']\n' : '');
}

export const predictCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: 'Prints a prediction for each row of a file, as CSV.',
  examples: [
    'churn.model customers.csv --keep id --probabilities --out scores.csv',
    'router.model tickets.txt --lines --top 3 --explain 5 --json',
  ],
  flags: {
    out: { value: 'FILE', help: 'write the predictions here' },
    keep: { value: 'COLS', isList: true, help: 'columns to copy beside each prediction' },
    probabilities: { help: "add each class's probability" },
    top: { value: 'N', help: 'add the N likeliest classes' },
    explain: { value: 'N', help: 'add the N words or columns that move the score most' },
    strict: { help: 'refuse a missing column or an unseen category' },
    json: { help: 'print one JSON array' },
    ...READING_FLAGS,
  },
  async run({ operands: [modelPath = '', path = ''], flags }) {
    const model = await readModel(modelPath);
    await writeOutput(flags.out as string | undefined, predictions(model, path, flags));
  },
};

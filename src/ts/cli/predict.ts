import type { Dataset } from '../data/dataset.js';
import type { Label } from '../data/labels.js';
import { SymSgdError } from '../errors.js';
import type { Model } from '../learn/model.js';
import type { Command } from './arguments.js';
import { csv } from './csv.js';
import { READING_FLAGS, readData } from './data.js';
import { about } from './messages.js';
import { readModel } from './models.js';
import { writeOutput } from './output.js';
import { jsonLine } from './terminal.js';

/** Bare texts with a comma in each look like a table, whose labels are then none of the model's. */
function refuseSplitTexts(model: Model, data: Dataset): void {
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

export const predictCommand: Command = {
  operands: ['MODEL', 'FILE'],
  summary: 'Prints a prediction for each row of a file, as CSV.',
  flags: {
    out: { value: 'FILE', help: 'write the predictions here' },
    probabilities: { help: "add each class's probability" },
    json: { help: 'print one JSON array' },
    ...READING_FLAGS,
  },
  async run({ operands: [modelPath = '', path = ''], flags }) {
    const model = await readModel(modelPath);
    const data = await readData(path, flags, model.recipe);
    const labels = await about(path, async () => {
      if (flags.delimiter === undefined) refuseSplitTexts(model, data);
      return model.predict(data);
    });
    const classes = flags.probabilities ? model.classes : [];
    const all = flags.probabilities ? (await model.probabilities(data)).data : [];
    // No more digits than a float32 has.
    const rounded = (value = NaN): number => Number(value.toPrecision(7));
    const probabilities = (row: number): number[] =>
      classes.map((_, at) => rounded(all[row * classes.length + at]));
    const out = flags.out as string | undefined;
    if (flags.json) {
      const entry = (label: Label, row: number): object => ({
        label,
        probabilities: probabilities(row),
      });
      return writeOutput(out, [jsonLine(flags.probabilities ? labels.map(entry) : labels)]);
    }
    const names = ['prediction', ...classes.map((label) => `p(${String(label)})`)];
    const header = flags.probabilities || data.columns.length > 0 ? names : undefined;
    return writeOutput(
      out,
      csv(header, labels.length, (row) => [labels[row] ?? '', ...probabilities(row)]),
    );
  },
};

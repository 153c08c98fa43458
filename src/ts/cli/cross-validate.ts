import { crossValidate } from '../learn/cross-validate.js';
import { numberOrText, type Command } from './arguments.js';
import { csvLine } from './csv.js';
import { READING_FLAGS, TEXT_FLAGS, openRows, readRows } from './data.js';
import { about } from './messages.js';
import { columnKey } from './option-flags.js';
import { writeOutput } from './output.js';
import { ProgressBar, figure, printJson } from './terminal.js';
import { trainCommand, trainOptions } from './train.js';

const learning = Object.entries(trainCommand.flags).filter(
  ([name]) => !['out', 'test', 'resume', 'memoryBudget'].includes(name),
);

export const crossValidateCommand: Command = {
  operands: ['FILE'],
  summary: 'Trains and evaluates on several splits of a file.',
  examples: ['churn.csv --label churned --folds 10', 'visits.csv --label bought --group customer'],
  flags: {
    folds: { value: 'N', help: 'how many splits (default: 5)' },
    group: { value: 'COL', help: 'rows that share its value stay on one side' },
    time: { value: 'COL', help: 'always test on rows later than those learned' },
    predictions: { value: 'OUT', help: "write each row's held-out prediction here, as CSV" },
    ...Object.fromEntries(learning),
    ...READING_FLAGS,
    ...TEXT_FLAGS,
  },
  async run({ operands: [path = ''], flags }) {
    const options = await trainOptions(flags);
    const data = await readRows(await openRows(path, flags), flags);
    const [group, time] = [flags.group, flags.time].map((key) =>
      key === undefined ? key : columnKey(String(key)),
    );
    const bar = new ProgressBar();
    bar.show('folds', 0);
    const running = crossValidate(data, {
      ...options,
      folds: numberOrText(flags.folds) as number | undefined,
      group,
      time,
      predictions: flags.predictions !== undefined,
      onProgress: ({ done, total }) => bar.show('folds', total && done / total),
    });
    const { predictions, ...result } = await about(path, running).finally(() => bar.clear());
    if (predictions) {
      const lines = predictions.map((own) =>
        csvLine(own ? [own.labels?.join() ?? own.label, own.score] : ['', '']),
      );
      await writeOutput(String(flags.predictions), [
        csvLine(['prediction', 'score']) + lines.join(''),
      ]);
    }
    if (flags.json) {
      printJson(result);
      return;
    }
    console.log(`mean ± standard deviation over ${result.folds.length} folds`);
    const deviations: Record<string, number | undefined> = { ...result.deviation };
    for (const [name, mean] of Object.entries<number>({ ...result.mean })) {
      console.log(`${name.padEnd(18)}${figure(mean)} ± ${figure(deviations[name] ?? NaN)}`);
    }
  },
};

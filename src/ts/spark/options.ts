// The options of a run on Spark, which come as one JSON object.
import type { LibsvmOptions } from '../data/libsvm.js';
import { TABLE_OPTIONS, readerSettings, type TableOptions } from '../data/table-options.js';
import { SymSgdError } from '../errors.js';
import { LIBSVM_OPTIONS_CHECKS } from '../generated/options.js';
import type { TrainOptions } from '../learn/options.js';
import { TRAIN_OPTIONS } from '../learn/plan.js';
import { checkOptions } from '../options.js';
import { describe } from '../values.js';

export type Options = Record<string, unknown>;

/** What cannot be done on Spark, and what to do instead. */
const REFUSED: Record<string, string> = {
  passes: 'passes over separate partitions stop short of the optimum, so give gap',
  validation: 'the run ends at the optimum, so evaluate the model afterwards',
  threads: "a partition has its task's cores, so set spark.task.cpus",
  modifiers: 'apply them to the model afterwards',
  onPass: 'use on_stage',
  onProgress: 'use on_stage',
  signal: 'stop the driver, and resume later',
};

export interface Sorted {
  table: TableOptions;
  libsvm: LibsvmOptions;
  training: TrainOptions;
}

export function sorted(options: Options): Sorted {
  const groups: Record<keyof Sorted, Options> = { table: {}, libsvm: {}, training: {} };
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || value === null) continue;
    if (Object.hasOwn(REFUSED, name)) {
      const message = `${name} does not work on Spark: ${REFUSED[name]}`;
      throw new SymSgdError('INVALID_OPTION', message);
    }
    if (Object.hasOwn(TABLE_OPTIONS, name)) groups.table[name] = value;
    else if (Object.hasOwn(LIBSVM_OPTIONS_CHECKS, name)) groups.libsvm[name] = value;
    else if (Object.hasOwn(TRAIN_OPTIONS, name)) groups.training[name] = value;
    else throw new SymSgdError('INVALID_OPTION', `there is no option ${describe(name)}`);
  }
  checkOptions('a table', groups.table as TableOptions, TABLE_OPTIONS);
  checkOptions('libsvm', groups.libsvm, LIBSVM_OPTIONS_CHECKS);
  readerSettings(groups.table);
  return groups;
}

export function without<T extends object>(options: T, ...names: (keyof T)[]): T {
  const kept = Object.entries(options).filter(([name]) => !names.includes(name as keyof T));
  return Object.fromEntries(kept) as T;
}

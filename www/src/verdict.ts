// What a finished run or race came to, in words that follow from its numbers.
import { compact, rounded } from './format';
import type { Run } from './state';

/** Held-out losses within this ratio count as level. */
const LEVEL = 1.03;

const lossesOf = ({ passes }: Run): number[] =>
  passes.map(({ validationLoss = NaN }) => validationLoss);

const passes = (count: number): string => `${count} ${count === 1 ? 'pass' : 'passes'}`;

export function runVerdict(run: Run): string {
  if (run.state !== 'done') {
    return 'It diverged. Choose a lower learning rate, or fewer rows per block.';
  }
  const count = (method: string): number =>
    run.passes.filter((pass) => pass.method === method).length;
  if (count('backfit') > 0) {
    return `Finished. It chose the table’s curves and crosses, and fitted them in ${passes(run.passes.length)}.`;
  }
  const name =
    run.settings.threads === 1
      ? 'sequential SGD'
      : run.settings.combiner === 'none'
        ? 'plain summing'
        : 'SymSGD';
  if (count('lbfgs') === 0) return `Finished, in ${passes(run.passes.length)} of ${name}.`;
  return `Finished. It handed over to exact steps (L-BFGS) at pass ${count('symsgd') + 1}.`;
}

export function raceVerdict(symsgd: Run, sequential: Run, summing: Run): string {
  if (sequential.state !== 'done') {
    return 'Race over: even sequential SGD diverged. Choose a lower learning rate.';
  }
  const end = (run: Run): number =>
    run.state === 'done' ? (lossesOf(run).at(-1) ?? NaN) : Infinity;
  const goal = LEVEL * end(sequential);
  const reachedAt = (run: Run): number =>
    end(run) <= goal ? 1 + lossesOf(run).findIndex((loss) => loss <= goal) : Infinity;
  const result = (run: Run): string => {
    if (run.state !== 'done') return 'diverged';
    const ending = `ended at ${compact(end(run))}`;
    return reachedAt(run) < Infinity
      ? `${ending}, and came within 3% of sequential SGD’s after ${passes(reachedAt(run))}`
      : `${ending}, ${rounded(end(run) / end(sequential), 3)} times sequential SGD’s`;
  };
  const beats = (one: Run, other: Run): boolean =>
    LEVEL * end(one) < end(other) ||
    (end(one) <= LEVEL * end(other) && reachedAt(one) < reachedAt(other));
  const conclusion = beats(symsgd, summing)
    ? 'The combiner made the difference: it corrects each thread’s change for those before it, where summing adds them up and overshoots.'
    : beats(summing, symsgd)
      ? 'Plain summing did better on these rows and settings.'
      : symsgd.state === 'done'
        ? 'The combiner made no real difference here. It matters with more threads or more rows per block.'
        : 'Choose a lower learning rate, or fewer rows per block.';
  const { threads, updateFrequency } = symsgd.settings;
  return (
    `Race over. Sequential SGD’s held-out loss ended at ${compact(end(sequential))}. ` +
    `On ${String(threads)} threads that merge every ${String(updateFrequency)} rows, SymSGD ${result(symsgd)}. ` +
    `Plain summing ${result(summing)}. ${conclusion}`
  );
}

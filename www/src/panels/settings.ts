// Turns the controls into the settings of one run, or of the three that race.
import type { Combiner, Loss } from 'symsgd';
import { find } from '../dom';
import type { DataSummary, Settings } from '../protocol';
import { data } from '../state';
import { chosenPositive } from './positive';

export interface Plan {
  name: string;
  settings: Settings;
}

const COMBINER_NAMES: Record<Combiner, string> = {
  subspace: 'SymSGD',
  projection: 'Projection',
  none: 'Plain summing',
};
const RACE = { threads: 8, longestBlock: 512, passes: 5 };

const control = (id: string): HTMLSelectElement => find(id, HTMLSelectElement);
const numberUnlessAuto = (id: string): number | undefined =>
  control(id).value === 'auto' ? undefined : Number(control(id).value);

function common(isRace: boolean): Settings {
  const [penalty, strength] = control('penalty').value.split(' ');
  const loss = control('loss').value as Loss;
  const passes = numberUnlessAuto('passes') ?? (isRace ? RACE.passes : undefined);
  const isDeclined = !find('file').hidden && !find('auto-features', HTMLInputElement).checked;
  return {
    loss,
    passes,
    tolerance: passes && 0,
    learningRate: numberUnlessAuto('rate'),
    l2: penalty === 'l2' ? Number(strength) : undefined,
    l1: penalty === 'l1' ? Number(strength) : undefined,
    autoFeatures: isDeclined ? false : undefined,
    positive: /^(logistic|hinge)$/.test(loss) ? chosenPositive() : undefined,
  };
}

function plan(threads: number, combiner: Combiner, block?: number, isRace = false): Plan {
  const shared = common(isRace);
  const { loss, learningRate: rate, l2: L2, l1: L1 } = shared;
  const isTable = data.get()?.columns.some(({ kind }) => /numeric|categorical|date/.test(kind));
  // Any of these keeps the package to one weight a column.
  const findsTerms = isTable && (shared.autoFeatures ?? shared.passes ?? L2 ?? L1) === undefined;
  const solver = threads === 1 ? 'Sequential SGD' : `${COMBINER_NAMES[combiner]} ×${threads}`;
  const method = findsTerms ? 'Curves and crosses' : solver;
  const blocks = threads > 1 ? numberUnlessAuto('block') : undefined;
  const changes = Object.entries({ 'blocks of': blocks, rate, L2, L1 })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name} ${String(value)}`);
  const parts = [method, loss !== 'logistic' && `${String(loss)} loss`, ...changes];
  return {
    name: parts.filter(Boolean).join(', '),
    settings: { ...shared, threads, ...(threads > 1 && { combiner, updateFrequency: block }) },
  };
}

export const singlePlan = (): Plan[] => [
  plan(
    Number(control('threads').value),
    control('combiner').value as Combiner,
    numberUnlessAuto('block'),
  ),
];

/** Both parallel runs get the same long blocks: automatic ones would shrink until summing was safe. */
export function racePlans({ rows }: DataSummary): Plan[] {
  const fitting = Math.min(RACE.longestBlock, Math.ceil(rows / (4 * RACE.threads)));
  const block = numberUnlessAuto('block') ?? fitting;
  const threads = Math.max(RACE.threads, Number(control('threads').value));
  return [
    plan(threads, 'subspace', block, true),
    plan(1, 'subspace', undefined, true),
    plan(threads, 'none', block, true),
  ];
}

export function setUpSettings(): void {
  control('threads').value = navigator.hardwareConcurrency >= 4 ? '4' : '2';
  control('threads').onchange = () => {
    control('combiner').disabled = control('block').disabled = control('threads').value === '1';
  };
  data.watch((summary) => {
    if (!summary || summary.problem) return;
    const loss = control('loss');
    const hasClasses = summary.classes.length > 0;
    const classifies = ({ value }: { value: string }): boolean => /^(logistic|hinge)$/.test(value);
    const areNumbers = summary.classes.every((label) => typeof label === 'number');
    for (const option of loss.options)
      option.disabled = classifies(option) ? !hasClasses : !areNumbers;
    if (classifies(loss) !== hasClasses) loss.value = hasClasses ? 'logistic' : 'squared';
  });
}

// Starts, stops and resumes runs.
import { choose, chooseRun } from '../choosing';
import { attempt, find } from '../dom';
import { ask, onPass } from '../engine';
import type { DataSummary } from '../protocol';
import {
  MAX_PLOTTED,
  chosen,
  data,
  isOfThisData,
  newModelId,
  plottedRuns,
  runs,
  training,
  weights,
  type Data,
  type Run,
} from '../state';
import { raceVerdict, runVerdict } from '../verdict';
import { dataSettled } from './data';
import { racePlans, setUpSettings, singlePlan, type Plan } from './settings';

const problem = find('training-problem');
const status = find('training-status');
const button = (id: string): HTMLButtonElement => find(id, HTMLButtonElement);

let stopping = false;

const changed = (): void => runs.set(runs.get());
const isUnfinished = ({ state }: Run): boolean => state === 'stopped' || state === 'waiting';

/** The chosen run's batch, or else the latest, if it has something left to do on this data. */
function resumable(): Run[] | undefined {
  const candidates = [chosen.get()?.run, runs.get().findLast(isOfThisData)];
  return candidates.find((run) => run && isOfThisData(run) && run.batch.some(isUnfinished))?.batch;
}

async function clearRuns(): Promise<void> {
  const old = runs.get();
  runs.set([]);
  status.textContent = '';
  if (chosen.get()?.run) await choose(undefined);
  await Promise.all(old.map(({ id }) => ask('forgetModel', id)));
}

function addBatch(plans: Plan[], of: Data): Run[] {
  const batch: Run[] = [];
  for (const { name, settings } of plans) {
    const taken = new Set(
      runs
        .get()
        .filter(isOfThisData)
        .map((run) => run.name),
    );
    let unique = name;
    let colour = 0;
    for (let count = 2; taken.has(unique); count++) unique = `${name} (${count})`;
    const beside = plans.length > 1 ? batch : plottedRuns().slice(1 - MAX_PLOTTED);
    while (beside.some((run) => run.colour === colour)) colour++;
    const start = { state: 'waiting' as const, passes: [], hasModel: false };
    batch.push({ id: newModelId(), name: unique, colour, settings, data: of, batch, ...start });
  }
  runs.set([...runs.get(), ...batch]);
  return batch;
}

async function advance(run: Run): Promise<void> {
  const secondsBefore = run.passes.at(-1)?.seconds ?? 0;
  onPass(({ weights: view, ...report }) => {
    run.passes.push({ ...report, seconds: secondsBefore + report.seconds });
    if (view) weights.set(view);
    status.textContent = `Training ${run.name}…`;
    changed();
  });
  run.state = 'running';
  status.textContent = `Training ${run.name}…`;
  changed();
  try {
    Object.assign(run, await ask('trainRun', run.id, run.settings, run.hasModel));
    if (run.hasModel) await chooseRun(run);
    else weights.set(chosen.get()?.report.weights);
  } catch (error) {
    run.state = 'failed';
    status.textContent = '';
    throw error;
  } finally {
    changed();
  }
}

async function runBatch(batch: Run[]): Promise<void> {
  for (const run of batch.filter(isUnfinished)) if (!stopping) await advance(run);
  if (batch.some(isUnfinished)) {
    status.textContent = 'Stopped. Resume carries on exactly where it left off.';
    return;
  }
  const [first, sequential, summing] = batch;
  if (!first) return;
  if (summing && first.hasModel) await chooseRun(first);
  status.textContent =
    sequential && summing ? raceVerdict(first, sequential, summing) : runVerdict(first);
}

function whileTraining(work: () => Promise<void>): void {
  const started = document.activeElement;
  stopping = false;
  training.set(true);
  // A disabled button drops the focus, so it is handed on and back.
  if (started instanceof HTMLButtonElement) button('stop').focus({ preventScroll: true });
  attempt(problem, () =>
    work().finally(() => {
      const hadFocus = document.activeElement === button('stop');
      training.set(false);
      const next = resumable() ? 'resume' : started === button('race') ? 'race' : 'train';
      // In a task of its own, since it lays out all that the finished run has put on the page.
      if (hadFocus) setTimeout(() => button(next).focus({ preventScroll: true }));
    }),
  );
}

function start(plansFor: (summary: DataSummary) => Plan[]): void {
  whileTraining(async () => {
    status.textContent = 'Waiting for the data…';
    await dataSettled();
    status.textContent = '';
    const summary = data.get();
    if (summary?.needsLabel) throw new Error('Choose the column to predict first.');
    if (!summary || summary.problem)
      throw new Error('There is nothing to learn from: see the message under Data.');
    await runBatch(addBatch(plansFor(summary), summary));
  });
}

function showButtons(): void {
  const busy = training.get();
  button('train').disabled = button('race').disabled = busy;
  button('stop').disabled = !busy;
  button('resume').hidden = busy || !resumable();
  button('clear').disabled = busy || runs.get().length === 0;
}

/** A loaded model stays, and is measured anew. A run gives way to the last one on this data. */
function followData(): Promise<void> {
  const model = chosen.get();
  if (model && !model.run) return choose(model);
  return chooseRun(runs.get().findLast((run) => run.hasModel && isOfThisData(run)));
}

/** Trains on the rows that the page opens with, unless the visitor has gone ahead. */
export async function openingRun(): Promise<void> {
  await dataSettled();
  const choice = data.get()?.choice;
  const isUntouched = choice && !('file' in choice) && !training.get() && runs.get().length === 0;
  if (isUntouched && !chosen.get()) start(singlePlan);
}

export function setUpTraining(): void {
  setUpSettings();
  button('train').onclick = button('train-table').onclick = () => start(singlePlan);
  button('race').onclick = () => {
    // Summing's first passes would flatten the other curves.
    find('log-scale', HTMLInputElement).checked = true;
    start(racePlans);
  };
  button('resume').onclick = () => whileTraining(() => runBatch(resumable() ?? []));
  button('clear').onclick = () => attempt(problem, clearRuns);
  button('stop').onclick = () => {
    stopping = true;
    attempt(problem, () => ask('stop'));
  };
  data.watch(() => {
    if (!training.get()) status.textContent = '';
    attempt(problem, followData);
    changed();
  });
  for (const state of [training, runs, chosen]) state.watch(showButtons);
}

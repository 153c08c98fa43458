// Starts, stops and resumes runs.
import { attempt, find } from '../dom';
import { ask, onPass } from '../engine';
import { rounded } from '../format';
import type { DataSummary } from '../protocol';
import {
  choose,
  chooseRun,
  chosen,
  data,
  newModelId,
  runs,
  training,
  weights,
  type Run,
} from '../state';
import { dataSettled } from './data';
import { racePlans, setUpSettings, singlePlan, type Plan } from './settings';

/** One for each series colour. */
const MOST_RUNS = 6;

const problem = find('training-problem');
const status = find('training-status');
const button = (id: string): HTMLButtonElement => find(id, HTMLButtonElement);

/** The runs of the last click, which Resume carries on with. */
let batch: Run[] = [];
let stopping = false;

const changed = (): void => runs.set(runs.get());
const isUnfinished = ({ state }: Run): boolean => state === 'stopped' || state === 'waiting';

function keepOnly(kept: Run[]): void {
  for (const run of runs.get().filter((old) => !kept.includes(old))) {
    if (chosen.get()?.run === run) choose(undefined);
    attempt(problem, () => ask('forgetModel', run.id));
  }
  runs.set(kept);
}

function clearRuns(): void {
  batch = [];
  keepOnly([]);
  status.textContent = '';
}

function addRun({ name, settings }: Plan): Run {
  keepOnly(
    runs
      .get()
      .filter((run) => run.passes.length > 0 || batch.includes(run))
      .slice(1 - MOST_RUNS),
  );
  let colour = 0;
  while (runs.get().some((run) => run.colour === colour)) colour++;
  const run: Run = { id: newModelId(), name, colour, settings, state: 'waiting', passes: [] };
  runs.set([...runs.get(), run]);
  return run;
}

async function advance(run: Run): Promise<void> {
  const secondsBefore = run.passes.at(-1)?.seconds ?? 0;
  onPass(({ weights: view, ...report }) => {
    run.passes.push({ ...report, seconds: secondsBefore + report.seconds });
    if (view) weights.set(view);
    changed();
  });
  run.state = 'running';
  status.textContent = `Training ${run.name}…`;
  changed();
  try {
    const outcome = await ask('trainRun', run.id, run.settings, run.model !== undefined);
    run.state = outcome.state;
    if (outcome.state === 'diverged') problem.textContent = `${run.name}: ${outcome.message}`;
    else run.model = outcome.model ?? run.model;
    chooseRun(run);
    if (!run.model) weights.set(chosen.get()?.report.weights);
  } catch (error) {
    run.state = 'failed';
    status.textContent = '';
    throw error;
  } finally {
    changed();
  }
}

const meanLoss = ({ passes }: Run): number =>
  passes.reduce((sum, { loss }) => sum + loss, 0) / passes.length;

function verdict([symsgd, sequential, summing]: Run[]): string {
  if (!symsgd || !sequential || !summing)
    return symsgd?.state === 'done' ? 'Finished.' : 'Diverged.';
  if (sequential.state !== 'done')
    return 'Race over: even sequential SGD diverged. Lower the rate.';
  const gap = (run: Run): string => {
    if (run.state !== 'done') return 'diverged';
    const excess = 100 * (meanLoss(run) / meanLoss(sequential) - 1);
    return `was ${rounded(Math.abs(excess), 2)}% ${excess < 0 ? 'below' : 'above'}`;
  };
  return (
    `Race over. Against sequential SGD’s mean training loss, SymSGD ${gap(symsgd)} and plain summing ${gap(summing)}. ` +
    `Both merged their threads’ changes every ${String(symsgd.settings.updateFrequency)} rows; only SymSGD corrects each for those before it.`
  );
}

async function runBatch(): Promise<void> {
  for (const run of batch.filter(isUnfinished)) if (!stopping) await advance(run);
  if (batch.some(isUnfinished)) {
    status.textContent = 'Stopped. Resume carries on exactly where it left off.';
    return;
  }
  status.textContent = verdict(batch);
  if (batch[0]) chooseRun(batch[0]);
}

function whileTraining(work: () => Promise<void>): void {
  const started = document.activeElement;
  stopping = false;
  training.set(true);
  // A disabled button drops the focus, so it is handed on and back.
  button('stop').focus({ preventScroll: true });
  attempt(problem, () =>
    work().finally(() => {
      const hadFocus = document.activeElement === button('stop');
      training.set(false);
      const next = batch.some(isUnfinished)
        ? 'resume'
        : started === button('race')
          ? 'race'
          : 'train';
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
    if (!summary || summary.problem)
      throw new Error('There is nothing to learn from: see the message under Data.');
    const plans = plansFor(summary);
    if (plans.length > 1) clearRuns();
    batch = [];
    for (const plan of plans) batch.push(addRun(plan));
    await runBatch();
  });
}

function showButtons(): void {
  const busy = training.get();
  const canResume = !busy && batch.some(isUnfinished);
  button('train').disabled = button('race').disabled = busy;
  button('stop').disabled = !busy;
  button('stop').hidden = canResume;
  button('resume').hidden = !canResume;
  button('clear').disabled = busy || runs.get().length === 0;
}

export function setUpTraining(): void {
  setUpSettings();
  button('train').onclick = () => start(singlePlan);
  button('race').onclick = () => start(racePlans);
  button('resume').onclick = () => whileTraining(runBatch);
  button('clear').onclick = clearRuns;
  button('stop').onclick = () => {
    stopping = true;
    attempt(problem, () => ask('stop'));
  };
  data.watch(() => {
    clearRuns();
    choose(undefined);
    problem.textContent = '';
  });
  training.watch(showButtons);
  runs.watch(showButtons);
}

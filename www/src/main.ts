import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/panels.css';
import './styles/table.css';
import './styles/inspector.css';
import { PLOT_STYLE } from '../../src/ts/report/plot';
import { attempt, find, make } from './dom';
import { ask, startEngine } from './engine';
import { reloadsIsolated } from './isolation';
import { setUpData } from './panels/data';
import { setUpEffects } from './panels/effects';
import { setUpFile } from './panels/file';
import { setUpInspector } from './panels/inspector';
import { setUpKeep } from './panels/keep';
import { setUpMetrics } from './panels/metrics';
import { setUpPositive } from './panels/positive';
import { setUpPredict } from './panels/predict';
import { setUpRuns } from './panels/runs';
import { setUpScore } from './panels/score';
import { setUpSparsity } from './panels/sparsity';
import { openingRun, setUpTraining } from './panels/training';
import { setUpWeights } from './panels/weights';

document.head.prepend(make('style', {}, PLOT_STYLE));

// On the way back to the page, a browser would restore controls without the state behind them.
for (const control of document.querySelectorAll('input, select')) {
  control.setAttribute('autocomplete', 'off');
}

for (const setUp of [
  setUpInspector,
  setUpData,
  setUpFile,
  setUpPositive,
  setUpTraining,
  setUpRuns,
  setUpWeights,
  setUpMetrics,
  setUpPredict,
  setUpEffects,
  setUpScore,
  setUpKeep,
  setUpSparsity,
]) {
  setUp();
}

const nextTask = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

/** Laying the whole page out at once, with its first use of each font, makes one long task. */
async function layOutInSteps(): Promise<void> {
  for (const part of document.querySelectorAll('.later')) {
    await nextTask();
    part.classList.remove('later');
    part.getBoundingClientRect();
  }
  followTarget();
}

/** Keeps a linked section in view while the page fills in, until the visitor does something. */
function followTarget(): void {
  const target = document.querySelector(':target');
  if (!target) return;
  const observer = new ResizeObserver(() => target.scrollIntoView());
  observer.observe(document.body);
  for (const name of ['wheel', 'pointerdown', 'keydown', 'click', 'change', 'drop'])
    addEventListener(name, () => observer.disconnect(), { once: true, capture: true });
}

attempt(find('training-problem'), async () => {
  if (await reloadsIsolated()) return;
  find('isolation').hidden = crossOriginIsolated;
  await layOutInSteps();
  // Only now, because compiling the wasm and reading the data take every core.
  startEngine();
  await ask('loadLocales');
  (await import('./panels/chart')).setUpChart();
  // A link to a section is left where it points.
  if (!location.hash) await openingRun();
});

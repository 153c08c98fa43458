// The table of runs, which is also the chart's legend, and the workers' shares.
import { chooseRun } from '../choosing';
import { attempt, bar, find, listIn, make } from '../dom';
import { compact, count } from '../format';
import { chosen, data, isOfThisData, plottedRuns, runs, training, type Run } from '../state';

const body = find('runs', HTMLTableSectionElement);
const rows = new WeakMap<Run, { row: HTMLTableRowElement; radio: HTMLInputElement }>();

function createRow(run: Run): { row: HTMLTableRowElement; radio: HTMLInputElement } {
  const radio = make('input', {
    type: 'radio',
    name: 'run',
    onchange: () => attempt(find('training-problem'), () => chooseRun(run)),
  });
  const name = make('th', { scope: 'row' }, make('label', {}, radio, make('span', {}, run.name)));
  const row = make('tr', { style: `--series: var(--series-${run.colour})` }, name);
  rows.set(run, { row, radio });
  return { row, radio };
}

/** Rows are kept, not rebuilt, so that the focus stays where it is. */
function updateRow(run: Run): HTMLTableRowElement {
  const { row, radio } = rows.get(run) ?? createRow(run);
  radio.disabled = !run.hasModel || training.get();
  radio.checked = chosen.get()?.run === run;
  row.dataset.state = run.state;
  const name = radio.nextElementSibling;
  if (name) name.textContent = isOfThisData(run) ? run.name : `${run.name}, on ${run.data.title}`;
  row.classList.toggle('unplotted', !plottedRuns().includes(run));
  const last = run.passes.at(-1);
  const note = run.state === 'done' || run.state === 'running' ? '' : ` ${run.state}`;
  const texts = [
    [last?.pass ?? 0, run.settings.passes].filter((part) => part !== undefined).join('/') + note,
    last ? compact(last.loss) : '–',
    last?.validationLoss === undefined ? '–' : compact(last.validationLoss),
    last ? compact(last.rowsPerSecond) : '–',
  ];
  texts.forEach((text, at) => ((row.cells[at + 1] ?? row.insertCell()).textContent = text));
  return row;
}

function showWorkers(run: Run | undefined): void {
  const last = run?.passes.at(-1);
  const counts = last && last.method !== 'backfit' ? last.rowsByWorker : [];
  const total = counts.reduce((sum, learned) => sum + learned, 0) || 1;
  find('workers').replaceChildren(
    ...counts.map((learned, at) =>
      bar(`Worker ${at + 1}`, learned / total, `${count(learned)} rows`),
    ),
  );
  const report = chosen.get()?.run === run ? chosen.get()?.report : undefined;
  const why = counts.length > 0 && report?.whyOneWorker;
  find('why-one-worker').textContent = why ? `One worker did it all, because ${why}.` : '';
  const shown = data.get()?.warnings ?? [];
  // A race fixes its passes and blocks, so advice about them is not the visitor's to take.
  const warnings = run?.batch.length === 1 ? (report?.warnings ?? []) : [];
  listIn(
    find('model-warnings'),
    warnings.filter((text) => !shown.includes(text)),
  );
}

function show(): void {
  const wanted = runs.get().map(updateRow);
  if (wanted.length !== body.rows.length || wanted.some((row, at) => row !== body.rows[at])) {
    body.replaceChildren(...wanted);
  }
  find('runs-table').hidden = wanted.length === 0;
  showWorkers(runs.get().find(({ state }) => state === 'running') ?? chosen.get()?.run);
}

export function setUpRuns(): void {
  runs.watch(show);
  chosen.watch(show);
  training.watch(show);
}

// How the chosen model does on the held-out rows.
import type { Label, Metrics } from 'symsgd';
import { plot, rangeOf, type Point } from '../../../src/ts/report/plot';
import { coalesced, figure, find, make } from '../dom';
import { ask } from '../engine';
import { count, percent, readable } from '../format';
import type { Assessment } from '../protocol';
import { chosen, threshold, type ChosenModel } from '../state';

const MAX_CLASSES_SHOWN = 30;
const slider = find('threshold', HTMLInputElement);

function figures(metrics: Metrics): HTMLElement[] {
  const named =
    metrics.accuracy === undefined
      ? { RMSE: metrics.rmse, MAE: metrics.mae, 'R²': metrics.r2 }
      : {
          Accuracy: metrics.accuracy,
          Precision: metrics.precision,
          Recall: metrics.recall,
          F1: metrics.f1,
          AUC: metrics.auc,
          'Log loss': metrics.logLoss,
        };
  return Object.entries<number | undefined>(named).flatMap(([name, value]) =>
    value === undefined ? [] : figure(name, name === 'Accuracy' ? percent(value) : readable(value)),
  );
}

function confusionTable(classes: Label[], confusion: number[][]): HTMLElement {
  const heading = (scope: string, label: Label | undefined): HTMLElement =>
    make('th', { scope, title: String(label) }, String(label));
  const rows = confusion.map((counts, actual) => {
    const total = counts.reduce((sum, rows) => sum + rows, 0) || 1;
    const cells = counts.map((rows, predicted) => {
      const className = rows === 0 ? 'zero' : predicted === actual ? '' : 'negative';
      return make('td', { className, style: `--share: ${Math.sqrt(rows / total)}` }, String(rows));
    });
    return make('tr', {}, heading('row', classes[actual]), ...cells);
  });
  return make(
    'table',
    { style: `--columns: ${classes.length + 1}` },
    make('caption', {}, 'Rows are the true class, columns the predicted one.'),
    make('thead', {}, make('tr', {}, make('td'), ...classes.map((label) => heading('col', label)))),
    make('tbody', {}, ...rows),
  );
}

function scatter(points: Point[]): string {
  const range = rangeOf(points.flat());
  return plot({
    label: 'Predicted against actual values. A perfect model would put every row on the diagonal.',
    x: range,
    y: range,
    marks: [
      ['rule', range.map((end) => [end, end])],
      ['dots', points],
    ],
    titles: ['actual', 'predicted'],
  }).text;
}

function describe({ name, report: { assessment, bestPass }, run }: ChosenModel): string {
  if (!assessment) return `${name} was made for other data than the set chosen above.`;
  const isEarlier = run?.state === 'done' && bestPass && bestPass < run.passes.length;
  const kept = isEarlier ? ` Pass ${bestPass} did best on them and was kept.` : '';
  return `${name}, on ${count(assessment.metrics.rows)} held-out rows.${kept}`;
}

function notes(metrics: Metrics, classes: Label[]): string {
  const { answered, answeredAccuracy, intervalCoverage, intervalWidth } = metrics;
  return [
    classes.length === 2 && `Precision, recall and F1 are of “${String(classes[1])}”.`,
    classes.length > 2 && 'Precision, recall and F1 are means over the classes.',
    answered !== undefined &&
      answeredAccuracy !== undefined &&
      `These figures count every row. The model says “not sure” to ${percent(1 - answered)} of them, and is right on ${percent(answeredAccuracy)} of the rest.`,
    intervalCoverage !== undefined &&
      intervalWidth !== undefined &&
      `Its intervals are ${readable(intervalWidth)} wide on average, and hold ${percent(intervalCoverage)} of these rows.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function show(assessment: Assessment | undefined, classes: Label[]): void {
  const { metrics, points } = assessment ?? {};
  find('metrics').replaceChildren(...(metrics ? figures(metrics) : []));
  const confusion = (classes.length <= MAX_CLASSES_SHOWN && metrics?.confusion) || [];
  find('confusion').replaceChildren(
    ...(confusion.length > 0 ? [confusionTable(classes, confusion)] : []),
  );
  find('scatter').innerHTML = points ? scatter(points) : '';
  find('metrics-notes').textContent = metrics ? notes(metrics, classes) : '';
}

function showThreshold(): void {
  const positive = String(chosen.get()?.report.classes[1]);
  find('threshold-about').textContent =
    `Leans to “${positive}” from a probability of ${percent(slider.valueAsNumber, 0)}. The model is saved with it.`;
}

const moveThreshold = coalesced(find('metrics-problem'), async () => {
  const model = chosen.get();
  const wanted = slider.valueAsNumber;
  if (!model) return;
  const assessment = await ask('setThreshold', model.id, wanted);
  if (chosen.get() !== model) return;
  show(assessment, model.report.classes);
  threshold.set(wanted);
});

export function setUpMetrics(): void {
  slider.oninput = () => {
    showThreshold();
    moveThreshold();
  };
  chosen.watch((model) => {
    const { assessment, classes = [], threshold: own } = model?.report ?? {};
    find('metrics-empty').hidden = model !== undefined;
    find('metrics-about').textContent = model ? describe(model) : '';
    find('threshold-field').hidden = !assessment || own === undefined;
    slider.valueAsNumber = own ?? 0.5;
    showThreshold();
    show(assessment, classes);
  });
}

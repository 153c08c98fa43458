// The parts of a report that say how good a model is.

import { metricOf, numericNames } from '../learn/metric-names.js';
import type { Metrics } from '../learn/types.js';
import { figure, shortened } from './format.js';
import { markup, table, type Content, type Markup } from './markup.js';
import { plot, rangeOf, type Point } from './plot.js';

const TITLES: Record<string, string> = {
  auc: 'AUC',
  f1: 'F1',
  microF1: 'Micro F1',
  macroF1: 'Macro F1',
  precisionAt1: 'Precision at 1',
  brier: 'Brier score',
  rmse: 'RMSE',
  mae: 'MAE',
  r2: 'R²',
  answered: 'Share answered',
  answeredAccuracy: 'Accuracy where answered',
};
/** These would make a table of groups too wide to print. */
const NOT_BY_GROUP = ['averagePrecision', 'brier', 'f1', 'macroF1'];
const UNIT: [number, number] = [0, 1];

const titleOf = (name: string): string =>
  TITLES[name] ??
  name
    .replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/^./, (first) => first.toUpperCase());

function cell(metrics: object, name: string): string {
  const value = metricOf(metrics, name);
  // A baseline's R² is 0 but for rounding.
  return value === undefined ? '–' : figure(name === 'r2' ? Number(value.toFixed(4)) : value);
}

/** @internal */
export function metricsSection(metrics: Metrics, baseline: Metrics): Markup {
  const names = numericNames([metrics]).filter((name) => name !== 'rows');
  const rows = names.map((name) => [titleOf(name), cell(metrics, name), cell(baseline, name)]);
  const classes = (metrics.perClass ?? []).map((own) => [
    shortened(String(own.label), 60),
    ...[own.support, own.precision, own.recall, own.f1].map((value) => figure(value)),
  ]);
  return markup`<h2>How well it predicts</h2>
    <p>The baseline gives every row the one answer that is best for these rows.</p>
    ${table(['Metric', 'Model', 'Baseline'], rows, 'numbers')}
    ${classes.length > 0 && table(['Class', 'Rows', 'Precision', 'Recall', 'F1'], classes, 'numbers')}`;
}

function againstDiagonal(
  caption: string,
  titles: [string, string],
  mark: 'dots' | 'curve',
  points: Point[],
): Markup {
  const diagonal = UNIT.map((end): Point => [end, end]);
  const drawn = plot({
    label: caption,
    x: UNIT,
    y: UNIT,
    titles,
    marks: [
      ['rule', diagonal],
      [mark, points],
    ],
  });
  return markup`<figure><figcaption>${caption}</figcaption>${drawn}</figure>`;
}

/** @internal */
export function calibrationSection({ calibration = [], roc = [] }: Metrics): Content {
  const bins = calibration.map(({ predicted, actual }): Point => [predicted, actual]);
  const rates = roc.map((point): Point => [point.falsePositiveRate, point.truePositiveRate]);
  if (bins.length + rates.length === 0) return undefined;
  return markup`<h2>${bins.length > 0 ? 'Calibration' : 'Ranking'}</h2>
    ${bins.length > 0 && markup`<p>Where the dots follow the diagonal, a probability means what it says.</p>`}
    <div class="plots">
    ${bins.length > 0 && againstDiagonal('Probabilities against outcomes', ['Predicted probability', 'Share that was so'], 'dots', bins)}
    ${rates.length > 0 && againstDiagonal('ROC curve', ['False positive rate', 'True positive rate'], 'curve', rates)}
    </div>`;
}

/** @internal */
export function residualsSection(points: Point[]): Markup {
  const x = rangeOf(points.map(([prediction]) => prediction));
  const drawn = plot({
    label: 'Residuals against predictions',
    x,
    y: rangeOf([0, ...points.map(([, residual]) => residual)]),
    titles: ['Prediction', 'Label − prediction'],
    marks: [
      ['dots', points],
      ['rule', x.map((end) => [end, 0])],
    ],
  });
  return markup`<h2>Residuals</h2>
    <p>Each dot is one of ${points.length} rows. A bend or a slope in the cloud is something that the model misses.</p>
    <div class="plots"><figure class="scatter">${drawn}</figure></div>`;
}

/** @internal */
export function groupsSection(column: string, groups: NonNullable<Metrics['groups']>): Markup {
  const names = numericNames(groups).filter((name) => !NOT_BY_GROUP.includes(name));
  const rows = groups.map((group) => [
    shortened(String(group.value ?? '(missing)'), 60),
    ...names.map((name) => cell(group, name)),
  ]);
  return markup`<h2>By ${column}</h2>${table([column, ...names.map(titleOf)], rows, 'numbers')}`;
}

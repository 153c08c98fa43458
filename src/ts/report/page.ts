// The report of `model.report`: one page, with no scripts or requests.

import type { Column } from '../data/columns.js';
import type { Dataset } from '../data/dataset.js';
import type { Label } from '../data/labels.js';
import type { Recipe } from '../data/recipe.js';
import type { ColumnKey } from '../data/table-options.js';
import type { AnyPrediction } from '../learn/detail.js';
import type { Effect } from '../learn/effects.js';
import { LINKS } from '../learn/losses.js';
import type { Metrics, ModelInfo, TopFeature } from '../learn/types.js';
import { effectFigures } from './effects.js';
import { figure, percent, shortened, signed } from './format.js';
import { Markup, markup, table, type Content } from './markup.js';
import type { Point } from './plot.js';
import { calibrationSection, groupsSection, metricsSection, residualsSection } from './quality.js';
import { STYLE } from './style.js';

const MAX_FIGURES = 200;
const MAX_COLUMNS = 500;
const MAX_TEXT = 240;

/** As `src/model/review.rs` gives it. @internal */
export interface Review {
  baseline: Metrics;
  worst: { row: number; place: string; actual: Label; prediction: AnyPrediction }[];
  residuals: Point[];
}

interface Subject {
  model: {
    classes: Label[];
    info: ModelInfo;
    recipe: Recipe;
    effects(): Effect[];
    topFeatures(): TopFeature[];
  };
  data: Dataset;
  metrics: Metrics;
  review: Review;
  by: ColumnKey | undefined;
}

const USES: Record<string, string> = {
  label: 'the label',
  weight: 'how much a row counts',
  exposure: 'multiplies the prediction',
  id: 'left out: it only tells rows apart',
};

const UNITS = {
  logit: 'log-odds',
  margin: 'units of the score',
  identity: "the label's units",
  log: 'the logarithm of the prediction',
};

const SETTINGS = [
  ...[
    'loss',
    'huberDelta',
    'quantile',
    'tweediePower',
    'monotone',
    'threshold',
    'keep',
    'coverage',
    'rows',
  ],
  ...['passes', 'converged', 'l2', 'l2Shape', 'l1', 'temperature', 'seed'],
] as (keyof ModelInfo)[];

const titleOf = ({ name, position }: Column): string => name || `column ${position}`;
const spelled = (value: unknown): string =>
  typeof value === 'number' ? figure(value) : shortened(String(value), MAX_TEXT);

function summary({ model: { classes, info }, data }: Subject): string {
  const task =
    classes.length === 0
      ? 'It predicts a number.'
      : classes.length === 2 && !info.multilabel
        ? `It tells “${String(classes[1])}” from “${String(classes[0])}”, and its scores speak for “${String(classes[1])}”.`
        : `It chooses among ${classes.length} classes.`;
  const learned = info.rows > 0 ? ` It learned from ${figure(info.rows)} rows.` : '';
  return `${task}${learned} Here it is judged on ${figure(data.rows)}, which is fair only if it did not learn from them.`;
}

function dataSection({ model, data, metrics }: Subject, effects: Effect[]): Markup {
  const used = new Map(model.recipe.columns.map((column) => [titleOf(column), column.kind]));
  const effective = new Set(effects.flatMap(({ columns }) => columns));
  const rows = data.columns.slice(0, MAX_COLUMNS).map((column) => {
    const title = titleOf(column);
    const kind = used.get(title) ?? column.kind;
    const isIdle = column.name && effective.size > 0 && !effective.has(title);
    const use =
      USES[kind] ?? (!used.has(title) ? 'left out' : isIdle ? 'no effect was found' : 'used');
    return [shortened(title, 60), kind, figure(column.missing), use];
  });
  const more = data.columns.length - rows.length;
  const warnings = [
    ...model.info.warnings.map(({ message }) => `In training: ${message}.`),
    ...metrics.warnings.map(({ message }) => `In these rows: ${message}.`),
  ];
  return markup`<h2>What was read</h2>
    ${warnings.length > 0 && markup`<ul class="warnings">${warnings.map((text) => markup`<li>${text}</li>`)}</ul>`}
    ${rows.length > 0 ? table(['Column', 'Read as', 'Missing', 'Use'], rows, 'words') : markup`<p>Rows of ${figure(data.features)} numbers.</p>`}
    ${more > 0 && markup`<p>${more} more columns are not listed.</p>`}`;
}

function effectsSection({ model }: Subject, effects: Effect[]): Markup {
  if (model.recipe.columns.length === 0) {
    const rows = model
      .topFeatures()
      .map(({ name, weight, label }) => [name, signed(weight), spelled(label ?? '')]);
    return markup`<h2>The strongest features</h2>${table(['Feature', 'Weight', 'Favours'], rows, 'numbers')}`;
  }
  const more = effects.length - MAX_FIGURES;
  return markup`<h2>Effects</h2>
    <p>What each column adds to a typical row's score, in ${UNITS[LINKS[model.info.loss]]}, the strongest first.
    The band is a 90% interval. An effect is what goes with a value, which need not be its cause.</p>
    <div class="plots">${effectFigures(effects.slice(0, MAX_FIGURES))}</div>
    ${effects.length === 0 && markup`<p>No column has an effect that can be shown.</p>`}
    ${more > 0 && markup`<p>${more} weaker effects are not drawn.</p>`}`;
}

function worstSection({ data, review }: Subject): Markup {
  const { columns } = data;
  const rows = review.worst.map(({ row, place, actual, prediction }): Content[] => {
    const cell = ({ position }: Column): string =>
      shortened(data.cells(position, { start: row, end: row + 1 })[0] || '(missing)', MAX_TEXT);
    const { label, labels, probabilities, reasons = [] } = prediction;
    const sure = probabilities && !labels ? ` (${percent(Math.max(...probabilities))})` : '';
    const shown = columns.filter(({ kind }) => kind === 'id' || kind === 'text').slice(0, 3);
    const why = reasons.map(({ name, contribution }) => {
      const column = columns.find((own) => titleOf(own) === name && !shown.includes(own));
      return `${shortened(name, 60)}${column ? ` = ${cell(column)}` : ''}: ${signed(contribution)}`;
    });
    const lines = [
      ...shown.map((column) => `${column.name || column.kind}: “${cell(column)}”`),
      ...why,
    ];
    return [
      place,
      spelled(actual),
      label === null ? 'not sure' : spelled(labels?.join(', ') ?? label) + sure,
      markup`<ul>${lines.map((line) => markup`<li>${line}</li>`)}</ul>`,
    ];
  });
  return markup`<h2>The rows that it most disagrees with</h2>
    <p>Either the model or the label is wrong in these.</p>
    ${table(['Row', 'Label', 'Prediction', 'Why'], rows, 'words')}`;
}

function settingsSection({ model: { info } }: Subject): Markup {
  const directions = Object.entries(info.monotone ?? {}).map(
    ([column, sign]) => `never ${sign > 0 ? 'falls' : 'rises'} with ${column}`,
  );
  const rows = SETTINGS.filter((name) => info[name] !== undefined).map((name) => [
    name,
    name === 'monotone' ? directions.join('; ') : spelled(info[name]),
  ]);
  return markup`<h2>Settings</h2>${table(['Setting', 'Value'], rows, 'words')}`;
}

/** @internal */
export function reportPage(subject: Subject): string {
  const { model, data, metrics, review, by } = subject;
  const label = model.recipe.columns.find(({ kind }) => kind === 'label')?.name;
  const title = label ? `A model of ${label}` : 'A model';
  const effects = model.recipe.columns.length > 0 ? model.effects() : [];
  const grouping = data.columns.find(({ position }) => position === by);
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${new Markup(STYLE)}</style></head>
<body><main><h1>${title}</h1><p>${summary(subject)}</p>
${dataSection(subject, effects)}
${metricsSection(metrics, review.baseline)}
${model.classes.length > 0 ? calibrationSection(metrics) : residualsSection(review.residuals)}
${metrics.groups && groupsSection(grouping ? titleOf(grouping) : String(by), metrics.groups)}
${effectsSection(subject, effects)}
${worstSection(subject)}
${settingsSection(subject)}
</main></body></html>
`.text;
}

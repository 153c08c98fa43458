// The loss curves of all runs, overlaid.
import uPlot from 'uplot';
import { find } from '../dom';
import { compact } from '../format';
import { plottedRuns, runs, type Run } from '../state';
import { colour, onThemeChange } from '../theme';

const MAX_DOTTED = 12;

const holder = find('chart');
const byTime = find('by-time', HTMLInputElement);
const logScale = find('log-scale', HTMLInputElement);

let plot: uPlot | undefined;
let plotted = '';
let isScheduled = false;

const size = (): { width: number; height: number } => ({
  width: holder.clientWidth,
  height: holder.clientHeight,
});

function lines(run: Run): uPlot.Series[] {
  const stroke = colour(`series-${run.colour}`);
  const points = { show: () => run.passes.length <= MAX_DOTTED, size: 6, fill: stroke };
  // In a race, sequential SGD is drawn on top of SymSGD, and would hide it.
  const isUnder = run.batch.length > 1 && run.batch[0] === run;
  return [
    { stroke, width: isUnder ? 6 : 2.25, spanGaps: true, points },
    {
      stroke,
      width: isUnder ? 4.5 : 1.5,
      spanGaps: true,
      points,
      dash: [5 * devicePixelRatio, 4 * devicePixelRatio],
    },
  ];
}

function table({ passes }: Run): uPlot.AlignedData {
  const drawable = (loss = NaN): number | null => (Number.isFinite(loss) && loss > 0 ? loss : null);
  return [
    passes.map(({ pass, seconds }) => (byTime.checked ? seconds : pass)),
    passes.map(({ loss }) => drawable(loss)),
    passes.map(({ validationLoss }) => drawable(validationLoss)),
  ];
}

/** The last pass of SymSGD, if exact steps followed. */
const handoverOf = ({ passes }: Run): Run['passes'][number] | undefined =>
  passes[passes.findIndex(({ method }) => method === 'lbfgs') - 1];

function markHandover(chart: uPlot, run: Run, isNamed: boolean): void {
  const pass = handoverOf(run);
  if (!pass) return;
  const { ctx, bbox } = chart;
  const unit = devicePixelRatio;
  const x = chart.valToPos(byTime.checked ? pass.seconds : pass.pass, 'x', true);
  ctx.save();
  ctx.fillStyle = colour(`series-${run.colour}`);
  for (let y = 0; y < bbox.height; y += 5 * unit) ctx.fillRect(x, bbox.top + y, unit, 2 * unit);
  if (isNamed) {
    const isLeft = x > bbox.left + bbox.width / 2;
    ctx.font = `${12 * unit}px system-ui, sans-serif`;
    ctx.textBaseline = 'top';
    ctx.textAlign = isLeft ? 'right' : 'left';
    const text = isLeft ? 'SymSGD until here' : 'exact steps from here';
    ctx.fillText(text, x + (isLeft ? -6 : 7) * unit, bbox.top + 2 * unit);
  }
  ctx.restore();
}

function options(shown: Run[]): uPlot.Options {
  const font = '12px system-ui, sans-serif';
  const axis = {
    stroke: colour('muted'),
    font,
    labelFont: font,
    ticks: { show: false },
    grid: { stroke: colour('line'), width: 1 },
  };
  const lastPass = Math.max(2, ...shown.map(({ settings }) => settings.passes ?? 3));
  const lossRange: uPlot.Range.Function = (_, least: number | null, most: number | null) =>
    logScale.checked ? uPlot.rangeLog(least ?? 0.1, most ?? 1, 10, false) : [0, (most ?? 1) * 1.05];
  return {
    ...size(),
    legend: { show: false },
    cursor: { show: false },
    padding: [8, 16, 0, 0],
    scales: {
      x: {
        time: false,
        range: (_, __, most: number | null) => [
          byTime.checked ? 0 : 1,
          byTime.checked ? (most ?? 1) : Math.max(lastPass, most ?? 0),
        ],
      },
      // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- uPlot's enums exist only as types
      y: { distr: logScale.checked ? 3 : 1, range: lossRange },
    },
    axes: [
      {
        ...axis,
        size: 24,
        labelSize: 18,
        label: byTime.checked ? 'seconds of training' : 'pass',
        ...(!byTime.checked && { incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500] }),
      },
      {
        ...axis,
        size: 54,
        values: (_, ticks: (number | null)[]) =>
          ticks.map((tick) => (tick === null ? '' : compact(tick))),
      },
    ],
    hooks: {
      draw: [
        (chart) =>
          shown.forEach((run) => markHandover(chart, run, run === shown.findLast(handoverOf))),
      ],
    },
    series: [{}, ...shown.flatMap(lines)],
  };
}

function draw(): void {
  isScheduled = false;
  const shown = plottedRuns().filter(({ passes }) => passes.length > 0);
  const key = [shown.map(({ id }) => id), byTime.checked, logScale.checked, colour('line')].join();
  find('chart-empty').hidden = shown.length > 0;
  if (key !== plotted) {
    plot?.destroy();
    plot = undefined;
    plotted = key;
  }
  holder.ariaLabel = `Loss by ${byTime.checked ? 'time' : 'pass'} of ${shown.length} runs; the table below has the figures`;
  if (shown.length === 0) return;
  const joined = uPlot.join(shown.map(table));
  if (plot) plot.setData(joined);
  else plot = new uPlot(options(shown), joined, holder);
}

function schedule(): void {
  if (!isScheduled) requestAnimationFrame(draw);
  isScheduled = true;
}

export function setUpChart(): void {
  runs.watch(schedule);
  find('chart-options').onchange = schedule;
  onThemeChange(schedule);
  new ResizeObserver(() => plot?.setSize(size())).observe(holder);
}

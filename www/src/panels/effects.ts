// What each column of a table, and each cross that was found, does to the score.
import { coalesced, find, make } from '../dom';
import { ask } from '../engine';
import { chosen, type ChosenModel } from '../state';

const output = find('effects-class', HTMLSelectElement);

function about({ report: { classes, label, loss } }: ChosenModel): string {
  const favoured = classes.length > 2 ? classes[output.selectedIndex] : classes[1];
  const quantity = label || 'the prediction';
  const moved =
    favoured === undefined
      ? loss === 'poisson'
        ? `the logarithm of ${quantity}`
        : quantity
      : `the ${loss === 'logistic' && classes.length === 2 ? 'log-odds of' : 'score for'} “${String(favoured)}”${label ? ` in ${label}` : ''}`;
  return `How far ${moved} moves from a typical row’s with each column, strongest first. The bands are 90% intervals.`;
}

const refresh = coalesced(find('effects-problem'), async () => {
  const model = chosen.get();
  const isShown = model?.report.fields.some(({ kind }) => kind !== 'text');
  find('effects-card').hidden = !isShown;
  find('effects').replaceChildren();
  if (!model || !isShown) return;
  const { classes } = model.report;
  const label = classes.length > 2 ? classes[Math.max(0, output.selectedIndex)] : undefined;
  const { html, leftOut } = await ask('drawEffects', model.id, label);
  const more = leftOut > 0 ? ` ${leftOut} weaker effects are not shown.` : '';
  find('effects-about').textContent = html
    ? about(model) + more
    : 'No column does better than chance would.';
  // The report's code has escaped every name in it.
  find('effects').innerHTML = html;
});

export function setUpEffects(): void {
  output.onchange = refresh;
  chosen.watch((model) => {
    const { classes = [] } = model?.report ?? {};
    const offered = classes.length > 2 ? classes : [];
    output.replaceChildren(...offered.map((label) => make('option', {}, String(label))));
    find('effects-class-field').hidden = offered.length === 0;
    refresh();
  });
}

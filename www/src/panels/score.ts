// Scores a second file with the chosen model.
import { attempt, coalesced, download, find, listIn, make, onDrop, onFile } from '../dom';
import { ask } from '../engine';
import { count } from '../format';
import { chosen, data, threshold } from '../state';

const problem = find('score-problem');
const status = find('score-status');

let latest: object | undefined;

function preview([header = [], ...rows]: string[][]): HTMLElement {
  const line = (tag: 'th' | 'td', cells: string[]): HTMLElement =>
    make(
      'tr',
      {},
      ...cells.map((cell) => make(tag, { title: cell.slice(0, 200) }, cell.slice(0, 200))),
    );
  const body = make('tbody', {}, ...rows.map((row) => line('td', row)));
  return make('table', {}, make('thead', {}, line('th', header)), body);
}

/** Only these few rows are scored again when the threshold moves. */
const showStart = coalesced(problem, async () => {
  const model = chosen.get();
  if (!model || find('scored').hidden) return;
  const holder = find('score-preview');
  holder.replaceChildren(preview(await ask('scoredStart', model.id)));
  // The predictions are the last columns.
  holder.scrollLeft = holder.scrollWidth;
});

async function score(file: File | undefined): Promise<void> {
  const model = chosen.get();
  const own = (latest = {});
  find('scored').hidden = true;
  find('score-preview').replaceChildren();
  status.textContent = file ? 'Scoring…' : '';
  if (!model || !file) return;
  const choice = (model.run?.data ?? data.get())?.choice;
  const trained = choice && 'file' in choice ? choice : undefined;
  const opening = ask('openToScore', model.id, file, trained?.layout ?? {}, trained?.file === file);
  const { rows, warnings } = await opening.finally(() => {
    if (latest === own) status.textContent = '';
  });
  if (latest !== own) return;
  status.textContent = `Scored ${count(rows)} rows of ${file.name}.`;
  listIn(find('score-warnings'), warnings);
  const name = `${file.name.replace(/\.\w+(\.gz)?$/, '')}.scored.csv`;
  find('download-scored').onclick = () =>
    attempt(problem, async () => download(name, await ask('scoredCsv', model.id)));
  find('scored').hidden = false;
  showStart();
}

const take = (file: File | undefined): void => attempt(problem, () => score(file), file?.name);

export function setUpScore(): void {
  onFile(find('score-file', HTMLInputElement), take);
  onDrop(find('score'), find('score-drop'), take);
  chosen.watch((model) => {
    const choice = model?.report.assessment && data.get()?.choice;
    const file = choice && 'file' in choice && !data.get()?.matrix ? choice.file : undefined;
    Object.assign(find('score-own'), { hidden: !file, onclick: () => take(file) });
    find('score').hidden = !model;
    take(undefined);
  });
  threshold.watch(showStart);
}

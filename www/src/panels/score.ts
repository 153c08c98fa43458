// Scores a second file with the chosen model.
import { attempt, download, find, make, onDrop, onFile } from '../dom';
import { ask } from '../engine';
import { count } from '../format';
import { chosen, data, threshold } from '../state';

const problem = find('score-problem');
const status = find('score-status');

/** The file that was last scored, which is scored again when the threshold moves. */
let source: File | undefined;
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

async function score(file: File | undefined): Promise<void> {
  const model = chosen.get();
  const own = (latest = {});
  source = file;
  find('scored').hidden = true;
  status.textContent = file ? 'Scoring…' : '';
  if (!model || !file) return;
  const choice = (model.run?.data ?? data.get())?.choice;
  const layout = choice && 'file' in choice ? choice.layout : undefined;
  const { csv, rows, start } = await ask('scoreFile', model.id, file, layout ?? {}).finally(() => {
    if (latest === own) status.textContent = '';
  });
  if (latest !== own) return;
  status.textContent = `Scored ${count(rows)} rows of ${file.name}.`;
  find('score-preview').replaceChildren(preview(start));
  find('download-scored').onclick = () =>
    download(`${file.name.replace(/\.\w+(\.gz)?$/, '')}.scored.csv`, csv);
  find('scored').hidden = false;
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
    source = undefined;
  });
  threshold.watch(() => take(source));
}

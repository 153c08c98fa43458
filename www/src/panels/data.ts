// Choosing the data: a built-in set, a synthetic one, or the visitor's own file.
import { attempt, download, figure, find, onDrop, onFile } from '../dom';
import { ask, hasFailedToStart } from '../engine';
import { compact, count } from '../format';
import { messageOf, type DataChoice, type FileChoice, type SampleName } from '../protocol';
import { Watched, chosen, data, training, type Data } from '../state';

const SAMPLES: Record<SampleName, { name: string } & Partial<FileChoice>> = {
  digits: { name: 'digits.svm.gz' },
  spam: { name: 'spam.jsonl.gz' },
  athletes: { name: 'athletes.csv', label: 'medal' },
};

const panel = find('data');
const problem = find('data-problem');
const sources = [...panel.querySelectorAll<HTMLInputElement>('[name=source]')];

/** The file in use, with all that the visitor has said of it, and why it could not be read. */
export const opened = new Watched<{ choice: FileChoice; failure?: string } | undefined>(undefined);

let latest: object | undefined;
let loading: Promise<void> = Promise.resolve();

/** Settles when the chosen data has loaded, or has failed to. */
export async function dataSettled(): Promise<void> {
  for (let awaited; awaited !== loading;) await (awaited = loading);
}

function keyOf(choice: DataChoice, { code }: Pick<Data, 'code'>): string {
  if (!('file' in choice)) return JSON.stringify(choice);
  return JSON.stringify([choice.sample ?? choice.file.lastModified, choice.file.size, code]);
}

/** `source` is a radio button's value, or `file`. */
function load(source: string, prepare: () => Promise<DataChoice> | DataChoice): void {
  const own = (latest = {});
  for (const radio of sources) radio.checked = radio.value === source;
  for (const part of panel.querySelectorAll<HTMLElement>('[data-source]')) {
    part.hidden = !part.dataset.source?.includes(source);
  }
  find('data-status').textContent = 'Loading…';
  find('data-retry').hidden = true;
  problem.textContent = '';
  data.set(undefined);
  const read = async (): Promise<void> => {
    let choice: DataChoice | undefined;
    let summary: Data | undefined;
    let failure: string | undefined;
    try {
      await ask('unloadData');
      choice = await prepare();
      if (latest !== own) return;
      const found = await ask('loadData', choice);
      const label = found.columns.find(({ kind }) => kind === 'label')?.name;
      const title = label ? `${label} in ${found.name}` : found.name;
      summary = { ...found, choice, title, key: keyOf(choice, found) };
      failure = found.needsLabel ? undefined : found.problem;
    } catch (error) {
      failure = messageOf(error);
    }
    if (latest !== own) return;
    const file = choice && 'file' in choice ? choice : undefined;
    problem.textContent = failure ? (file ? `${file.file.name}: ` : '') + failure : '';
    // With no engine, no part of the page has started, and there is nothing to lose.
    const retry = (): void => (hasFailedToStart() ? location.reload() : load(source, prepare));
    Object.assign(find('data-retry'), { hidden: !!choice, onclick: retry });
    data.set(summary);
    opened.set(file && { choice: file, failure: summary ? undefined : failure });
    find('data-status').textContent = '';
  };
  loading = read();
}

export const loadFile = (choice: FileChoice): void => load(choice.sample ?? 'file', () => choice);

async function fetchSample(sample: SampleName): Promise<FileChoice> {
  const { name, ...rest } = SAMPLES[sample];
  try {
    const response = await fetch(name);
    // Some hosts answer for a missing file with a page.
    if (!response.ok || response.headers.get('content-type')?.startsWith('text/html')) {
      throw new Error(`the server answered ${response.ok ? 'with a page' : response.status}`);
    }
    return { ...rest, sample, file: new File([await response.blob()], name) };
  } catch (cause) {
    throw new Error(`${name} could not be downloaded: ${messageOf(cause)}`, { cause });
  }
}

function loadSource(source: string): void {
  const size = (id: string): number => Number(find(id, HTMLSelectElement).value);
  load(source, () =>
    source in SAMPLES
      ? fetchSample(source as SampleName)
      : { rows: size('synthetic-rows'), features: size('synthetic-features') },
  );
}

function takeFile(file: File): void {
  const model = chosen.get();
  if (training.get()) problem.textContent = 'Stop training before you change the data.';
  else loadFile({ file, label: model?.run ? undefined : model?.report.label });
}

function showFigures(summary: Data | undefined): void {
  const classes = summary && (summary.classes.length || (summary.problem ? '–' : 'none'));
  find('data-figures').replaceChildren(
    figure('Rows', summary ? count(summary.rows) : '–'),
    figure('Features', summary ? count(summary.features) : '–'),
    figure('Non-zeros', summary ? compact(summary.entries) : '–'),
    figure('Classes', String(classes ?? '–')),
  );
  find('download-data', HTMLButtonElement).disabled = !summary;
}

async function downloadData(): Promise<void> {
  const summary = data.get();
  if (!summary) return;
  download(summary.name, 'file' in summary.choice ? summary.choice.file : await ask('exportData'));
}

export function setUpData(): void {
  for (const source of sources) source.onchange = () => loadSource(source.value);
  find('synthetic-size').onchange = () => loadSource('synthetic');
  onFile(find('data-file', HTMLInputElement), takeFile);
  onDrop(document.documentElement, find('drop'), takeFile);
  find('download-data').onclick = () => attempt(problem, downloadData);
  data.watch(showFigures);
  training.watch((busy) => (find('data-controls', HTMLFieldSetElement).disabled = busy));
  loadSource('synthetic');
}

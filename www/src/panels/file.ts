// How a file was read: its label, the kinds of its columns and every warning, each open to change.
import type { Column, ColumnKind } from 'symsgd';
import { attempt, find, listIn, make } from '../dom';
import { ask } from '../engine';
import { count } from '../format';
import { titleOf, type FileChoice, type FileFormat, type Layout } from '../protocol';
import { data, training } from '../state';
import { loadFile, opened } from './data';

/** The kinds that can be asked for. Any other is offered only to a column that has it. */
const KINDS: Partial<Record<ColumnKind, string>> = {
  label: 'Label',
  numeric: 'Number',
  categorical: 'Category',
  text: 'Text',
  date: 'Date',
  id: 'Id',
  weight: 'Row weight',
  exposure: 'Exposure',
  ignored: 'Leave out',
};
const MAX_COLUMNS_LISTED = 500;

const format = find('file-format', HTMLSelectElement);
const label = find('label', HTMLSelectElement);
const labelColumn = find('label-column', HTMLInputElement);
/** Each is named as its option, and has that option's value as JSON, or nothing. */
const layoutControls = [...find('layout').querySelectorAll<HTMLSelectElement>('select[name]')];
const skipLines = find('skip-lines', HTMLInputElement);
const sheet = find('sheet', HTMLInputElement);

function change(changes: Partial<FileChoice>): void {
  const file = opened.get();
  // It is noted at once, since a second change may come before this one has been read.
  if (file) loadFile((file.choice = { ...file.choice, ...changes }));
}

function columnChooser(column: Column): HTMLElement {
  const { position, kind } = column;
  const options = Object.entries({ ...KINDS, [kind]: KINDS[kind] ?? kind }).map(([value, text]) =>
    // The label moves only by choosing another, so there is always one.
    make(
      'option',
      { value, selected: value === kind, disabled: kind === 'label' && value !== kind },
      text,
    ),
  );
  const select = make('select', { id: `column-${position}` }, ...options);
  select.onchange = () => {
    const wanted = select.value as ColumnKind;
    const kinds = new Map(opened.get()?.choice.kinds).set(titleOf(column), wanted);
    change(wanted === 'label' ? { label: titleOf(column) } : { kinds });
  };
  const title = make('label', { htmlFor: select.id }, titleOf(column));
  return make('li', { className: `kind-${kind}` }, title, select);
}

function showColumns(columns: Column[]): void {
  const focused = document.activeElement?.id;
  const option = (column: Column): HTMLElement =>
    make('option', { value: titleOf(column), selected: column.kind === 'label' }, titleOf(column));
  const isLabelled = columns.some(({ kind }) => kind === 'label');
  const prompt = make('option', { selected: true, disabled: true }, 'Choose a column');
  label.replaceChildren(...(isLabelled ? [] : [prompt]), ...columns.map(option));
  find('table-choices').hidden = columns.length === 0;
  find('columns').replaceChildren(...columns.slice(0, MAX_COLUMNS_LISTED).map(columnChooser));
  const more = columns.length - MAX_COLUMNS_LISTED;
  find('columns-more').textContent = more > 0 ? `And ${count(more)} more columns.` : '';
  if (focused?.startsWith('column-')) document.getElementById(focused)?.focus();
}

function show(file: ReturnType<typeof opened.get>): void {
  const isShown = file !== undefined && [undefined, 'athletes'].includes(file.choice.sample);
  find('file').hidden = !isShown;
  if (!isShown) return;
  const { choice, failure } = file;
  const summary = data.get();
  find('file-name').textContent = choice.file.name;
  listIn(find('warnings'), summary?.warnings ?? []);
  // Where a choice of kinds fails, the list stays so that it can be taken back.
  if (summary || (!choice.kinds && choice.label === undefined)) showColumns(summary?.columns ?? []);
  find('label-column-field').hidden = !summary?.matrix;
  labelColumn.value = String(choice.labelColumn ?? '');
  labelColumn.max = String((summary?.matrix?.columns ?? 1) - 1);

  format.value = choice.format ?? '';
  const layout: Record<string, unknown> = { ...choice.layout };
  for (const control of layoutControls) {
    control.value = control.name in layout ? JSON.stringify(layout[control.name]) : '';
  }
  skipLines.value = String(choice.layout?.skipLines ?? '');
  sheet.value = String(choice.layout?.sheet ?? '');
  const mentionsThem = summary?.warnings.some((text) => text.includes('Reading options'));
  if (failure !== undefined || mentionsThem) find('reading', HTMLDetailsElement).open = true;
  attempt(find('file-problem'), async () => {
    find('file-preview').textContent = await ask('preview', choice.file, choice.layout?.encoding);
  });
}

function changeLayout(): void {
  if (!skipLines.reportValidity()) return;
  const given = [...layoutControls, skipLines].filter(({ value }) => value !== '');
  const layout: Layout = Object.fromEntries(
    given.map(({ name, value }) => [name, JSON.parse(value) as unknown]),
  );
  if (sheet.value !== '') layout.sheet = sheet.value;
  change({ format: (format.value || undefined) as FileFormat | undefined, layout });
}

export function setUpFile(): void {
  find('layout').onchange = changeLayout;
  label.onchange = () => change({ label: label.value });
  labelColumn.onchange = () => {
    if (!labelColumn.reportValidity()) return;
    change({ labelColumn: labelColumn.value === '' ? undefined : labelColumn.valueAsNumber });
  };
  opened.watch(show);
  training.watch((busy) => (find('file-controls', HTMLFieldSetElement).disabled = busy));
}

// Tries the chosen model on what the visitor draws or types.
import { attempt, bar, coalesced, find, listIn, make } from '../dom';
import { ask } from '../engine';
import { percent, readable } from '../format';
import { NOT_SURE, type Answer, type Field, type ModelReport, type Trial } from '../protocol';
import { chosen, threshold } from '../state';
import { DigitPad } from './digit-pad';
import { showReasons } from './reasons';

const MAX_CLASSES_SHOWN = 5;
const MAIL = {
  'An offer':
    'Dear friend, click here for your free credit report. Order now and save money: this offer will not last! To be removed from our list, reply with remove.',
  'A reply':
    'Re: the build. On Tuesday you wrote that the patch broke it. I think the problem is fixed now, but I have not tried it on Linux.',
  'A short note': 'Lunch at noon?',
};
const problem = find('predict-problem');

/** The controls for one kind of row. */
interface Inputs {
  elements: HTMLElement[];
  buttons?: HTMLElement[];
  /** Gives nothing while they are blank. */
  read: () => Trial | undefined;
  fill: (trial: Trial) => void;
}

let inputs: Inputs | undefined;
let trueLabel: string | undefined;

function unseenIn(texts: string[], fields: Field[]): string[] {
  const plain = (text: string): string => text.trim().normalize().toLowerCase();
  return fields.flatMap(({ title, categories }, at) => {
    const text = texts[at] ?? '';
    const isKnown = (known: string): boolean =>
      plain(known) === plain(text) || Number(known) === Number(text);
    if (!text.trim() || categories.length === 0 || categories.some(isKnown)) return [];
    return `The model has not learned “${text}” as a value of ${title}.`;
  });
}

function doubtOf({ label, interval }: Answer, { coverage = 0, classes }: ModelReport): string {
  if (interval) {
    const [low, high] = interval.map((end) => readable(end, 4));
    return `From ${low} to ${high}, for ${percent(coverage, 0)} of rows like the held-out ones.`;
  }
  return label === null && classes.length > 0
    ? 'There is too little evidence for any one answer.'
    : '';
}

function show(answer: Answer | undefined, trial: Trial | undefined): void {
  const report = chosen.get()?.report;
  const { classes = [], fields = [] } = report ?? {};
  const { label, probabilities = [] } = answer ?? {};
  const texts = trial && 'texts' in trial ? trial.texts : [];
  find('prediction').textContent =
    classes.length === 0 && typeof label === 'number'
      ? readable(label, 5)
      : String(label === null ? NOT_SURE : (label ?? ''));
  find('prediction').classList.toggle('unsure', label === null);
  find('doubt').textContent = answer && report ? doubtOf(answer, report) : '';
  find('true-label').textContent =
    answer && trueLabel !== undefined ? `Its label is ${trueLabel}.` : '';
  const likeliest = [...probabilities.entries()]
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_CLASSES_SHOWN);
  find('probabilities').replaceChildren(
    ...likeliest.map(([at, share]) => bar(String(classes[at]), share, percent(share))),
  );
  listIn(find('predict-warnings'), unseenIn(texts, fields));
  showReasons(answer, fields, texts);
}

const refresh = coalesced(problem, async () => {
  const model = chosen.get();
  const trial = inputs?.read();
  let answer: Answer | undefined;
  try {
    if (model && trial) answer = await ask('predict', model.id, trial);
  } finally {
    show(answer, trial);
  }
});

function edited(label?: string): void {
  trueLabel = label;
  refresh();
}

function tryOut(trial: Trial, label?: string): void {
  inputs?.fill(trial);
  edited(label);
}

async function tryExample(): Promise<void> {
  const model = chosen.get();
  const example = model && (await ask('example', model.id));
  if (example && chosen.get() === model) tryOut(example.trial, example.label);
}

function digitInputs(): Inputs {
  let drawn: Trial | undefined;
  const pad = new DigitPad((pixels) => {
    drawn = { pixels };
    edited();
  });
  const erase = (): void => {
    pad.clear();
    drawn = undefined;
    edited();
  };
  return {
    elements: [make('p', { className: 'note' }, 'Draw a digit.'), pad.canvas],
    buttons: [make('button', { onclick: erase }, 'Erase')],
    read: () => drawn,
    fill(trial) {
      if ('pixels' in trial) pad.show((drawn = trial).pixels);
    },
  };
}

const isOneText = (fields: Field[]): boolean => fields.length === 1 && fields[0]?.kind === 'text';

function recordInputs(fields: Field[]): Inputs {
  const controls = fields.map(({ kind }) =>
    kind === 'text'
      ? make('textarea', { rows: isOneText(fields) ? 3 : 2 })
      : make('input', { autocomplete: 'off' }),
  );
  const elements = controls.map((control, at) => {
    const { title = '', kind, categories = [] } = fields[at] ?? {};
    control.oninput = () => edited();
    const field = make(
      'label',
      { className: `field kind-${kind ?? ''}` },
      isOneText(fields) ? 'Type a text' : title,
      control,
    );
    if (categories.length === 0) return field;
    control.setAttribute('list', `categories-${at}`);
    const options = categories.map((value) => make('option', { value }));
    field.append(make('datalist', { id: `categories-${at}` }, ...options));
    return field;
  });
  return {
    elements: [make('div', { className: 'record' }, ...elements)],
    read: () =>
      controls.some(({ value }) => value.trim())
        ? { texts: controls.map(({ value }) => value) }
        : undefined,
    fill(trial) {
      if ('texts' in trial)
        controls.forEach((control, at) => (control.value = trial.texts[at] ?? ''));
    },
  };
}

function numberInputs(firstIndex: number): Inputs {
  const input = make('textarea', { rows: 4, placeholder: '1:1 3:0.5', oninput: () => edited() });
  const title = `Paste a libsvm row, or type feature:value pairs, counting from ${firstIndex}`;
  return {
    elements: [make('label', { className: 'field' }, title, input)],
    read: () => (input.value.trim() ? { line: input.value } : undefined),
    fill(trial) {
      if ('line' in trial) input.value = trial.line;
    },
  };
}

function inputsFor({ fields, sample, firstIndex }: ModelReport): Inputs {
  if (fields.length > 0) return recordInputs(fields);
  return sample === 'digits' ? digitInputs() : numberInputs(firstIndex);
}

function exampleButtons({ sample, assessment }: ModelReport): HTMLElement[] {
  const mail = Object.entries(sample === 'spam' ? MAIL : {}).map(([name, text]) =>
    make('button', { onclick: () => tryOut({ texts: [text] }) }, name),
  );
  const example = make(
    'button',
    { onclick: () => attempt(problem, tryExample) },
    'Held-out example',
  );
  return assessment ? [...mail, example] : mail;
}

export function setUpPredict(): void {
  let shownFor = '';
  chosen.watch((model) => {
    const report = model?.report;
    // What was typed or drawn stays when the next model takes the same input.
    const key = JSON.stringify([report?.fields, report?.sample, report?.firstIndex]);
    if (key !== shownFor) {
      inputs = report && inputsFor(report);
      find('predict-inputs').replaceChildren(...(inputs?.elements ?? []));
    }
    shownFor = key;
    find('examples').replaceChildren(
      ...(inputs?.buttons ?? []),
      ...(report ? exampleButtons(report) : []),
    );
    find('mail-note').hidden = report?.sample !== 'spam';
    find('predict-empty').hidden = report !== undefined;
    find('predict').hidden = report === undefined;
    // A text or a drawing is left to the visitor. Any other row is tedious to make up.
    const isOffered = report?.assessment && report.sample !== 'digits' && !isOneText(report.fields);
    if (isOffered && !inputs?.read()) attempt(problem, tryExample);
  });
  threshold.watch(refresh);
}

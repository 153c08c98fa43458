// The controls of a small compressed tensor.
import { attempt, find } from '../dom';
import { ask } from '../engine';
import type { TensorSpec } from '../protocol';
import { showTensor } from './tensor-view';

const EXAMPLE: TensorSpec = {
  shape: [3, 5, 4],
  reverseStride: false,
  entries: [
    [[0, 2, 0], 1.6],
    [[1, 0, 3], 5.3],
    [[1, 1, 0], Math.PI],
    [[2, 3, 3], 867.5309],
    [[2, 4, 0], 19.4231],
    [[2, 4, 3], 10000.1],
  ],
};
const MOST = { axes: 5, elements: 400 };

const problem = find('tensor-problem');
const shapeInput = find('tensor-shape', HTMLInputElement);
const reversed = find('column-major', HTMLInputElement);

let tensor = EXAMPLE;
let edits: Promise<unknown> = Promise.resolve();

/** Edits take turns, so that each sees the result of the last. */
function edit(change: () => Partial<TensorSpec>, exponent?: number): void {
  const applied = edits.then(async () => {
    const layout = await ask('layOut', { ...tensor, ...change() }, exponent);
    tensor = layout;
    if (document.activeElement !== shapeInput) shapeInput.value = layout.shape.join(' × ');
    (layout.reverseStride ? reversed : find('row-major', HTMLInputElement)).checked = true;
    showTensor(layout, setElement);
  });
  edits = applied.catch(() => undefined);
  attempt(problem, () => applied);
}

function setElement(index: number[], text: string): void {
  edit(() => {
    const value = Number(text);
    if (Number.isNaN(value)) throw new Error(`“${text}” is not a number.`);
    return { entries: [...tensor.entries, [index, value]] };
  });
}

/** Keeps the entries that still fit. A new axis takes them at position 0. */
function reshaped(text: string): Partial<TensorSpec> {
  const shape = text
    .trim()
    .split(/[\s,x×*]+/)
    .map(Number);
  const size = shape.reduce((product, length) => product * length, 1);
  if (
    !shape.every((length) => Number.isInteger(length) && length > 0) ||
    shape.length > MOST.axes ||
    size > MOST.elements
  ) {
    throw new Error(
      `Give up to ${MOST.axes} lengths, such as 3 × 5 × 4, with at most ${MOST.elements} elements in all.`,
    );
  }
  const entries = tensor.entries.filter(([index]) =>
    index.every((at, axis) => at < (shape[axis] ?? 1)),
  );
  const lost = tensor.entries.length - entries.length;
  find('tensor-note').textContent =
    lost > 0
      ? `${lost} of ${tensor.entries.length} entries lay outside the new shape, and were dropped. Reset brings the example back.`
      : '';
  return {
    shape,
    entries: entries.map(([index, value]) => [shape.map((_, axis) => index[axis] ?? 0), value]),
  };
}

export function setUpInspector(): void {
  shapeInput.onchange = () => {
    const { value } = shapeInput;
    edit(() => reshaped(value));
  };
  find('stride-order').onchange = () => {
    const reverseStride = reversed.checked;
    edit(() => ({ reverseStride }));
  };
  find('power').onsubmit = (event) => {
    event.preventDefault();
    edit(() => ({}), find('exponent', HTMLInputElement).valueAsNumber);
  };
  find('tensor-reset').onclick = () =>
    edit(() => {
      find('tensor-note').textContent = '';
      return EXAMPLE;
    });
  edit(() => EXAMPLE);
}

// A zoomable picture of where the data's entries lie.
import { coalesced, context, find } from '../dom';
import { ask } from '../engine';
import { count, percent } from '../format';
import { data } from '../state';
import { heatImage, onThemeChange } from '../theme';

const FEWEST_SHOWN = 16;
const canvas = find('sparsity', HTMLCanvasElement);

/** The part of one axis that is in view. */
class Span {
  start = 0;
  length: number;

  constructor(readonly total: number) {
    this.length = total;
  }

  /** Keeps still the point that is `anchor` of the way along the view. */
  zoom(factor: number, anchor: number): void {
    const before = this.length;
    this.length = Math.min(this.total, Math.max(FEWEST_SHOWN, before / factor));
    this.pan((anchor * (before - this.length)) / this.length);
  }

  pan(views: number): void {
    this.start = Math.max(0, Math.min(this.total - this.length, this.start + views * this.length));
  }

  get whole(): [start: number, length: number] {
    const length = Math.round(this.length);
    return [Math.min(Math.round(this.start), this.total - length), length];
  }
}

let across = new Span(0);
let down = new Span(0);

const draw = coalesced(find('sparsity-problem'), async () => {
  const [left, columns] = across.whole;
  const [top, rows] = down.whole;
  if (rows * columns === 0) {
    context(canvas).clearRect(0, 0, canvas.width, canvas.height);
    find('sparsity-about').textContent = '';
    return;
  }
  const pixels = [Math.max(1, canvas.clientWidth), Math.max(1, canvas.clientHeight)] as const;
  const { width, height, shades, entries } = await ask(
    'densityMap',
    { top, left, rows, columns },
    ...pixels,
  );
  Object.assign(canvas, { width, height });
  context(canvas).putImageData(
    heatImage(width, height, (pixel) => (shades[pixel] ?? 0) / 255),
    0,
    0,
  );
  const share = entries / (rows * columns);
  find('sparsity-about').textContent =
    `Rows ${count(top)}–${count(top + rows - 1)} down, features ${count(left)}–${count(left + columns - 1)} across: ` +
    `${count(entries)} entries, ${percent(share, share < 0.001 ? 3 : 1)} full.`;
});

function zoom(factor: number, event?: MouseEvent): void {
  // The longer axis goes first once the shorter is in full detail, so cells tend towards squares.
  const stretch = down.length / canvas.clientHeight / (across.length / canvas.clientWidth);
  const waits = (span: Span, pixels: number, isFiner: boolean): boolean =>
    factor > 1 && isFiner && span.length < pixels / 4;
  if (!waits(across, canvas.clientWidth, stretch > 2)) {
    across.zoom(factor, event ? event.offsetX / canvas.clientWidth : 0.5);
  }
  if (!waits(down, canvas.clientHeight, stretch < 0.5 && down.length > FEWEST_SHOWN)) {
    down.zoom(factor, event ? event.offsetY / canvas.clientHeight : 0.5);
  }
  draw();
}

function pan(right: number, lower: number): void {
  across.pan(right);
  down.pan(lower);
  draw();
}

function reset(): void {
  const { features = 0, rows = 0, matrix } = data.get() ?? {};
  across = new Span(matrix?.columns ?? features);
  down = new Span(rows);
  draw();
}

const KEYS: Record<string, (() => void) | undefined> = {
  '+': () => zoom(2),
  '=': () => zoom(2),
  '-': () => zoom(0.5),
  '0': reset,
  ArrowLeft: () => pan(-0.2, 0),
  ArrowRight: () => pan(0.2, 0),
  ArrowUp: () => pan(0, -0.2),
  ArrowDown: () => pan(0, 0.2),
};

export function setUpSparsity(): void {
  find('zoom-in').onclick = () => zoom(2);
  find('zoom-out').onclick = () => zoom(0.5);
  find('zoom-reset').onclick = reset;
  canvas.ondblclick = (event) => zoom(2, event);
  canvas.onwheel = (event) => {
    // Otherwise the picture would trap whoever scrolls past it.
    if (!event.ctrlKey && document.activeElement !== canvas) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.25 : 0.8, event);
  };
  canvas.onpointerdown = ({ pointerId }) => canvas.setPointerCapture(pointerId);
  canvas.onpointermove = ({ pointerId, movementX, movementY }) => {
    if (!canvas.hasPointerCapture(pointerId)) return;
    pan(-movementX / canvas.clientWidth, -movementY / canvas.clientHeight);
  };
  canvas.onkeydown = (event) => {
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : KEYS[event.key];
    if (action) event.preventDefault();
    action?.();
  };
  data.watch(reset);
  onThemeChange(draw);
  new ResizeObserver(draw).observe(canvas);
}

// Small helpers. Strings always become text nodes, so nothing of a visitor's is read as markup.
import { messageOf } from './protocol';

export function find<T extends HTMLElement = HTMLElement>(id: string, type?: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return element as T;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], 'style'>> & { style?: string } = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function context(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const drawing = canvas.getContext('2d', { willReadFrequently: true });
  if (!drawing) throw new Error('this browser cannot draw on a canvas');
  return drawing;
}

/** Runs `work`, and puts its failure, if any, in `place`. */
export function attempt(place: HTMLElement, work: () => Promise<unknown>, subject = ''): void {
  place.textContent = '';
  work().catch((error: unknown) => {
    place.textContent = (subject && `${subject}: `) + messageOf(error);
  });
}

/** Makes a task that runs one at a time, and once more if it was asked for meanwhile. */
export function coalesced(place: HTMLElement, work: () => Promise<void>): () => void {
  let asked = 0;
  return () => {
    if (asked++ > 0) return;
    attempt(place, async () => {
      for (let served = 0; served < asked;) {
        served = asked;
        try {
          await work();
        } catch (error) {
          if (served < asked) continue;
          asked = 0;
          throw error;
        }
      }
      asked = 0;
    });
  };
}

export function onFile(input: HTMLInputElement, take: (file: File) => void): void {
  input.onchange = () => {
    const file = input.files?.[0];
    if (file) take(file);
    input.value = '';
  };
}

/** Takes a file that is dropped on `area`, unless a part of it does, and lights `target` up meanwhile. */
export function onDrop(area: HTMLElement, target: HTMLElement, take: (file: File) => void): void {
  area.ondragover = (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    target.classList.toggle('over', !event.defaultPrevented);
    event.preventDefault();
  };
  area.ondragleave = () => target.classList.remove('over');
  area.ondrop = (event) => {
    const file = event.dataTransfer?.files[0];
    target.classList.remove('over');
    if (!file || event.defaultPrevented) return;
    event.preventDefault();
    take(file);
  };
}

export function listIn(list: HTMLElement, texts: readonly string[]): void {
  list.replaceChildren(...texts.map((text) => make('li', {}, text)));
}

export function download(name: string, contents: BlobPart): void {
  const href = URL.createObjectURL(new Blob([contents]));
  make('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A labelled bar, filled to `share` of its length. */
export function bar(label: string, share: number, value: string, className = ''): HTMLElement {
  return make(
    'li',
    { className },
    make('span', { className: 'bar-label', title: label }, label),
    make('span', { className: 'bar', style: `--share: ${share}` }),
    make('span', { className: 'bar-value' }, value),
  );
}

export const figure = (name: string, value: string): HTMLElement =>
  make('div', {}, make('dt', {}, name), make('dd', {}, value));

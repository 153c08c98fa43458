// The weights as they are learned: an image for each class, or the strongest features by name.
import { bar, context, find, make } from '../dom';
import { readable } from '../format';
import { DIGIT_SIDE, type WeightsView } from '../protocol';
import { weights } from '../state';
import { heatImage, onThemeChange } from '../theme';

const PIXELS = DIGIT_SIDE ** 2;

function images({ labels, weights: values }: WeightsView & { kind: 'images' }): HTMLElement[] {
  // Scaling by the largest would let one outlier wash the others out.
  const fullScale =
    (5 * values.reduce((sum, value) => sum + Math.abs(value), 0)) / values.length || 1;
  return labels.map((label, output) => {
    const canvas = make('canvas', {
      width: DIGIT_SIDE,
      height: DIGIT_SIDE,
      role: 'img',
      ariaLabel: `Weights for ${label}`,
    });
    const strength = (pixel: number): number => (values[output * PIXELS + pixel] ?? 0) / fullScale;
    context(canvas).putImageData(heatImage(DIGIT_SIDE, DIGIT_SIDE, strength), 0, 0);
    return make('figure', {}, canvas, make('figcaption', {}, label));
  });
}

function names({ groups }: WeightsView & { kind: 'names' }): HTMLElement[] {
  const sizes = groups.flatMap(({ features }) => features.map(({ weight }) => Math.abs(weight)));
  const largest = Math.max(...sizes) || 1;
  return groups.map(({ title, negative, features }) => {
    const cells = features.map(({ name, weight }) =>
      bar(name, Math.abs(weight) / largest, readable(weight, 2)),
    );
    return make(
      'div',
      { className: negative ? 'negative' : '' },
      make('h3', { title }, title),
      make('ol', { className: 'heat' }, ...cells),
    );
  });
}

function show(): void {
  const view = weights.get();
  const holder = find('weights');
  holder.className = view?.kind ?? '';
  const features = view?.kind === 'names' ? view.groups.flatMap((group) => group.features) : [];
  holder.classList.toggle(
    'long',
    features.length <= 10 && features.some(({ name }) => name.length > 12),
  );
  holder.replaceChildren(...(view ? (view.kind === 'images' ? images(view) : names(view)) : []));
  find('weights-empty').hidden = view !== undefined;
  find('images-key').hidden = view?.kind !== 'images';
  find('names-key').hidden = view?.kind !== 'names';
}

export function setUpWeights(): void {
  weights.watch(show);
  onThemeChange(show);
}

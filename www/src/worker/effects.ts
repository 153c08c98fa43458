// A model's effects, drawn by the code that draws its report.
import type { Label } from 'symsgd';
import { effectFigures } from '../../../src/ts/report/effects';
import { kept } from './models';

const MAX_FIGURES = 24;

/** `label` is the class whose score is wanted, where there are more than two. */
export function drawEffects(id: number, label?: Label): { html: string; leftOut: number } {
  const effects = kept(id).model.effects({ label });
  const figures = effectFigures(effects.slice(0, MAX_FIGURES));
  return {
    html: figures.map(({ text }) => text).join(''),
    leftOut: effects.length - figures.length,
  };
}

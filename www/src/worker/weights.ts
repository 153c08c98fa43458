// A model's weights, as the page draws them.
import type { AnyModel, TopFeature } from 'symsgd';
import type { SampleName, WeightsView } from '../protocol';
import { dataIfAny } from './data';
import { featureNamer } from './records';

/** Rarely inked pixels get large weights that seldom count, and those would hide the shapes. */
function weighByInk(weights: Float32Array): Float32Array {
  const { source, parts } = dataIfAny() ?? {};
  if (source?.sample !== 'digits' || !parts) return weights;
  const ink = parts[1].x.norm(1, 0).toTypedArray();
  return weights.map((weight, at) => weight * Math.sqrt(ink[at % ink.length] ?? 0));
}

export async function viewWeights(model: AnyModel, sample?: SampleName): Promise<WeightsView> {
  const { classes } = model;
  if (sample === 'digits') {
    const labels = classes.length > 2 ? classes : [classes[1] ?? 'weights'];
    const weights = weighByInk(model.weights.toTypedArray());
    return { kind: 'images', labels: labels.map(String), weights };
  }
  const nameOf = await featureNamer(model);
  const named = (feature: TopFeature): TopFeature => ({ ...feature, name: nameOf(feature.name) });
  // The names of a table's features are longer than words.
  const most = model.recipe.columns.length > 2 ? 5 : 14;
  if (classes.length === 0) {
    const features = model.topFeatures(60).map(named);
    const groups = [false, true].map((negative) => ({
      title: negative ? 'Lowers it' : 'Raises it',
      negative,
      features: features.filter(({ weight }) => weight < 0 === negative).slice(0, most),
    }));
    return { kind: 'names', groups };
  }
  const count = classes.length > 2 ? 5 : most;
  const groups = classes.slice(0, 12).map((label, at) => ({
    title: `For “${String(label)}”`,
    negative: classes.length === 2 && at === 0,
    features: model.topFeatures({ label, count }).map(named),
  }));
  return { kind: 'names', groups };
}

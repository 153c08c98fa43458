// A model's declarations, as a consumer's strict TypeScript sees them.
import { test } from 'node:test';
import { assertCompiles } from '../install/consumer.js';

const CONSUMER = `
import { Dataset, Model, crossValidate, mergeModels, train } from 'symsgd';
import type { ClassificationMetrics, Label, Metrics, PredictOptions } from 'symsgd';
import { Model as Small } from 'symsgd/predict';

declare const data: Dataset;
const regression = await train(data, { loss: 'gamma' });
typeOf(regression.predictOne([1]).label).is<number>();
typeOf(await regression.predict(data)).is<number[]>();
typeOf((await regression.evaluate(data, { by: 'zone' })).groups[0].rmse).is<number>();
const ranged = await regression.withIntervals({ data });
typeOf(ranged.prune({ count: 5 }).predictOne([1]).low).is<number>();
for await (const batch of ranged.predictStream('a.csv', { explain: 1 }))
  typeOf(batch[0].high + batch[0].reasons.length).is<number>();

const classifier = await train(data, { loss: 'logistic' });
const { label, top, reasons, baseline } = classifier.predictOne('hi', { top: 2, explain: 3 });
typeOf([top[0].score, reasons[0].contribution, baseline]).is<number[]>();
typeOf(label).is<Label>();
typeOf((await classifier.evaluate(data, { curves: true })).roc[0].threshold).is<number>();
typeOf((await classifier.withIntervals({ data })).predictOne('hi').set).is<Label[]>();
const modest = await classifier.withThreshold({ data, keep: 0.9 });
typeOf(modest.predictOne('hi').label).is<Label | null>();
typeOf(await modest.predict(['hi'])).is<(Label | null)[]>();
await train(data, { initial: modest });
typeOf(mergeModels([regression, regression]).predictOne([1]).label).is<number>();
typeOf(Small.fromBytes(modest.toBytes()).predictOne('hi', { top: 1 }).top[0].label).is<Label>();
typeOf((await crossValidate(data, { predictions: true })).predictions[0].score).is<number>();
typeOf((await classifier.scores(data)).toArray()).is<number[][]>();
typeOf(classifier.weights.toTypedArray()).is<Float32Array<ArrayBuffer>>();
typeOf(await classifier.partialFit([{ text: 'hi', label: 'a' }], { halfLife: 9 })).is<{ rows: number; loss: number }>();

const chosen = await train(data);
const metrics = await chosen.evaluate(data);
typeOf(metrics.accuracy).is<number>();
typeOf(metrics.rmse).is<number | undefined>();
export const models: Model[] = [chosen, classifier, regression, ranged];
export const both: [Metrics, ClassificationMetrics] = [metrics, metrics];

typeOf(data.labels[0]).is<Label | readonly Label[]>();
Dataset.from({ data: Float32Array.of(1), dims: [1, 1] }, data.labels);
data.filter(({ age }) => age > 30);

declare const open: PredictOptions;
// @ts-expect-error it may not have been asked for
classifier.predictOne('hi', open).top.length;
// @ts-expect-error it was not asked for
classifier.predictOne('hi', { top: 1 }).reasons.length;
// @ts-expect-error it was not asked for
(await classifier.evaluate(data)).roc.length;
// @ts-expect-error there is no such option
classifier.predictOne('hi', { top: 1, explan: 2 });
// @ts-expect-error a regression has no accuracy
(await regression.evaluate(data)).accuracy;
`;

test('what was asked for is there, and a label has its type', () => assertCompiles(CONSUMER));

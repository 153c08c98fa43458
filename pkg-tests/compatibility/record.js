// `node pkg-tests/compatibility/record.js RELEASE` saves one file of each kind, and what it gives,
// in saved/RELEASE. Every later release is tested on them, so they are never made again.
import { mkdirSync, writeFileSync } from 'node:fs';
import * as symsgd from 'symsgd';
import { messages } from '../support/messages.js';
import { synthetic, toDense, toLibsvm } from '../support/synthetic.js';

const { CompressedSparseTensor, Dataset, mergeModels, readLibsvm, train, writeTensor } = symsgd;
const [release] = process.argv.slice(2);
if (!release) throw new Error('usage: record.js RELEASE');
const folder = new URL(`saved/${release}/`, import.meta.url);
mkdirSync(new URL('..', folder), { recursive: true });
mkdirSync(folder);
const save = (name, content) => writeFileSync(new URL(name, folder), content);

const numbers = (options) => synthetic({ rows: 200, features: 30, entries: 6, ...options });
const read = (options) => readLibsvm(toLibsvm(numbers(options)));
const rows = numbers({ rows: 4, seed: 9 }).x;
const records = messages(200).map(({ label, text }, row) => ({
  label: label === 'spam' ? 'yes' : 'no',
  text,
  size: row % 9 ? text.length : null,
  colour: ['red', 'green', 'blue'][row % 3],
}));
const [texts, labels] = ['text', 'label'].map((key) => records.map((record) => record[key]));
const newTexts = ['You have WON a prize', 'Café at eight? 明天见', 'unheard of'];

async function checkpoint() {
  const bytes = toLibsvm(numbers());
  save('checkpoint.svm', bytes);
  let model;
  const onPass = (event) => event.pass === 2 && (model = event.model);
  await train(await readLibsvm(bytes), { passes: 6, tolerance: 0, threads: 2, onPass });
  return model;
}

/** The model after that pass of a run on checkpoint.svm. */
async function interrupted(pass, options) {
  let model;
  const onPass = (event) => event.pass === pass && (model = event.model);
  await train(await read(), { threads: 2, ...options, onPass });
  return model;
}

const visits = Array.from({ length: 600 }, (_, row) => {
  const [hour, shop, price] = [row % 24, ['north', 'south', 'mall'][row % 3], (row * 37) % 101];
  return {
    at: new Date(Date.UTC(2023, 0, 1 + row, hour)).toISOString(),
    shop: row % 50 ? shop : `stall ${row}`,
    price: row % 11 ? price : null,
    serial: 5e9 + ((row * 7) % 90),
    place: [row % 5, row % 7],
    label: Math.round(20 + 9 * Math.sin(price / 15) + (shop === 'mall' ? price / 4 : hour / 3)),
  };
});
const newVisits = [
  { at: '2025-02-03T08:30:00+01:00', shop: 'MALL', price: 400, serial: 5e9 + 3, place: [1, 2] },
  { at: '17.03.2024', shop: 'kiosk', price: null, serial: 5e9 + 80, place: [9, -2] },
  { shop: 'south', price: '$12.50', place: [0, 0] },
];
const onVisits = async (reading, options) => [
  await train(await Dataset.fromRecords(visits, reading), options),
  newVisits,
];
const grid = Array.from({ length: 400 }, (_, row) => [(row % 20) - 9, Math.floor(row / 20) - 9]);
const tags = records.map(({ label, colour }) => (label === 'yes' ? [colour, 'spam'] : [colour]));

const dense = numbers({ features: 5 });
const MODELS = {
  binary: [await train(await read()), rows],
  multiclass: [await train(await read({ classes: 4 }), { validation: 0.2 }), rows],
  regression: [await train(await read({ classes: 0 }), { loss: 'squared' }), rows],
  hinge: [
    await train(Dataset.from(toDense(dense), dense.labels.map(Boolean)), {
      loss: 'hinge',
      l1: 0.01,
    }),
    toDense(dense).slice(0, 4),
  ],
  pruned: [(await train(await read())).prune({ count: 8 }), rows],
  merged: [mergeModels([await train(await read()), await train(await read({ seed: 2 }))]), rows],
  checkpoint: [await checkpoint(), rows],
  text: [await train(await Dataset.fromTexts(texts, labels, { charNgrams: [3, 3] })), newTexts],
  hashed: [
    await train(await Dataset.fromTexts(texts, labels, { wordNgrams: 2, hashBits: 7 })),
    newTexts,
  ],
  table: [
    await train(await Dataset.fromRecords(records, { label: 'label', text: 'text' })),
    [
      { text: newTexts[0], size: 20, colour: 'red' },
      { text: newTexts[1], size: null, colour: 'mauve' },
    ],
  ],
  'checkpoint-default': [await interrupted(1, {}), rows],
  'checkpoint-exact': [await interrupted(3, { l2: 1e-3, gap: 1e-6 }), rows],
  threshold: [await (await train(await read())).withThreshold(0.8), rows],
  multilabel: [await train(await Dataset.fromTexts(texts, tags)), newTexts],
  ngrams: [await train(await Dataset.fromTexts(texts, labels), { autoFeatures: true }), newTexts],
  poisson: await onVisits({ curved: 'price' }, { loss: 'poisson' }),
  huber: await onVisits({ cross: [['shop', 'price']] }, { loss: 'huber' }),
  quantile: await onVisits({ cross: [['at', 'shop']] }, { loss: 'quantile', quantile: 0.9 }),
  auto: await onVisits({}, { loss: 'squared', autoFeatures: true }),
  expanded: [
    await train(
      Dataset.from(
        grid,
        grid.map(([x, y]) => x * y + x * x),
      ),
      { loss: 'squared', autoFeatures: true },
    ),
    [
      [1.5, -2],
      [30, 4],
    ],
  ],
};
const held = await Dataset.fromRecords(visits);
const topics = texts.map((text, row) => `${labels[row]} ${text.length % 3}`);
const byTopic = await Dataset.fromTexts(texts, topics);
const thinned = await train(byTopic);
const embedded = records.map(({ label, size, colour }, row) => ({
  meaning: Array.from({ length: 8 }, (_, at) => Math.sin(row * at + 1) + (label === 'yes') / 2),
  tags: [colour, `tag${row % 4}`].slice(0, 1 + (row % 2)),
  size,
  label,
}));
Object.assign(MODELS, {
  intervals: [await MODELS.auto[0].withIntervals({ data: held }), newVisits],
  cautious: [
    await (
      await thinned.withThreshold({ data: byTopic, keep: 0.8 })
    ).withIntervals({ data: byTopic }),
    [...newTexts, texts[0]],
  ],
  small: [await train(byTopic, { maxBytes: 3500 }), newTexts],
  gamma: await onVisits({}, { loss: 'gamma', monotone: { price: 1 } }),
  tweedie: [
    (await onVisits({ exposure: 'serial' }, { loss: 'tweedie', tweediePower: 1.3 }))[0],
    newVisits.slice(0, 2),
  ],
  vector: [
    await train(await Dataset.fromRecords(embedded), { positive: 'no' }),
    [embedded[1], { tags: ['mauve'], size: 9 }],
  ],
});
save('auto.json', JSON.stringify(MODELS.auto[0]));

const models = Object.entries(MODELS).map(([name, [model, inputs]]) => {
  save(`${name}.model`, model.toBytes());
  const { classes, info, history } = symsgd.Model.fromBytes(model.toBytes());
  const cases = inputs.map((input) => ({ input, prediction: model.predictOne(input) }));
  return { name, classes, info, passes: history.length, cases };
});

const elements = [
  [1.5, 0, -2],
  [0, 0.25, 0],
];
const tensor = CompressedSparseTensor.from(elements, { dtype: 'float32' });
const formats = ['npz', 'edgeml-sparse', 'edgeml-dense'];
for (const format of formats) save(`tensor.${format}`, await writeTensor(tensor, format));
save('expected.json', `${JSON.stringify({ models, tensor: { elements, formats } }, null, 2)}\n`);

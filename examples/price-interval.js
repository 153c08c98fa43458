// Prices houses, each with a 90% interval: `node price-interval.js sold.csv listed.csv`.
// Both files have a column `id`, and the first has `price`.
import { readTable, train } from 'symsgd';

const [sold, listed] = process.argv.slice(2);
const [learn, rest] = (await readTable(sold, { label: 'price', id: ['id'] })).split({ test: 0.4 });
const [held, test] = rest.split({ test: 0.5 });
const trained = await train(learn, { loss: 'squared' });
const model = await trained.withIntervals({ data: held, coverage: 0.9 });
console.log('coverage', (await model.evaluate(test)).intervalCoverage);

for await (const houses of model.predictStream(listed, { keep: ['id'] })) {
  console.table(houses, ['id', 'label', 'low', 'high']);
}

// `npm start`: trains a spam filter on real mail.
import { Dataset, train } from 'symsgd';
import { spamMail } from './lib/samples.js';

const { texts, labels } = spamMail();
const [learn, test] = (await Dataset.fromTexts(texts, labels)).split({ test: 0.2, seed: 1 });
console.log(
  `SpamAssassin public corpus: ${learn.rows} messages to learn from, ${test.rows} to test on`,
);

const model = await train(learn, {
  onPass: ({ pass, loss, rowsByWorker }) =>
    console.log(
      `SymSGD pass ${pass}  loss ${loss.toFixed(4)}  rows by worker ${rowsByWorker.join(', ')}`,
    ),
});

const { seconds = 0, workers, whyOneWorker } = model.info;
console.log(
  `trained in ${seconds.toFixed(2)} s on ${whyOneWorker ? `1 worker: ${whyOneWorker}` : `${workers} workers`}`,
);
console.log(`test accuracy ${(await model.evaluate(test)).accuracy.toFixed(4)}`);
const words = model.topFeatures({ label: 'spam', count: 8 }).map(({ name }) => name);
console.log(`words that speak most for spam: ${words.join(', ')}`);

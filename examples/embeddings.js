// Learns from a few examples of each class, by sentence embeddings beside the words:
// `node embeddings.js examples.csv "Where has my parcel got to?"`.
// The file has the columns `label` and `text`. Install `@huggingface/transformers` first.
import { pipeline } from '@huggingface/transformers';
import { Dataset, readTable, train } from 'symsgd';

const [path, question] = process.argv.slice(2);
const extract = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', { dtype: 'fp32' });
/** @param {Record<string, string>} record */
const embedded = async (record) => ({
  ...record,
  meaning: await extract(record.text, { pooling: 'mean', normalize: true }),
});

const examples = (await readTable(path, { text: 'text' })).records();
const data = await Dataset.fromRecords(await Promise.all(examples.map(embedded)), { text: 'text' });
const model = await train(data);

const { label, reasons } = model.predictOne(await embedded({ text: question }), { explain: 3 });
console.log(label);
console.table(reasons);

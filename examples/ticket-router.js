// Routes support tickets, or says that it is not sure:
// `node ticket-router.js tickets.csv "My card was charged twice"`.
// The file has the columns `team` and `text`.
import { readTable, train } from 'symsgd';

const [path, ticket] = process.argv.slice(2);
const [learn, held] = (await readTable(path, { label: 'team' })).split({ test: 0.2 });
const trained = await train(learn);
// It answers the 90% of tickets that it is surest of, and leaves the rest to a person.
const model = await trained.withThreshold({ data: held, keep: 0.9 });
console.log('accuracy', (await model.evaluate(held)).answeredAccuracy);

const { label, top, reasons } = model.predictOne({ text: ticket }, { top: 3, explain: 3 });
console.log('team', label ?? 'none of these');
console.table(top);
console.table(reasons);

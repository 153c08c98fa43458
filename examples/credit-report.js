// Trains a credit model for a reviewer to sign off: `node credit-report.js loans.csv report.html`.
// The file has `outcome` (good or bad), `income`, `debt`, and `sex`, which the model may not use.
import { writeFile } from 'node:fs/promises';
import { readTable, train } from 'symsgd';

const [loans, report] = process.argv.slice(2);
const data = await readTable(loans, { label: 'outcome', ignore: ['sex'] });
const [learn, test] = data.split({ test: 0.3 });
// More income never raises the risk, and more debt never lowers it.
const model = await train(learn, { positive: 'bad', monotone: { income: -1, debt: 1 } });

const { groups } = await model.evaluate(test, { by: 'sex' });
console.table(groups, ['value', 'rows', 'auc', 'recall']);
await writeFile(report, await model.report(test, { by: 'sex' }));

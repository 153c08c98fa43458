import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { checkout, scratchFolder } from '../support/environment.js';

/** Runs an example beside its files, where the packed package can be imported. */
function runExample(name, files, ...args) {
  const cwd = scratchFolder();
  copyFileSync(join(checkout, 'examples', name), join(cwd, name));
  for (const [file, lines] of Object.entries(files))
    writeFileSync(join(cwd, file), lines.join('\n'));
  return execFileSync(process.execPath, [name, ...args], { cwd, encoding: 'utf8' });
}

const rows = (line) => Array.from({ length: 300 }, (_, at) => line(at));

test('the ticket router ranks the teams, and gives its reasons', () => {
  const topics = [
    ['billing', 'charged'],
    ['access', 'locked'],
    ['shipping', 'late'],
  ];
  const tickets = rows(
    (at) => `${topics[at % 3][0]},hello my order ${at} is ${topics[at % 3][1]} again today`,
  );
  const files = { 'tickets.csv': ['team,text', ...tickets] };
  const printed = runExample('ticket-router.js', files, 'tickets.csv', 'I am locked out');
  assert.match(printed, /accuracy 1\n/);
  assert.match(printed, /│ 0 +│ 'access'/);
  const other = runExample('ticket-router.js', files, 'tickets.csv', 'What about lunch?');
  assert.match(other, /team none of these/);
});

test('the churn score lists those who may leave, by id', () => {
  const files = {
    'history.csv': ['id,months,churned', ...rows((at) => `c${at},${at % 40},${at % 40 < 10}`)],
    'current.csv': ['id,months', 'new,1', 'loyal,35'],
  };
  const printed = runExample('churn.js', files, 'history.csv', 'current.csv');
  assert.match(printed, /'new'.*'months'/);
  assert.doesNotMatch(printed, /loyal/);
});

test('each house gets an interval around its price', () => {
  const files = {
    'sold.csv': [
      'id,area,price',
      ...rows((at) => `h${at},${50 + at},${1000 * at + 97 * ((at * 37) % 101)}`),
    ],
    'listed.csv': ['id,area', 'new,200'],
  };
  const printed = runExample('price-interval.js', files, 'sold.csv', 'listed.csv');
  const [price, low, high] = /'new' +│ ([\d.]+) +│ ([\d.]+) +│ ([\d.]+)/
    .exec(printed)
    .slice(1)
    .map(Number);
  assert.ok(140_000 < low && low < price && price < high && high < 170_000, printed);
});

test('the credit model is broken down by a column that it does not use', () => {
  const loan = (at) =>
    `${(at * 13) % 50},${(at * 7) % 31},${'fm'[at % 2]},${(at * 7) % 31 > (at * 13) % 50 ? 'bad' : 'good'}`;
  const files = { 'loans.csv': ['income,debt,sex,outcome', ...rows(loan)] };
  const printed = runExample('credit-report.js', files, 'loans.csv', 'report.html');
  assert.match(printed, /'f'[^]*'m'/);
});

// A generated click log: 13 skewed counts with gaps, and 26 hex categories with Zipf frequencies.
import { closeSync, openSync, writeSync } from 'node:fs';

const COUNTS = 13;
/** From 3 to 2,000,000 values, evenly on a log scale. */
const CARDINALITIES = Array.from({ length: 26 }, (_, at) => Math.round(3 * (2e6 / 3) ** (at / 25)));
const NAMES = [
  ...Array.from({ length: COUNTS }, (_, at) => `i${at + 1}`),
  ...CARDINALITIES.map((_, at) => `c${at + 1}`),
];

/** The last steps of MurmurHash3, which map distinct numbers to distinct numbers. @param {number} x */
function mixed(x) {
  x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
  return (x ^ (x >>> 16)) >>> 0;
}

const HEX = Array.from({ length: 1 << 16 }, (_, x) => x.toString(16).padStart(4, '0'));

/** @param {() => number} random @returns {[clicked: boolean, cells: string[]]} */
function impression(random) {
  const cells = [];
  let score = -2.4;
  for (let at = 0; at < COUNTS; at++) {
    const count = Math.floor(Math.exp(random() * random() * (2 + at * 0.7))) - 1;
    const isGap = random() < (at % 4) * 0.12;
    cells.push(isGap ? '' : String(count));
    if (!isGap) score += (at % 2 ? 0.16 : -0.08) * Math.log1p(count);
  }
  for (const [at, values] of CARDINALITIES.entries()) {
    const code = mixed(Math.floor((values + 1) ** random()) + at * 4e6);
    cells.push(HEX[code >>> 16] + HEX[code & 0xffff]);
    score += 0.9 * (mixed(code) / 2 ** 32 - 0.5);
  }
  return [random() < 1 / (1 + Math.exp(-score)), cells];
}

/**
 * Writes the same rows as CSV and, if it is given a path, in Vowpal Wabbit's format.
 * @param {{rows: number, seed: number, csv: string, vw?: string}} log
 */
export function writeClickLog({ rows, seed, csv, vw }) {
  let state = mixed(seed);
  const random = () => mixed((state = (state + 0x9e3779b9) | 0)) / 2 ** 32;
  const table = openSync(csv, 'w');
  const native = vw === undefined ? undefined : openSync(vw, 'w');
  writeSync(table, `label,${NAMES.join(',')}\n`);
  for (let start = 0; start < rows; start += 1000) {
    const batch = Array.from({ length: Math.min(1000, rows - start) }, () => impression(random));
    writeSync(table, batch.map(([clicked, cells]) => `${+clicked},${cells.join(',')}\n`).join(''));
    if (native === undefined) continue;
    const lines = batch.map(([clicked, cells]) => {
      const counts = cells.slice(0, COUNTS).map((cell, at) => cell && ` ${NAMES[at]}:${cell}`);
      return `${clicked ? 1 : -1} |i${counts.join('')} |c ${cells.slice(COUNTS).join(' ')}\n`;
    });
    writeSync(native, lines.join(''));
  }
  closeSync(table);
  if (native !== undefined) closeSync(native);
}

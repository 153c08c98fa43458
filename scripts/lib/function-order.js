// An order of a wasm module's functions that suits gzip, which sees only 32 kB back: each next
// function is the one with the most in common with the last few.

/** Functions are compared by their runs of this many bytes. */
const RUN_BYTES = 6;
/** A run counts half as much once this many bytes have followed it. */
const HALF_LIFE_BYTES = 8000;
/** A call to one of the first functions takes a byte less, so these keep their places. */
const SHORT_INDICES = 128;
const CODE_SECTION = 10;

/** @param {Buffer} wasm */
function functionBodies(wasm) {
  let at = 8;
  const readNumber = () => {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      value |= (wasm[at] & 127) << shift;
      if (wasm[at++] < 128) return value;
    }
  };
  const readBytes = (length = readNumber()) => wasm.subarray(at, (at += length));
  while (wasm[at++] !== CODE_SECTION) readBytes();
  readNumber();
  return Array.from({ length: readNumber() }, () => readBytes());
}

/**
 * @param {Buffer[]} bodies
 * @param {number} fixed how many come first as they are
 * @returns {number[]} positions in `bodies`
 */
function similarOrder(bodies, fixed) {
  /** @type {Map<string, {holders: number[], recency: number}>} */
  const runs = new Map();
  const sharedRuns = bodies
    .map((body, position) => {
      const own = [];
      for (let end = RUN_BYTES; end <= body.length; end++) {
        const key = body.toString('latin1', end - RUN_BYTES, end);
        const run = runs.get(key) ?? { holders: [], recency: 0 };
        if (run.holders.at(-1) === position) continue;
        runs.set(key, run);
        run.holders.push(position);
        own.push(run);
      }
      return own;
    })
    .map((own) => own.filter((run) => run.holders.length > 1));
  // A common run is likely to be near in any order.
  const worth = (/** @type {{holders: number[]}} */ run) => run.holders.length ** -0.3;
  const sizes = sharedRuns.map((own) => own.reduce((sum, run) => sum + worth(run), 1) ** 0.85);

  const scores = new Float64Array(bodies.length);
  const left = new Set(bodies.keys());
  const order = [];
  let now = 1;
  while (left.size > 0) {
    let [best] = left;
    for (const other of order.length < fixed ? [] : left) {
      if (scores[other] > scores[best]) best = other;
    }
    left.delete(best);
    order.push(best);
    now *= 2 ** (bodies[best].length / HALF_LIFE_BYTES);
    for (const run of sharedRuns[best]) {
      const gain = (now - run.recency) * worth(run);
      for (const holder of run.holders) scores[holder] += gain / sizes[holder];
      run.recency = now;
    }
  }
  return order;
}

/**
 * The module with each function named by its place in that order, for wasm-opt to sort by.
 * @param {Buffer<ArrayBuffer>} wasm without names, and with its most called functions first
 */
export function namedInOrder(wasm) {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(wasm));
  const imported = imports.filter(({ kind }) => kind === 'function').length;
  const order = similarOrder(functionBodies(wasm), SHORT_INDICES - imported);

  /** @type {(value: number) => number[]} */
  const number = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...number(value >> 7)]);
  const sized = (/** @type {number[]} */ bytes) => [...number(bytes.length), ...bytes];
  const text = (/** @type {string} */ name) => sized([...Buffer.from(name)]);
  const names = order.flatMap((_, position) => [
    ...number(imported + position),
    ...text(String(order.indexOf(position)).padStart(6, '0')),
  ]);
  const functionNames = [1, ...sized([...number(order.length), ...names])];
  return Buffer.concat([wasm, Buffer.from([0, ...sized([...text('name'), ...functionNames])])]);
}

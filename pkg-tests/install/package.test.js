import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { test } from 'node:test';
import { checkout } from '../support/environment.js';
import {
  assertReadmeExampleRuns,
  assertThreaded,
  installedApp,
  runTool,
  succeed,
  writeFiles,
} from './consumer.js';

const tarball = process.env.SYMSGD_TARBALL;

const inDist = (name) => new URL(name, import.meta.resolve('symsgd/symsgd.wasm'));
const wasm = Buffer.concat(
  ['symsgd.wasm', 'decoders.wasm'].map((name) => readFileSync(inDist(name))),
);

test("the README's example runs where the tarball is installed", async () => {
  await assertReadmeExampleRuns(await installedApp());
});

test("the places in panic messages say nothing of the builder's machine", () => {
  const text = wasm.toString('latin1').replaceAll('\\', '/');
  for (const kind of [
    /src\/tensor\/\w+\.rs/,
    /crates\/rayon-core-[\d.]+\/src/,
    /rust\/core\/src/,
  ]) {
    assert.ok(kind.test(text), `no place is like ${kind}`);
  }
  const local = [checkout, `${homedir()}/.`, '~/.', 'registry/src', 'rustlib', 'toolchains'];
  assert.deepEqual(
    local.filter((part) => text.includes(part.replaceAll('\\', '/'))),
    [],
  );
});

test('every crate and library in the package has its notice', async () => {
  const notices = readFileSync(inDist('NOTICES.txt'), 'utf8');
  const crates = [];
  for (const manifest of ['Cargo.toml', 'decoders/Cargo.toml']) {
    const flags = [
      '--locked',
      '--edges=normal,no-proc-macro',
      '--target=wasm32-unknown-unknown',
      '--prefix=none',
    ];
    const tree = await succeed('cargo', ['tree', '--manifest-path', manifest, ...flags], {
      cwd: checkout,
    });
    crates.push(...tree.matchAll(/^(\S+) v(\S+)$/gm));
  }
  // Panic messages name crates too, whatever Cargo says.
  crates.push(...wasm.toString('latin1').matchAll(/crates[/\\]([\w-]+?)-(\d+\.\d+\.[^/\\]+)/g));
  assert.ok(crates.length > 100);
  const lacking = crates.filter(
    ([, name, version]) =>
      !notices.includes(`\n${name} ${version} (`) &&
      !notices.includes(`with ${name} `) &&
      !notices.includes(`and ${name} (`),
  );
  assert.deepEqual(
    lacking.map(([whole]) => whole),
    [],
  );
  for (const text of ['Apache Software Foundation', 'Dropbox', 'WHATWG', 'UNICODE LICENSE'])
    assert.ok(notices.includes(text), text);
  const scripts = readdirSync(inDist('.')).filter((name) => /\.c?js$/.test(name));
  const bundling = scripts.filter((name) =>
    /^\s*\/\/ node_modules\//m.test(readFileSync(inDist(name), 'utf8')),
  );
  assert.deepEqual(bundling, [], 'scripts/lib/notices.js knows of no npm package');
});

test('publint finds nothing', async () => {
  assert.match(await runTool('.bin/publint', ['run', tarball, '--strict']), /All good/);
});

test('arethetypeswrong finds nothing', async () => {
  // The other two exports are files to serve, and not modules to import.
  const entries = ['--entrypoints', '.', './manual', './predict'];
  await runTool('.bin/attw', [tarball, '--profile', 'esm-only', ...entries]);
});

const CONSUMER = `
import * as symsgd from 'symsgd';
import { Dataset, DenseTensor, SymSgdError, train, type ErrorCode, type Model } from 'symsgd';
import { init, Model as ManualModel } from 'symsgd/manual';
import { Model as Predictor } from 'symsgd/predict';
import { exercise } from './exercise.js';

const data = Dataset.from([[0, 1], [1, 0]], [0, 1]);
const classifier = await train(data, { l2: 'auto', signal: new AbortController().signal });
export const accuracy: number = (await classifier.evaluate(data)).accuracy;
export const rmse: number = (await (await train(data, { loss: 'squared' })).evaluate(data)).rmse;
export const loaded: Model = ManualModel.fromBytes(classifier.toBytes());
export const score: number = Predictor.fromBytes(classifier.toBytes()).predictOne([0, 1]).score;
export const codeOf = (error: SymSgdError): ErrorCode => error.code;
{
  using tensor = DenseTensor.from([1, 2]);
  tensor.sum();
}
export async function mistakes(): Promise<void> {
  // @ts-expect-error there is no such loss
  await train(data, { loss: 'cubic' });
  // @ts-expect-error workers is a number
  await init({ workers: 'two' });
  // @ts-expect-error a classifier has no rmse
  (await (await train(data, { loss: 'logistic' })).evaluate(data)).rmse;
  // @ts-expect-error nor may a model whose loss was chosen for it
  (await classifier.evaluate(data)).rmse.toFixed();
  // @ts-expect-error internals are not declared
  ManualModel.adopt;
}
console.log(JSON.stringify(await exercise(symsgd)));
`;

for (const [module, moduleResolution] of [
  ['NodeNext', 'NodeNext'],
  ['ES2022', 'Bundler'],
]) {
  test(`strict TypeScript compiles and runs with ${moduleResolution} resolution`, async () => {
    const app = await installedApp();
    const compilerOptions = {
      module,
      moduleResolution,
      target: 'ES2022',
      lib: ['ES2022', 'DOM'],
      types: [],
      strict: true,
      exactOptionalPropertyTypes: true,
      skipLibCheck: false,
    };
    writeFiles(app, {
      'consumer.ts': CONSUMER,
      'exercise.d.ts': 'export function exercise(symsgd: object): Promise<object>;',
      'tsconfig.json': JSON.stringify({ compilerOptions, files: ['consumer.ts'] }),
    });
    await runTool('typescript/bin/tsc', [], app);
    assertThreaded(JSON.parse(await succeed(process.execPath, ['consumer.js'], { cwd: app })));
  });
}

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { succeed, writeFiles } from '../install/consumer.js';
import { appWith, assertClassified, env, modules, nativePackage, nodes, serving } from './app.js';

/** Bundles a Worker with Wrangler, which sends it nowhere, and asks workerd for its answer. */
async function answerOf(t, source, date = '2025-08-15') {
  const cwd = await appWith({
    'worker.js': source,
    'wrangler.json': JSON.stringify({ name: 'app', main: 'worker.js', compatibility_date: date }),
  });
  const wrangler = [
    join(modules, 'wrangler/bin/wrangler.js'),
    'deploy',
    '--dry-run',
    '--outdir=out',
  ];
  await succeed(nodes[26], wrangler, { cwd, env: { ...env, XDG_CONFIG_HOME: cwd } });
  const wasm = readdirSync(join(cwd, 'out'))
    .filter((name) => name.endsWith('.wasm'))
    .map((name) => `, (name = "${name}", wasm = embed "out/${name}")`);
  writeFiles(cwd, {
    'config.capnp': `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [(name = "app", worker = (
          compatibilityDate = "${date}",
          modules = [(name = "worker.js", esModule = embed "out/worker.js")${wasm.join('')}],
        ))],
        sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "app")],
      );`,
  });
  const workerd = join(nativePackage('@cloudflare', 'workerd-'), 'bin', 'workerd');
  const args = ['serve', 'config.capnp', '--control-fd=1'];
  const url = await serving(t, workerd, args, { cwd, port: /"port":(\d+)/ });
  const answers = [await (await fetch(url)).json(), await (await fetch(url)).json()];
  assert.deepEqual(answers[1], answers[0], 'a second request');
  return answers[0];
}

const EXAMPLE = `import { classify } from './classify.js';
  export default { fetch: async () => Response.json(await classify()) };`;

test("workerd trains Node's model, unconfigured", async (t) => {
  assertClassified(await answerOf(t, EXAMPLE), /no Web Workers/);
});

test('an early compatibility date is named', async (t) => {
  await assert.rejects(answerOf(t, EXAMPLE, '2024-09-23'), /compatibility_date of 2025-08-15/);
});

test('symsgd/manual asks for the wasm, and works with it', async (t) => {
  const source = `import { DenseTensor, init } from 'symsgd/manual';
    import wasm from './node_modules/symsgd/dist/symsgd.wasm';
    const message = await init().catch((error) => error.message);
    await init({ wasm, maxMemory: 2 ** 26 });
    export default { fetch: () => Response.json([message, DenseTensor.from([1, 2]).sum()]) };`;
  const [message, sum] = await answerOf(t, source);
  assert.match(message, /pass it to init/);
  assert.equal(sum, 3);
});

test('workerd reads a legacy encoding', async (t) => {
  const source = `import { readTable } from 'symsgd';
    const file = Uint8Array.from('label,a\\nhay\\xfdr,1\\n', (letter) => letter.charCodeAt(0));
    export default {
      fetch: async () => Response.json((await readTable(file, { encoding: 'cp1254' })).labels),
    };`;
  assert.deepEqual(await answerOf(t, source), ['hayır']);
});

test('workerd reads Parquet', async (t) => {
  const file = readFileSync(new URL('../data/typed/pyarrow-zstd.parquet', import.meta.url));
  const source = `import { readTable } from 'symsgd';
    const file = Uint8Array.from(${JSON.stringify([...file])});
    export default { fetch: async () => Response.json((await readTable(file)).rows) };`;
  assert.equal(await answerOf(t, source), 120);
});

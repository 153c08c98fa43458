// The process that the PySpark module starts, on the driver and for each of Spark's Python workers.
import { readFileSync } from 'node:fs';
import { node } from '../platform/node.js';
import { configure } from '../runtime/engine.js';
import { Channel } from '../spark/channel.js';
import { serve } from '../spark/serve.js';

const [wasm = '', cores, input, output] = process.argv.slice(2);
const module = new WebAssembly.Module(readFileSync(wasm));
configure({
  platform: node,
  module,
  workers: Number(cores) > 1 ? Number(cores) : 0,
});
// Ctrl-C reaches every process of a terminal. This one ends when its input does.
process.on('SIGINT', () => undefined);
void serve(new Channel(Number(input), Number(output)));

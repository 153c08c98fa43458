#!/usr/bin/env node
import { bootSpareWorkers } from '../platform/node-workers.js';

const args = process.argv.slice(2);
// A command with no operand only prints, and the rest is imported late to load meanwhile.
if (args.length > 1) bootSpareWorkers();
const [{ main }] = await Promise.all([import('../cli/main.js'), import('./node.js')]);
process.exitCode = await main(args);

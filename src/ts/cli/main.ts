import { readFileSync } from 'node:fs';
import { SymSgdError } from '../errors.js';
import { UsageError, parse, usage, type Command, type Parsed } from './arguments.js';
import { convertCommand } from './convert.js';
import { crossValidateCommand } from './cross-validate.js';
import { evaluateCommand } from './evaluate.js';
import { inspectCommand } from './inspect.js';
import { mergeCommand } from './merge.js';
import { checkOutput } from './output.js';
import { predictCommand } from './predict.js';
import { reportCommand } from './report.js';
import { calibrateCommand, intervalsCommand, thresholdCommand, updateCommand } from './revise.js';
import { SPARK_FLAGS, onSpark } from './spark.js';
import { finishPrinting, watchStdout } from './stdout.js';
import { inert } from './terminal.js';
import { trainCommand } from './train.js';

const COMMANDS = new Map<string, Command>([
  ['train', { ...trainCommand, flags: { ...trainCommand.flags, ...SPARK_FLAGS } }],
  ['predict', { ...predictCommand, flags: { ...predictCommand.flags, ...SPARK_FLAGS } }],
  ['evaluate', evaluateCommand],
  ['report', reportCommand],
  ['cross-validate', crossValidateCommand],
  ['update', updateCommand],
  ['calibrate', calibrateCommand],
  ['threshold', thresholdCommand],
  ['intervals', intervalsCommand],
  ['merge', mergeCommand],
  ['inspect', inspectCommand],
  ['convert', convertCommand],
]);

function overview(): string {
  const rows = [...COMMANDS].map(
    ([name, { operands, summary }]) => `  ${[name, ...operands].join(' ').padEnd(22)}${summary}`,
  );
  return ['Usage: symsgd COMMAND … [--help]', '', ...rows].join('\n');
}

function version(): string {
  const manifest = readFileSync(new URL('../package.json', import.meta.url), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

async function run(command: Command, parsed: Parsed): Promise<void> {
  await checkOutput(command, parsed);
  await command.run(parsed);
}

async function dispatch([name, ...args]: string[]): Promise<void> {
  const command = COMMANDS.get(name ?? '');
  const wantsHelp = [name, ...args].some((argument) => argument === '--help' || argument === '-h');
  if (name === '--version') console.log(version());
  else if (wantsHelp || name === 'help')
    console.log(name && command ? usage(name, command) : overview());
  else if (name && command?.flags.spark && args.some((word) => /^--spark(=|$)/.test(word)))
    await onSpark(name, command, args);
  else if (name && command) await run(command, parse(name, command, args));
  else
    throw new UsageError(
      `${name ? `there is no command ${name}` : 'give a command'}: ${[...COMMANDS.keys()].join(', ')}`,
    );
}

/** Gives the exit status: 1 for a failure, 2 for a wrong command line, 130 for an interrupt. */
export async function main(args: string[]): Promise<number> {
  watchStdout();
  try {
    await dispatch(args);
    await finishPrinting();
    return 0;
  } catch (error) {
    if (error instanceof UsageError) {
      console.error(`symsgd: ${inert(error.message.replaceAll('\n', ' '))}\nSee symsgd --help.`);
      return 2;
    }
    if (!(error instanceof SymSgdError)) throw error;
    console.error(`symsgd: ${inert(error.message)}`);
    return error.code === 'ABORTED' ? 130 : error.code === 'INVALID_OPTION' ? 2 : 1;
  }
}

import { parseArgs } from 'node:util';
import { messageOf } from '../errors.js';

/** A command line that makes no sense, as opposed to a file that does not. */
export class UsageError extends Error {}

export interface Flag {
  /** What the value is called in the help. A flag without one is a switch, which `--no-` turns off. */
  value?: string;
  /** Whether the value is a list with commas, to which giving the flag again adds. */
  isList?: boolean;
  help: string;
  /** The names that the value can be, for the help. */
  choices?: string[];
  /** The heading that it stands under in the help. */
  group?: string;
}

export const grouped = (group: string, flags: Record<string, Flag>): Record<string, Flag> =>
  Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, { ...flag, group }]));

export interface Parsed {
  operands: string[];
  /** By their names in camel case. */
  flags: Record<string, string | boolean | undefined>;
}

export interface Command {
  operands: string[];
  summary: string;
  /** What may follow the command's name. */
  examples?: string[];
  flags: Record<string, Flag>;
  run(parsed: Parsed): Promise<void>;
}

export const kebab = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export function usage(name: string, command: Command): string {
  const sections = new Map<string, string[]>();
  const add = (heading: string, line: string): unknown =>
    sections.set(heading, [...(sections.get(heading) ?? []), `  ${line}`]);
  for (const example of command.examples ?? []) add('Examples', `symsgd ${name} ${example}`);
  for (const [flag, { value = '', help, choices, group = 'Flags' }] of Object.entries(
    command.flags,
  )) {
    add(group, `${`--${kebab(flag)} ${value}`.padEnd(26)}${help}`);
    if (choices) add(group, `${''.padEnd(26)}one of ${choices.join(', ')}`);
  }
  return [
    `Usage: symsgd ${name} ${command.operands.join(' ')} [flags]`,
    `${command.summary} A flag that takes no value is turned off with --no-.`,
    ...Array.from(sections, ([heading, lines]) => [`${heading}:`, ...lines].join('\n')),
  ].join('\n\n');
}

/** Reads a command's arguments. */
export function parse(name: string, command: Command, args: string[]): Parsed {
  const spellings = new Map<string, { flag: string; type: 'string' | 'boolean'; on: boolean }>();
  for (const [flag, { value }] of Object.entries(command.flags)) {
    spellings.set(kebab(flag), { flag, type: value ? 'string' : 'boolean', on: true });
    if (!value) spellings.set(`no-${kebab(flag)}`, { flag, type: 'boolean', on: false });
  }
  const options = Object.fromEntries(
    [...spellings].map(([spelling, { type }]) => [spelling, { type, multiple: true }]),
  );
  const { values, positionals } = ((): ReturnType<typeof parseArgs> => {
    try {
      return parseArgs({ args, options, allowPositionals: true });
    } catch (error) {
      throw new UsageError(messageOf(error).replace(/\. To specify a positional.*/s, ''));
    }
  })();
  const repeats = command.operands.at(-1)?.endsWith('...');
  if (
    positionals.length < command.operands.length ||
    (!repeats && positionals.length > command.operands.length)
  ) {
    throw new UsageError(
      `${name} takes ${command.operands.join(' ')}, and got ${positionals.length} operands`,
    );
  }
  const flags: Parsed['flags'] = {};
  for (const [spelling, { flag, on }] of spellings) {
    const all = (values[spelling] ?? []) as (string | boolean)[];
    const value = command.flags[flag]?.isList && all.length > 0 ? all.join(',') : all.at(-1);
    if (value !== undefined) flags[flag] = typeof value === 'string' ? value : on;
  }
  return { operands: positionals, flags };
}

/** A number if the text is one. Anything else goes on as it is, for the library to accept or name. */
export function numberOrText<T>(value: T): T | number {
  return typeof value === 'string' && value.trim() !== '' && !Number.isNaN(Number(value))
    ? Number(value)
    : value;
}

// Where a command's result goes.
import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  readlinkSync,
  realpathSync,
  statSync,
  type Stats,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { SymSgdError, messageOf } from '../errors.js';
import { UsageError, type Command, type Parsed } from './arguments.js';
import { replaceByDraft, withDraft } from './draft.js';
import { print } from './stdout.js';

type Contents = Uint8Array | Iterable<string> | AsyncIterable<string>;

function unwritable(path: string, cause: unknown): SymSgdError {
  const reason = messageOf(cause).replace(/, \w+ '.*\.symsgd-\w+\.tmp'.*/s, '');
  return new SymSgdError('IO_ERROR', `${path} could not be written: ${reason}`, { cause });
}

function orUndefined<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

function isSameFile(path: string, other: string | number): boolean {
  const options = { bigint: true } as const;
  const a = orUndefined(() => statSync(path, options));
  const b = orUndefined(() =>
    typeof other === 'number' ? fstatSync(other, options) : statSync(other, options),
  );
  // A file system with no inodes gives 0 for every file.
  return !!a && a.ino !== 0n && a.ino === b?.ino && a.dev === b.dev;
}

/** A link stays a link, even if the file that it names is yet to be made. */
function behindLinks(path: string): string {
  const link = orUndefined(() => readlinkSync(path));
  return link === undefined ? path : behindLinks(resolve(realpathSync(dirname(path)), link));
}

type Destination = 'stdout' | 'stream' | { target: string; old: Stats | undefined };

function destinationOf(path: string): Destination {
  if (path === '-' || isSameFile(path, 1)) return 'stdout';
  const old = statSync(path, { throwIfNoEntry: false });
  if (old?.isDirectory() || /[/\\]$/.test(path)) throw new Error('it is a folder');
  // Renaming over a device, a pipe or a file that the shell has opened for us would destroy it.
  const isOpen = /^\/(dev|proc\/\w+)\/fd\/\d+$/.test(path) || isSameFile(path, 2);
  if (isOpen || (old && !old.isFile())) return 'stream';
  // A rename needs only the folder to be writable.
  if (old && (old.mode & 0o222) === 0) throw new Error('it is read-only');
  if (old) accessSync(path, constants.W_OK);
  return { target: behindLinks(path), old };
}

/** Finds a path that cannot be written before the work whose result it would lose. */
async function checkWritable(path: string): Promise<void> {
  try {
    const destination = destinationOf(path);
    if (typeof destination === 'string') return;
    await withDraft(destination.target, undefined, (_, file) => {
      closeSync(file);
      return Promise.resolve();
    });
  } catch (cause) {
    throw unwritable(path, cause);
  }
}

/** Refuses a command's output if it cannot be written, or would destroy one of the inputs. */
export async function checkOutput(command: Command, { operands, flags }: Parsed): Promise<void> {
  const given = [
    ...operands.map((path, at) => [command.operands[at] ?? command.operands.at(-1), path]),
    ...Object.entries(flags).map(([name, path]) => [
      name === 'out' ? 'OUT' : command.flags[name]?.value,
      path,
    ]),
  ].filter((pair): pair is [kind: string, path: string] => typeof pair[1] === 'string');
  const out = given.find(([kind]) => kind === 'OUT')?.[1];
  if (out === undefined || out === '-') return;
  // A model may take the place of one that it is made from: that is how a model is updated.
  const guarded = command.flags.out?.value === 'MODEL' ? /^(FILE|IN)\b/ : /^(FILE|IN|MODEL)\b/;
  const isInput = given.some(
    ([kind, path]) => guarded.test(kind) && isSameFile(out, path === '-' ? 0 : path),
  );
  if (isInput && statSync(out).isFile()) {
    throw new UsageError(`${out} is also an input, which writing it would destroy`);
  }
  await checkWritable(out);
}

/** Replaces a file or, for `-` or no path, prints. */
export async function writeOutput(path: string | undefined, contents: Contents): Promise<void> {
  const pieces = contents instanceof Uint8Array ? [contents] : contents;
  path ??= '-';
  try {
    const destination = destinationOf(path);
    if (destination === 'stdout') await print(pieces);
    else if (destination === 'stream') await writeFile(path, pieces, { flag: 'a' });
    else await replaceByDraft(destination.target, destination.old, pieces);
  } catch (cause) {
    throw cause instanceof SymSgdError || cause instanceof UsageError
      ? cause
      : unwritable(path, cause);
  }
}

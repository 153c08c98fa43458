import { access, constants, open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { SymSgdError, messageOf } from '../errors.js';

const unwritable = (path: string, reason: string, cause?: unknown): SymSgdError =>
  new SymSgdError('IO_ERROR', `${path} could not be written: ${reason}`, { cause });

/** Finds a mistyped path before the work whose result it would lose. */
export async function checkWritable(path: string): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw unwritable(path, 'it is a folder');
  if (existing) return;
  await access(dirname(path), constants.W_OK).catch((cause: unknown) => {
    throw unwritable(path, messageOf(cause), cause);
  });
}

/** Replaces a file or, for `-` or no path, prints. */
export async function writeOutput(
  path: string | undefined,
  contents: Uint8Array | Iterable<string>,
): Promise<void> {
  if (path !== undefined && path !== '-') return replaceFile(path, contents);
  for (const piece of contents instanceof Uint8Array ? [contents] : contents) {
    if (await new Promise((resolve) => process.stdout.write(piece, resolve))) return;
  }
}

/** Writes beside the file and renames, so that the file is always either the old one or the new. */
export async function replaceFile(
  path: string,
  contents: Uint8Array | Iterable<string>,
): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => undefined);
  const draft = `${target}.${process.pid}.tmp`;
  try {
    // Renaming over a device or a pipe would destroy it.
    if (existing && !existing.isFile()) {
      await writeFile(target, contents);
      return;
    }
    const file = await open(draft, 'w', existing?.mode);
    await writeFile(file, contents)
      .then(() => file.sync())
      .finally(() => file.close());
    await rename(draft, target);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw unwritable(path, messageOf(cause).replaceAll(draft, target), cause);
  }
}

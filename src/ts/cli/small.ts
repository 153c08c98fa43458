import { statSync } from 'node:fs';

/** Files up to this size are read and learned in less time than a worker takes to boot. */
const SMALL_BYTES = 1 << 16;

function bytesIn(path: string): number {
  if (path === '-') return Infinity;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return !stats ? 0 : stats.isFile() ? stats.size : Infinity;
  } catch {
    return 0;
  }
}

/** Whether a command line names only small files, and does not ask for threads. */
export function isSmallJob(args: string[]): boolean {
  const words = args.flatMap(
    (argument) => /^(--[\w-]+)=(.*)/s.exec(argument)?.slice(1) ?? argument,
  );
  const inputs = words.filter((_, at) => at > 0 && words[at - 1] !== '--out');
  const bytes = inputs.reduce((sum, path) => sum + bytesIn(path), 0);
  return bytes <= SMALL_BYTES && !words.includes('--threads');
}

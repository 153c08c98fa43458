// The cores that this process may use. Node 20 does not look at a container's CPU quota.
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { posix } from 'node:path';

function read(...path: string[]): string {
  try {
    // Most are absent, and an exception would slow every start.
    return existsSync(posix.join(...path)) ? readFileSync(posix.join(...path), 'latin1') : '';
  } catch {
    return '';
  }
}

/** In cores. A group without one has `max` or -1. */
function quotaOf(version: 1 | 2, group: string): number {
  const files = version === 2 ? ['cpu.max'] : ['cpu.cfs_quota_us', 'cpu.cfs_period_us'];
  const folder = version === 2 ? '/sys/fs/cgroup' : '/sys/fs/cgroup/cpu';
  const [time, period] = files.flatMap((file) => read(folder, group, file).split(' '));
  const cores = Number(time) / Number(period);
  return cores > 0 ? cores : Infinity;
}

export function availableCores(): number {
  let cores = availableParallelism();
  const groups = process.platform === 'linux' ? read('/proc/self/cgroup') : '';
  for (const [, controller, own = '/'] of groups.matchAll(/^\d+:(|[^:]*\bcpu\b[^:]*):(\/.*)$/gm)) {
    // Any group above may have the quota, and a container may see its own as the root.
    for (let group = own; ; group = posix.dirname(group)) {
      cores = Math.min(cores, Math.ceil(quotaOf(controller ? 1 : 2, group)));
      if (group === '/') break;
    }
  }
  return cores;
}

// Counts the data's entries into pixels, so that the page never handles more than a picture.
import type { Dataset } from 'symsgd';
import type { DensityMap, Region } from '../protocol';
import { dataInUse } from './data';

let cached: { of: Dataset; indices: Uint32Array; compressedCounts: Uint32Array } | undefined;

function structure(): NonNullable<typeof cached> {
  const { all: data, whole } = dataInUse();
  if (cached?.of !== data) {
    const matrix = (whole ?? data.x).toCompressed({ reverseStride: false });
    const { indices, compressedCounts } = matrix.toArrays();
    matrix.dispose();
    cached = { of: data, indices, compressedCounts };
  }
  return cached;
}

/** The map has at most one pixel for each row and each feature. */
export function densityMap(region: Region, mostWidth: number, mostHeight: number): DensityMap {
  const { indices, compressedCounts } = structure();
  const { top, left, rows, columns } = region;
  const width = Math.min(columns, mostWidth);
  const height = Math.min(rows, mostHeight);
  const counts = new Uint32Array(width * height);
  let entries = 0;
  for (let row = 0; row < rows; row++) {
    const line = Math.floor((row * height) / rows) * width;
    const end = compressedCounts[top + row + 1] ?? 0;
    for (let at = compressedCounts[top + row] ?? end; at < end; at++) {
      const column = (indices[at] ?? 0) - left;
      if (column < 0) continue;
      if (column >= columns) break;
      const pixel = line + Math.floor((column * width) / columns);
      counts[pixel] = (counts[pixel] ?? 0) + 1;
      entries++;
    }
  }
  const most = counts.reduce((a, b) => Math.max(a, b), 1);
  // A lone entry must stay visible beside a full column.
  const shades = new Uint8Array(counts.length).map((_, pixel) => {
    const count = counts[pixel] ?? 0;
    return count && 40 + 215 * Math.sqrt(count / most);
  });
  return { width, height, shades, entries };
}

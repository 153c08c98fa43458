// The style sheet's colours, for canvases.
export const colour = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Paints pixels in two of the theme's colours: by the sign of `strength`, as opaque as its size. */
export function heatImage(
  width: number,
  height: number,
  strength: (pixel: number) => number,
): ImageData {
  const positive = channels('positive');
  const negative = channels('negative');
  const image = new ImageData(width, height);
  const bytes = image.data;
  for (let pixel = 0; pixel < width * height; pixel++) {
    const value = strength(pixel);
    if (value === 0) continue;
    const { red, green, blue } = value > 0 ? positive : negative;
    bytes[4 * pixel] = red;
    bytes[4 * pixel + 1] = green;
    bytes[4 * pixel + 2] = blue;
    bytes[4 * pixel + 3] = 255 * Math.abs(value);
  }
  return image;
}

function channels(name: string): { red: number; green: number; blue: number } {
  const packed = parseInt(colour(name).slice(1), 16);
  return { red: packed >> 16, green: (packed >> 8) & 255, blue: packed & 255 };
}

export function onThemeChange(redraw: () => void): void {
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
}

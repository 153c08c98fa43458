// A pad to draw a digit on.
import { context, make } from '../dom';
import { DIGIT_SIDE } from '../protocol';

const SCALE = 8;
const SIDE = DIGIT_SIDE * SCALE;
/** MNIST's digits were fitted into a box of this side, then centred by their mass. */
const BOX = 20;

export class DigitPad {
  readonly canvas = make('canvas', {
    id: 'pad',
    width: SIDE,
    height: SIDE,
    role: 'img',
    ariaLabel: 'Pad to draw a digit on',
  });
  readonly #drawing = context(this.canvas);
  #showsExample = false;

  constructor(onDraw: (pixels: number[]) => void) {
    const { canvas } = this;
    const drawing = Object.assign(this.#drawing, {
      lineWidth: 2.3 * SCALE,
      lineCap: 'round',
      strokeStyle: 'white',
      fillStyle: 'white',
    });
    const place = ({ offsetX, offsetY }: PointerEvent): [number, number] => [
      (offsetX * SIDE) / canvas.clientWidth,
      (offsetY * SIDE) / canvas.clientHeight,
    ];
    let last: [number, number] = [0, 0];
    const extend = (event: PointerEvent): void => {
      drawing.beginPath();
      drawing.moveTo(...last);
      drawing.lineTo(...(last = place(event)));
      drawing.stroke();
      onDraw(this.#pixels());
    };
    canvas.onpointerdown = (event) => {
      if (this.#showsExample) this.clear();
      canvas.setPointerCapture(event.pointerId);
      last = place(event);
      extend(event);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) extend(event);
    };
  }

  clear(): void {
    this.#drawing.clearRect(0, 0, SIDE, SIDE);
    this.#showsExample = false;
  }

  show(pixels: number[]): void {
    this.clear();
    pixels.forEach((ink, pixel) => {
      this.#drawing.globalAlpha = Math.min(1, ink);
      this.#drawing.fillRect(
        (pixel % DIGIT_SIDE) * SCALE,
        Math.floor(pixel / DIGIT_SIDE) * SCALE,
        SCALE,
        SCALE,
      );
    });
    this.#drawing.globalAlpha = 1;
    this.#showsExample = true;
  }

  #pixels(): number[] {
    const { data } = this.#drawing.getImageData(0, 0, SIDE, SIDE);
    let left = SIDE;
    let right = 0;
    let top = SIDE;
    let bottom = 0;
    let mass = 0;
    let sumX = 0;
    let sumY = 0;
    for (let y = 0; y < SIDE; y++) {
      for (let x = 0; x < SIDE; x++) {
        const ink = data[4 * (y * SIDE + x) + 3];
        if (!ink) continue;
        left = Math.min(left, x);
        right = Math.max(right, x);
        top = Math.min(top, y);
        bottom = y;
        mass += ink;
        sumX += ink * x;
        sumY += ink * y;
      }
    }
    const small = context(make('canvas', { width: DIGIT_SIDE, height: DIGIT_SIDE }));
    if (mass > 0) {
      const shrink = BOX / (1 + Math.max(right - left, bottom - top));
      const centred = (sum: number): number => (DIGIT_SIDE + 1) / 2 - (shrink * sum) / mass;
      small.imageSmoothingQuality = 'high';
      small.drawImage(this.canvas, centred(sumX), centred(sumY), shrink * SIDE, shrink * SIDE);
    }
    const bytes = small.getImageData(0, 0, DIGIT_SIDE, DIGIT_SIDE).data;
    return Array.from({ length: DIGIT_SIDE ** 2 }, (_, pixel) => (bytes[4 * pixel + 3] ?? 0) / 255);
  }
}

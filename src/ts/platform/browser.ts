import { compileResponse } from './response.js';
import type { Platform } from './platform.js';

/** The text of dist/worker.js, put here by the build. */
declare const WORKER_SOURCE: string;

// A blob needs no help from a bundler, and has the page's origin even when we come from a CDN.
let blobUrl: string | undefined;

/** Safari 26.2, and the other browsers of iOS 26.2, which all use its WebKit. */
const WEBKIT_26_2 = /Version\/26\.2\b.*Safari|\bOS 26_2[_ ]/;

function whyNoWorkers(): string | undefined {
  if (typeof Worker === 'undefined') return 'this environment has no Web Workers';
  // There a thread traps on memory that another has grown.
  if (typeof navigator !== 'undefined' && WEBKIT_26_2.test(navigator.userAgent)) {
    return 'the WebKit of Safari 26.2 cannot grow shared memory (WebKit bug 303387): update it';
  }
  if (typeof SharedArrayBuffer !== 'undefined') return undefined;
  return (
    'the page is not cross-origin isolated, so workers cannot share memory: serve it with ' +
    'Cross-Origin-Opener-Policy: same-origin and Cross-Origin-Embedder-Policy: require-corp'
  );
}

/** Before version 8, Vite's development server moves our script and leaves the wasm in the package. */
function wasmUrl(): string {
  if (typeof location === 'undefined' && !import.meta.url) {
    throw new Error(
      "there is no URL to find it by: import 'symsgd/symsgd.wasm', and pass it to init",
    );
  }
  const { href } = new URL('./symsgd.wasm', import.meta.url);
  return href.replace('/node_modules/.vite/deps/', '/node_modules/symsgd/dist/');
}

export const browser: Omit<Platform, 'loadDecoders'> = {
  cores: typeof navigator === 'undefined' ? 1 : navigator.hardwareConcurrency || 1,
  whyNoWorkers: whyNoWorkers(),

  startWorker(start, { onMessage, onFailure }, url) {
    const worker = new Worker(
      url ??
        (blobUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }))),
    );
    worker.onmessage = ({ data }) => onMessage(data as never);
    worker.onerror = (event) => {
      event.preventDefault();
      onFailure(
        event.message || 'its script did not load, or a content security policy refused it',
      );
    };
    worker.postMessage(start);
    return {
      post: (message, transfer) => worker.postMessage(message, transfer),
      keepAlive: () => undefined,
      terminate: () => worker.terminate(),
    };
  },

  // Timers are slowed to 4 ms when nested, and to a second in a hidden tab; messages are not.
  nextTurn: () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        port1.close();
        resolve();
      };
      port2.postMessage(undefined);
    }),

  async loadWasm(url) {
    if (typeof fetch !== 'undefined') return compileResponse(await fetch(url ?? wasmUrl()));
    throw new Error(
      "there is no fetch here. For Jest's jsdom, set testEnvironmentOptions: { customExportConditions: ['node'] }",
    );
  },
};

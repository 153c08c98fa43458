// Cloudflare Workers compile no WebAssembly at run time, so their bundler imports it as a module.
import module from '#workerd-wasm';
import { SymSgdError } from '../errors.js';
import { browser } from '../platform/browser.js';
import { configure, isConfigured } from '../runtime/engine.js';

if (!('FinalizationRegistry' in globalThis && 'MessageChannel' in globalThis)) {
  throw new SymSgdError('UNSUPPORTED', 'symsgd needs a compatibility_date of 2025-08-15 or later');
}
const loadDecoders = async (): Promise<WebAssembly.Module> =>
  (await import('#workerd-decoders')).default;
if (!isConfigured()) configure({ platform: { ...browser, loadDecoders }, module });

export * from '../index.js';

// A browser with the decoders. Cloudflare Workers get theirs as a module, and should not bundle these.
import { browser } from './browser.js';
import type { Platform } from './platform.js';

export const page: Platform = {
  ...browser,
  loadDecoders: async () => (await import('#decoders')).loadDecoders(),
};

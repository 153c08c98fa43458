import type * as manual from '../manual.js';
import { page } from '../platform/page.js';
import { initialize } from '../runtime/init.js';

export const init: typeof manual.init = (options) => initialize(page, options);

export * from '../index.js';

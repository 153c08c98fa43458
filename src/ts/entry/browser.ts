import { page } from '../platform/page.js';
import { isConfigured } from '../runtime/engine.js';
import { initialize } from '../runtime/init.js';

if (!isConfigured()) await initialize(page);

export * from '../index.js';

export { SymSgdError, type ErrorCode } from './errors.js';
export type { Count, LongCallOptions, Progress } from './options.js';
export { shutdown } from './runtime/shutdown.js';
export * from './tensor/index.js';
export type { Source } from './source.js';
export type { Warning, WarningOptions } from './warning.js';
export * from './data/index.js';
export * from './learn/index.js';
export * from './registry/index.js';

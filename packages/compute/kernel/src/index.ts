// The entry point: the kernel IR, its passes, its emitters and its cache.
export * from './emit.js';
export * from './lean.js';

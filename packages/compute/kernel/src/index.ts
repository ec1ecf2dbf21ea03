export * from './emit.js';
export * from './lean.js';

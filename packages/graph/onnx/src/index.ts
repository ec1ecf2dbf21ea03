export * from './lean.js';
export { supportedOnnxOps } from './ops/table.js';

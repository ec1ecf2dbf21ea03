export type { ExternalData } from './file/data-files.js';
export type { LoadProgress } from './file/progress.js';
export type { ModelSource } from './file/source.js';
export { type LoadOnnxOptions, loadOnnx, type Model } from './model.js';
export { supportedOnnxOps } from './ops/table.js';

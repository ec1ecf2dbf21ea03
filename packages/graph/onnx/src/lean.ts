// The entry point that imports the decoder and the ops only when a model is not in the cache on disk.
export type { ExternalData } from './file/data-files.js';
export type { LoadProgress } from './file/progress.js';
export type { ModelSource } from './file/source.js';
export { type LoadOnnxOptions, loadOnnx, type Model } from './model.js';

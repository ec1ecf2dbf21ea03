// The entry point: loading ONNX models.
export * from './lean.js';
export { supportedOnnxOps } from './ops/table.js';

// Only type-checked, as CommonJS.
import { loadOnnx, type Model } from 'tsdnn';

export const model: Promise<Model> = loadOnnx('model.onnx');
// @ts-expect-error: the declarations must say more than `any`.
loadOnnx(7);

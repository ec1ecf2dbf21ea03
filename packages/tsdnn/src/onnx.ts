// Loads ONNX models, on an engine of their own if the caller has none.
import { checkObject, type Engine } from '@tsdnn/core';
import type { Model, ModelSource, LoadOnnxOptions as OptionsWithEngine } from '@tsdnn/onnx';

export interface LoadOnnxOptions extends Omit<OptionsWithEngine, 'engine'> {
  /** Default: `auto`, opened for this model and disposed with it. It is then `model.engine`. */
  readonly engine?: Engine;
}

export async function loadModel(
  openEngine: () => Promise<Engine>,
  source: ModelSource,
  options: LoadOnnxOptions = {},
): Promise<Model> {
  const { engine: given } = checkObject('options', options);
  // Only programs that load models pay for this import.
  const { loadOnnx: load } = await import('@tsdnn/onnx/lean');
  if (given !== undefined) return load(source, { ...options, engine: given });

  const engine = await openEngine();
  try {
    return tieEngineTo(await load(source, { ...options, engine }));
  } catch (error) {
    engine.dispose();
    throw error;
  }
}

/** Makes `dispose()` end the model's engine too. Calls under way still finish, as on any model, so the engine waits. */
function tieEngineTo(model: Model): Model {
  // The model itself is the first user.
  let users = 1;
  const leave = (): void => {
    if (--users === 0) model.engine.dispose();
  };
  const track = <Result>(call: Promise<Result>): Promise<Result> => {
    users++;
    return call.finally(leave);
  };
  const [run, kernels, dispose] = [model.run.bind(model), model.kernels.bind(model), model.dispose.bind(model)];
  model.run = (inputs, options) => track(run(inputs, options));
  model.kernels = (inputs) => track(kernels(inputs));
  model.dispose = (): void => {
    if (model.disposed) return;
    dispose();
    leave();
  };
  return model;
}

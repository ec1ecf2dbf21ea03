// Models with doubles, which load only if the caller lets them be narrowed.
import { TensorProto_DataType as OnnxType } from 'onnx-buf';
import { afterAll, expect, it } from 'vitest';
import { interpreterEngines } from '../../../../tools/test/engines.js';
import { scratchFolder } from '../../../../tools/test/files.js';
import { loadOnnx } from '../src/index.js';
import { floats, modelBytes, nodeProto, valueInfo } from './support.js';

const engine = await interpreterEngines[0].open();
afterAll(() => engine.dispose());

/** Enough for the weights to stay in the file, were they floats. */
const LENGTH = 9000;

it('narrows inputs, casts and both forms of weights when asked', async () => {
  const [x, weights] = [floats([1]), Float64Array.from(floats([LENGTH]).data)];
  const input = valueInfo('x', x);
  input.type.value.value.elemType = OnnxType.DOUBLE;
  const bytes = modelBytes({
    input: [input],
    initializer: [
      { name: 'w', dims: [BigInt(LENGTH)], dataType: OnnxType.DOUBLE, rawData: new Uint8Array(weights.buffer) },
      { name: 'two', dataType: OnnxType.DOUBLE, doubleData: [2] },
    ],
    node: [
      nodeProto('Add', ['x', 'w'], ['sum']),
      nodeProto('Cast', ['sum'], ['wide'], { to: OnnxType.DOUBLE }),
      nodeProto('Mul', ['wide', 'two'], ['y']),
    ],
    output: [{ name: 'y' }],
  });
  const path = scratchFolder({ 'model.onnx': bytes })('model.onnx');
  using model = await loadOnnx(path, { engine, narrowDoubles: true });
  expect((await model.run({ x })).y.data).toEqual(Float32Array.from(weights, (weight) => 2 * (x.data[0] + weight)));
  await expect(loadOnnx(path, { engine })).rejects.toThrow('has the type DOUBLE; the option narrowDoubles');
});

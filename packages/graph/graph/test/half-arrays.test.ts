// Data of f16 in each kind of array that may hold it. Node has Float16Array from version 24 on.
import { expect, it } from 'vitest';
import { Graph } from '../src/index.js';
import { onEngines, vectorInterpreter } from './support.js';

const codes = Uint16Array.of(0x3e00, 0xc000, 0x3400);
const { Float16Array } = globalThis as { Float16Array?: Uint16ArrayConstructor };

onEngines([vectorInterpreter], (engine) => {
  it.each([Uint16Array, Float16Array ?? []].flat())('takes constants and inputs in a $name', async (ArrayType) => {
    const tensor = { shape: [2], dtype: 'f16', data: new ArrayType(codes.buffer, 2) } as const;
    const graph = new Graph();
    graph.output('y', graph.op('mul', [graph.input('x', [2], 'f16'), graph.constant(tensor)]));
    using executable = await graph.compile(engine());
    expect((await executable.run({ x: tensor })).y.data).toEqual(Uint16Array.of(0x4400, 0x2c00));
  });
});

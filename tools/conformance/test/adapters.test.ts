// Runs the suite on the adapters of this repository.
import { openCpuEngine } from '@tsdnn/cpu';
import { listOclMemories, openOclEngine } from '@tsdnn/ocl';
import { openWasmEngine } from '@tsdnn/wasm';
import { interpreterEngines, testEngines } from '../../test/engines.js';
import { describeAdapter } from '../src/index.js';

for (const { name, open } of testEngines) describeAdapter(name, open);

for (const { name, open } of interpreterEngines) describeAdapter(name, open, { busySteps: 1 });

if (testEngines.some(({ name }) => name.startsWith('cpu'))) {
  describeAdapter('cpu on one thread', () => openCpuEngine({ threads: 1, guardPages: 'before' }));
  // More threads than most machines that run this have cores, so that some always come late.
  describeAdapter('cpu on 13 threads', () => openCpuEngine({ threads: 13, guardPages: 'after' }));
}

if (testEngines.some(({ name }) => name === 'wasm')) {
  describeAdapter('wasm without shared memory', () => openWasmEngine({ sharedMemory: false }));
  describeAdapter('wasm on 5 threads', () => openWasmEngine({ threads: 5 }));
}

for (const { name } of testEngines.filter(({ name }) => name.startsWith('ocl'))) {
  const index = Number(name.split(':')[1] ?? 0);
  // The first is the default, which has had its turn.
  for (const memory of listOclMemories(index).slice(1)) {
    describeAdapter(`${name} with ${memory}`, () => openOclEngine({ index, memory }));
  }
}

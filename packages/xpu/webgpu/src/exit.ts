// Dawn compiles pipelines on threads of its own, which crash if Node unloads the driver under them as it exits.
// Destroying a device waits for those threads.
import { isNode } from './gpu.js';

const devices = new Set<WeakRef<GPUDevice>>();
const finaliser = new FinalizationRegistry<WeakRef<GPUDevice>>((reference) => devices.delete(reference));

let isListening = false;

export function destroyAtExit(device: GPUDevice): void {
  if (!isNode()) return;
  if (!isListening) process.once('exit', destroyAll);
  isListening = true;
  const reference = new WeakRef(device);
  devices.add(reference);
  finaliser.register(device, reference);
}

function destroyAll(): void {
  for (const reference of devices) reference.deref()?.destroy();
}

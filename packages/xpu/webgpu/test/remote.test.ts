// The engine that worker threads get, whose device is in another process. That process runs the built package.
import { subscribe } from 'node:diagnostics_channel';
import { describeAdapter } from '@tsdnn/conformance';
import { DeviceError, UnavailableError } from '@tsdnn/core';
import { expect, it } from 'vitest';
import { listWebGpuDevices } from '../src/index.js';
import { listRemoteDevices, openRemoteEngine } from '../src/remote/engine.js';

const PROGRAM = new URL('../dist/device-process.js', import.meta.url);

const children = [];
subscribe('child_process', (message) => children.push(message.process));

describeAdapter('webgpu in another process', () => openRemoteEngine(PROGRAM, 0));

it('lists the same devices, and refuses others with the same error', async () => {
  expect(await listRemoteDevices(PROGRAM)).toEqual(await listWebGpuDevices());
  await expect(openRemoteEngine(PROGRAM, 2)).rejects.toThrow(UnavailableError);
});

it('fails its commands when the process is killed', async () => {
  await using engine = await openRemoteEngine(PROGRAM, 0);
  const storage = engine.allocate(4);
  children.at(-1).kill('SIGKILL');
  await expect(engine.stream.read({ storage }, 4)).rejects.toThrow(DeviceError);
});

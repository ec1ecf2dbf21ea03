// Lists and opens devices through a process that runs `program`.
import { createEngine, type DeviceInfo, type Engine } from '@tsdnn/core';
import { RemoteBackend } from './backend.js';
import { Connection } from './connection.js';

export function listRemoteDevices(program: URL): Promise<DeviceInfo[]> {
  const connection = new Connection(program);
  return connection.waitFor(connection.call('list')).finally(() => connection.close());
}

export async function openRemoteEngine(program: URL, index: number): Promise<Engine> {
  const connection = new Connection(program);
  try {
    return createEngine(new RemoteBackend(connection, await connection.waitFor(connection.call('open', index))));
  } catch (error) {
    connection.close();
    throw error;
  }
}

// The child's end of the protocol in side.ts, for the sides that run in Node.
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { NodeSideKind, Settings } from '../settings.js';
import { ANSWER_DESCRIPTOR, type Server } from '../side.js';

/** Imported on demand, so that a process holds one library only. */
const SERVERS: Readonly<Record<NodeSideKind, (settings: Settings) => Promise<Server>>> = {
  'tsdnn-primitive': async (settings) => (await import('./tsdnn.js')).primitiveServer(settings),
  'tsdnn-graph': async (settings) => (await import('./tsdnn.js')).graphServer(settings),
  'tsdnn-model': async (settings) => (await import('./tsdnn.js')).tsdnnModelServer(settings),
  'tsdnn-checked': async (settings) => (await import('../gpu/server.js')).checkedServer(settings),
  onnxruntime: async (settings) => (await import('./onnxruntime.js')).onnxRuntimeServer(settings),
};

export async function serve(kind: NodeSideKind, settings: Settings): Promise<void> {
  const server = await SERVERS[kind](settings);
  for await (const line of createInterface(process.stdin)) {
    const argument = line.slice(line.indexOf(' ') + 1);
    const result = line.startsWith('load ') ? server.load(argument) : server.runBatch(Number(argument));
    const answer = await result.then(
      (value) => `ok ${value}`,
      (error: Error) => `error ${error.message.replace(/\s+/g, ' ')}`,
    );
    writeSync(ANSWER_DESCRIPTOR, `${answer}\n`);
  }
}

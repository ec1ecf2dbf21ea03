// A process that imports one library, loads one model and runs it once. It is a program of its own, with no other
// imports, so that nothing of either library is loaded or warm before its clock starts.
import { existsSync, readFileSync } from 'node:fs';
import { deserialize } from 'node:v8';
import type { Settings } from './settings.js';
import type { Tensors } from './sides/model-server.js';

export interface LoadRequest extends Pick<Settings, 'engine' | 'threads' | 'maxIsa'> {
  readonly library: 'tsdnn' | 'onnxruntime';
  readonly path: string;
  /** Holds the inputs, in V8's serialisation. */
  readonly inputFile: string;
}

export interface Load {
  /** From before the import to the first result. */
  readonly milliseconds: number;
  /** The part of that before the model's own loading starts. */
  readonly importMilliseconds: number;
  /** The most that the whole process had resident. */
  readonly peakBytes: number;
}

type Loader = (request: LoadRequest, inputs: Tensors) => Promise<unknown>;

const IMPORTS: Readonly<Record<LoadRequest['library'], () => Promise<Loader>>> = {
  async tsdnn() {
    const { loadOnnx, openEngine } = await import('tsdnn');
    return async ({ path, engine, threads, maxIsa }, inputs) =>
      (await loadOnnx(path, { engine: await openEngine(engine, { threads, maxIsa }) })).run(inputs);
  },
  async onnxruntime() {
    const { InferenceSession, Tensor } = await import('onnxruntime-node');
    return async ({ path, threads }, inputs) => {
      const session = await InferenceSession.create(path, { intraOpNumThreads: threads, logSeverityLevel: 3 });
      const feeds = session.inputMetadata
        .filter((input) => input.isTensor)
        .map(({ name, type }) => [name, new Tensor(type, inputs[name].data as never, inputs[name].shape)]);
      return session.run(Object.fromEntries(feeds));
    };
  },
};

/** On Linux, the count that `resourceUsage` gives starts from the parent's. */
function peakKibibytes(): number {
  const status = existsSync('/proc/self/status') ? readFileSync('/proc/self/status', 'utf8') : '';
  return Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS);
}

const request: LoadRequest = JSON.parse(process.argv[2]);
const inputs: Tensors = deserialize(readFileSync(request.inputFile));
const start = performance.now();
const loadAndRun = await IMPORTS[request.library]();
const importMilliseconds = performance.now() - start;
await loadAndRun(request, inputs);
const load: Load = { milliseconds: performance.now() - start, importMilliseconds, peakBytes: 1024 * peakKibibytes() };
console.log(JSON.stringify(load));

// Lists devices, and opens engines by name.
import {
  checkOptions,
  type DeviceInfo,
  describeValue,
  type Engine,
  InvalidArgumentError,
  TsdnnError,
  UnavailableError,
} from '@tsdnn/core';
import { readCpuSettings } from '@tsdnn/cpu';
import { ADAPTERS, type Adapter, type EngineOptions, RESERVED_NAMES } from './adapters.js';

const AUTO = 'auto';

/** Nine digits are far more than any machine has devices, and are always exact. */
const NAME_GRAMMAR = /^([a-z]+(?::[a-z]+)?)(?::(\d{1,9}))?$/;

interface Candidate {
  readonly adapter: Adapter;
  readonly index: number;
  readonly device: DeviceInfo;
}

/** Every device that can be opened. An adapter whose addon or driver is missing adds none. */
export async function listDevices(): Promise<DeviceInfo[]> {
  return (await findCandidates(ADAPTERS)).map(({ device }) => device);
}

/**
 * Opens `auto` or an adapter, each with an optional `:INDEX`. `auto` takes a real GPU, else `cpu`, else `wasm`, and
 * never a driver that imitates a GPU. Any other name gives that engine or an error.
 */
export async function openEngine(name: string = AUTO, options: EngineOptions = {}): Promise<Engine> {
  checkOptions('options', options, ['threads', 'maxIsa']);
  const checked = { threads: options.threads, maxIsa: options.maxIsa };
  // A wrong option must fail on every machine, and not only on those where `auto` takes the CPU.
  readCpuSettings(checked);

  const [, family, digits] = (typeof name === 'string' && NAME_GRAMMAR.exec(name)) || [];
  const index = digits === undefined ? undefined : Number(digits);
  if (family === AUTO) return openAutomatically(index, checked);
  const adapter = ADAPTERS.find((entry) => entry.name === family);
  if (adapter) return adapter.open(index ?? 0, checked);

  const expected = `expected one of ${[AUTO, ...ADAPTERS.map((entry) => entry.name)].join(', ')}`;
  if (RESERVED_NAMES.includes(family)) {
    throw new UnavailableError(`this version of tsdnn has no ${family} engine; ${expected}`);
  }
  throw new InvalidArgumentError('engine', `${expected}, each with an optional :INDEX, got ${describeValue(name)}`);
}

async function findCandidates(adapters: readonly Adapter[]): Promise<Candidate[]> {
  const lists = adapters.map(async (adapter) =>
    (await adapter.listDevices()).map((device, index): Candidate => ({ adapter, index, device })),
  );
  return (await Promise.all(lists)).flat();
}

/** An index counts the GPUs. On a machine with none, 0 is the best engine for its processor. */
async function openAutomatically(index: number | undefined, options: EngineOptions): Promise<Engine> {
  const gpus = (await findCandidates(ADAPTERS)).filter(({ device }) => device.kind === 'gpu');
  const hosts = ADAPTERS.filter(({ isHost }) => isHost);
  if (index !== undefined) {
    const choices = gpus.length > 0 ? gpus : (await findCandidates(hosts)).slice(0, 1);
    if (index < choices.length) return choices[index].adapter.open(choices[index].index, options);
    const found = choices.map(({ device }, at) => `${AUTO}:${at} (${device.engine})`).join(', ') || 'none';
    throw new UnavailableError(`there is no device ${AUTO}:${index}; found ${found}`);
  }

  // A GPU that is listed may still refuse, as when another process has it for itself.
  const failures: string[] = gpus.length > 0 ? [] : ['there is no GPU'];
  for (const choice of [...gpus, ...hosts.map((adapter) => ({ adapter, index: 0 }))]) {
    try {
      return await choice.adapter.open(choice.index, options);
    } catch (error) {
      if (!(error instanceof TsdnnError)) throw error;
      failures.push(`${choice.adapter.name}:${choice.index}: ${error.message}`);
    }
  }
  throw new UnavailableError(`no engine opened: ${failures.join('; ')}`);
}

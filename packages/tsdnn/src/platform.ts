// Lists devices, and opens engines by name, from the table of Node or of browsers.
import {
  checkFlag,
  checkOptions,
  type DeviceInfo,
  describeValue,
  type Engine,
  InvalidArgumentError,
  TsdnnError,
  UnavailableError,
} from '@tsdnn/core';
import { enableTuning } from '@tsdnn/primitives';
import type { Adapter, EngineOptions } from './portable-adapters.js';

export interface Platform {
  readonly adapters: readonly Adapter[];
  /** Engines that are unavailable here, rather than misspelt. */
  readonly nodeOnlyNames: readonly string[];
  /** Throws if an option has a wrong value. */
  checkValues(options: EngineOptions): void;
}

const AUTO = 'auto';

/** Nine digits are far more than any machine has devices, and are always exact. */
const NAME_GRAMMAR = /^([a-z]+(?::[a-z]+)?)(?::(\d{1,9}))?$/;

interface Candidate {
  readonly adapter: Adapter;
  readonly index: number;
  readonly device: DeviceInfo;
}

export async function listDevicesOf({ adapters }: Platform): Promise<DeviceInfo[]> {
  return (await findCandidates(adapters)).map(({ device }) => device);
}

export async function openEngineOf(
  platform: Platform,
  name: string = AUTO,
  options: EngineOptions = {},
): Promise<Engine> {
  checkOptions('options', options, ['threads', 'maxIsa', 'tune']);
  const { threads, maxIsa } = options;
  const tune = checkFlag('tune', options.tune);
  const engine = await openByName(platform, name, { threads, maxIsa });
  if (tune) enableTuning(engine);
  return engine;
}

function openByName(
  { adapters, nodeOnlyNames, checkValues }: Platform,
  name: string,
  checked: EngineOptions,
): Promise<Engine> {
  // A wrong option must fail on every machine, and not only on those where `auto` takes the CPU.
  checkValues(checked);

  const [, family, digits] = (typeof name === 'string' && NAME_GRAMMAR.exec(name)) || [];
  const index = digits === undefined ? undefined : Number(digits);
  if (family === AUTO) return openAutomatically(adapters, index, checked);
  const adapter = adapters.find((entry) => entry.name === family);
  if (adapter) return adapter.open(index ?? 0, checked);

  const expected = `expected one of ${[AUTO, ...adapters.map((entry) => entry.name)].join(', ')}`;
  if (nodeOnlyNames.includes(family)) throw new UnavailableError(`the ${family} engine needs Node; ${expected}`);
  throw new InvalidArgumentError('engine', `${expected}, each with an optional :INDEX, got ${describeValue(name)}`);
}

async function findCandidates(adapters: readonly Adapter[]): Promise<Candidate[]> {
  const lists = adapters.map(async (adapter) =>
    (await adapter.listDevices()).map((device, index): Candidate => ({ adapter, index, device })),
  );
  return (await Promise.all(lists)).flat();
}

/** An index counts the GPUs. On a machine with none, 0 is the best engine for its processor. */
async function openAutomatically(
  adapters: readonly Adapter[],
  index: number | undefined,
  options: EngineOptions,
): Promise<Engine> {
  const direct = await findCandidates(adapters.filter(({ isLayer }) => !isLayer));
  const gpus = direct.filter(({ device }) => device.kind === 'gpu');
  const hosts = adapters.filter(({ isHost }) => isHost);
  if (index !== undefined) {
    // A GPU that several adapters reach counts once.
    const distinct = gpus.filter(
      ({ adapter, device }) => gpus.find((other) => other.device.id === device.id)?.adapter === adapter,
    );
    const choices = gpus.length > 0 ? distinct : (await findCandidates(hosts)).slice(0, 1);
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

// Lists and opens Level Zero devices.
import { checkNativeHandle, checkOptions, type DeviceInfo, type Engine, InvalidArgumentError } from '@tsdnn/core';
import {
  checkIndex,
  countBuildThreads,
  createNativeEngine,
  type Driver,
  deviceAt,
  findDevices,
  listIfAvailable,
  nameDevices,
} from '@tsdnn/native';
import { type DeviceFacts, loadAddon } from './addon.js';
import { describeCapabilities, describeInfo } from './devices.js';

export interface ZeEngineOptions {
  /** In the list of `listZeDevices`. Default: 0. */
  readonly index?: number;
  /**
   * In place of `index`: native code's `device` and `context`, or another engine's `native`. The device tells its
   * `driver`. Native code's context must outlive the engine and its mappings.
   */
  readonly native?: Readonly<Record<string, bigint>>;
}

interface ZeDevice {
  readonly index: number;
  readonly facts: DeviceFacts;
  readonly info: DeviceInfo;
}

const LEVEL_ZERO: Driver = {
  engineName: 'ze',
  name: 'Level Zero',
  advice:
    "Install Intel's GPU driver and the loader (on Debian and Ubuntu, libze1 and libze-intel-gpu1 or intel-opencl-icd). " +
    'Without an Intel GPU, `tools/with-runtimes COMMAND` in the tsdnn repository provides a test driver.',
};

/** The list is empty if the machine lacks the addon, the loader or a driver. */
export function listZeDevices(): DeviceInfo[] {
  return listIfAvailable(findZeDevices).map(({ info }) => info);
}

export async function openZeEngine(options: ZeEngineOptions = {}): Promise<Engine> {
  checkOptions('options', options, ['index', 'native']);
  const wanted = checkIndex(options);
  const foreign = options.native === undefined ? undefined : checkNative(options.native);
  const devices = findZeDevices();
  const { index, facts, info } = foreign
    ? deviceWithHandle(devices, foreign.device)
    : deviceAt(LEVEL_ZERO, devices, wanted);
  const native = loadAddon().open(index, countBuildThreads(), foreign?.context);
  return createNativeEngine('ze', info, describeCapabilities(facts), native);
}

function checkNative(native: Engine['native']): { device: bigint; context: bigint } {
  checkOptions('native', native, ['driver', 'device', 'context']);
  return {
    device: checkNativeHandle('native.device', native.device),
    context: checkNativeHandle('native.context', native.context),
  };
}

function deviceWithHandle(devices: readonly ZeDevice[], handle: bigint): ZeDevice {
  const device = devices.find(({ facts }) => facts.handle === handle);
  if (device) return device;
  throw new InvalidArgumentError('native.device', `expected the handle of one of ${nameDevices(devices)}`);
}

function findZeDevices(): ZeDevice[] {
  const list = findDevices(LEVEL_ZERO, loadAddon().listDevices);
  return list.map((facts, index) => ({ index, facts, info: describeInfo(facts, index) }));
}

// Lists and opens Level Zero devices.
import { availableParallelism } from 'node:os';
import {
  checkInteger,
  checkNativeHandle,
  checkOptions,
  type DeviceInfo,
  type Engine,
  InvalidArgumentError,
  UnavailableError,
} from '@tsdnn/core';
import { createNativeEngine, listIfAvailable } from '@tsdnn/native';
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

/** Each build can take a hundred megabytes. */
const MAX_PARALLEL_BUILDS = 8;

const HOW_TO_GET_A_DRIVER =
  "Install Intel's GPU driver and the loader (on Debian and Ubuntu, libze1 and libze-intel-gpu1 or intel-opencl-icd). " +
  'Without an Intel GPU, `tools/with-runtimes COMMAND` in the tsdnn repository provides a test driver.';

/** The list is empty if the machine lacks the addon, the loader or a driver. */
export function listZeDevices(): DeviceInfo[] {
  return listIfAvailable(findDevices).map(describeInfo);
}

export async function openZeEngine(options: ZeEngineOptions = {}): Promise<Engine> {
  checkOptions('options', options, ['index', 'native']);
  const foreign = options.native === undefined ? undefined : checkNative(options.native, options.index);
  const wanted = checkInteger('index', options.index ?? 0);
  const devices = findDevices();
  if (devices.length === 0) throw new UnavailableError(`Level Zero found no device. ${HOW_TO_GET_A_DRIVER}`);
  const index = foreign ? devices.findIndex(({ handle }) => handle === foreign.device) : wanted;
  const facts = devices[index];
  if (!facts) {
    const names = devices.map(({ name }, at) => `ze:${at} (${name})`).join(', ');
    if (foreign) throw new InvalidArgumentError('native.device', `expected the handle of one of ${names}`);
    throw new UnavailableError(`there is no device ze:${index}; expected one of ${names}`);
  }
  const native = loadAddon().open(index, Math.min(availableParallelism(), MAX_PARALLEL_BUILDS), foreign?.context);
  return createNativeEngine('ze', describeInfo(facts, index), describeCapabilities(facts), native);
}

function checkNative(native: Engine['native'], index: number | undefined): { device: bigint; context: bigint } {
  checkOptions('native', native, ['driver', 'device', 'context']);
  if (index !== undefined) throw new InvalidArgumentError('index', 'expected none, since `native` names the device');
  return {
    device: checkNativeHandle('native.device', native.device),
    context: checkNativeHandle('native.context', native.context),
  };
}

function findDevices(): DeviceFacts[] {
  const addon = loadAddon();
  try {
    return addon.listDevices();
  } catch (cause) {
    if (!(cause instanceof UnavailableError)) throw cause;
    throw new UnavailableError(`the Level Zero loader did not open (${cause.message}). ${HOW_TO_GET_A_DRIVER}`, {
      cause,
    });
  }
}

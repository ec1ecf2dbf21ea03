// The device's end: a local backend, whose handles go by the engine's numbers.
import type { BackendPlan, Command, DeviceInfo, KernelCode } from '@tsdnn/core';
import type { WebGpuBackend } from '../backend.js';
import { listWebGpuDevices, openBackend } from '../engine.js';
import type { GpuHandles } from '../handles.js';
import type { Ended, Numbered, Opened, Service } from './protocol.js';
import { translateCommand, translatePlan } from './translate.js';

export class DeviceService implements Service {
  #backend!: WebGpuBackend;
  readonly #handles = new Map<number, GpuHandles[keyof GpuHandles]>();
  readonly #find = <Kind extends keyof GpuHandles>(handle: number): GpuHandles[Kind] =>
    this.#handles.get(handle) as GpuHandles[Kind];

  list(): Promise<DeviceInfo[]> {
    return listWebGpuDevices();
  }

  async open(index: number): Promise<Opened> {
    this.#backend = await openBackend({ index });
    const { device, capabilities, timer } = this.#backend;
    return { device, capabilities, hasTimer: timer !== undefined };
  }

  allocate(storage: number, byteLength: number): void {
    this.#handles.set(storage, this.#backend.allocate(byteLength));
  }

  async load(kernels: readonly number[], code: KernelCode): Promise<void> {
    for (const [at, kernel] of (await this.#backend.load(code)).entries()) this.#handles.set(kernels[at], kernel);
  }

  record(number: number, plan: BackendPlan<Numbered>): void {
    this.#handles.set(number, this.#backend.record(translatePlan<Numbered, GpuHandles>(plan, this.#find)));
  }

  createQueue(queue: number, isTimed: boolean): void {
    this.#handles.set(queue, (isTimed && this.#backend.timer?.createQueue()) || this.#backend.createQueue());
  }

  async submit(number: number, command: Command<Numbered>, readBytes: number): Promise<Ended> {
    const [queue, bytes] = [this.#find<'queue'>(number), new Uint8Array(readBytes)];
    await this.#backend.submit(queue, translateCommand<Numbered, GpuHandles>(command, this.#find, bytes)).wait();
    return { bytes, times: queue.isTimed ? this.#backend.timer?.lastTimes(queue) : undefined };
  }

  free(handle: number): void {
    this.#backend.free(this.#find(handle));
    this.#handles.delete(handle);
  }
}

// The interpreter as an adapter. Every command runs on the calling thread, and has ended when `submit` returns.
import {
  type Backend,
  type BackendBinding,
  type BackendPlan,
  type Capabilities,
  type Command,
  type DeviceInfo,
  InvalidArgumentError,
  type KernelCode,
  resolveQuantity,
} from '@tsdnn/core';
import type { KernelFunction } from '../ir/kernel-function.js';
import { POISON } from './checked-buffer.js';
import { launch } from './launch.js';
import { verifyKernel } from './verify.js';

const MEMORY_BYTES = 2 ** 32;

interface InterpreterHandles {
  readonly storage: ArrayBuffer;
  readonly kernel: KernelFunction;
  readonly plan: BackendPlan<InterpreterHandles>;
  readonly queue: undefined;
}

type Binding = BackendBinding<InterpreterHandles>;

export class InterpreterBackend implements Backend<InterpreterHandles> {
  readonly name = 'interpreter';
  readonly device: DeviceInfo;

  constructor(readonly capabilities: Capabilities) {
    this.device = {
      engine: 'interpreter:0',
      id: 'interpreter',
      kind: 'other',
      name: `Checking interpreter, ${capabilities.schedule} schedule`,
      vendor: 'tsdnn',
      driver: 'none',
      memoryBytes: MEMORY_BYTES,
    };
  }

  allocate(byteLength: number): ArrayBuffer {
    return new Uint8Array(byteLength).fill(POISON).buffer;
  }

  async load(code: KernelCode): Promise<KernelFunction[]> {
    const { functions } = code as Extract<KernelCode, { format: 'ir' }>;
    return functions.map((given, index) => {
      const kernel = given as KernelFunction | undefined;
      if (!Array.isArray(kernel?.body)) {
        throw new InvalidArgumentError(`code.functions[${index}]`, 'expected what KernelBuilder.finish returns');
      }
      verifyKernel(kernel, this.capabilities);
      return kernel;
    });
  }

  record(plan: InterpreterHandles['plan']): InterpreterHandles['plan'] {
    return plan;
  }

  createQueue(): undefined {
    return undefined;
  }

  submit(_queue: undefined, command: Command<InterpreterHandles>): undefined {
    switch (command.kind) {
      case 'write':
        bytesOf(command.destination).set(command.bytes);
        break;
      case 'read':
        command.bytes.set(bytesOf(command.source, command.bytes.length));
        break;
      case 'copy':
        bytesOf(command.destination).set(bytesOf(command.source, command.byteLength));
        break;
      case 'fill':
        bytesOf(command.destination, command.byteLength).fill(command.byte);
        break;
      case 'run':
        this.run(command.plan, command.buffers, command.sizes);
    }
  }

  private run(plan: InterpreterHandles['plan'], slots: readonly Binding[], sizes: readonly number[]): void {
    for (const { kernel, buffers, scalars, groups } of plan.launches) {
      launch(kernel, this.capabilities.schedule, {
        buffers: buffers.map((buffer) => {
          const { storage, offset } = 'slot' in buffer ? slots[buffer.slot] : { storage: buffer.storage, offset: 0 };
          return { storage, offset: offset + resolveQuantity(buffer.offset, sizes) };
        }),
        scalars: scalars.map((scalar) => resolveQuantity(scalar, sizes)),
        groups: groups.map((count) => resolveQuantity(count, sizes)),
      });
    }
  }
}

function bytesOf({ storage, offset }: Binding, byteLength?: number): Uint8Array {
  return new Uint8Array(storage, offset, byteLength);
}

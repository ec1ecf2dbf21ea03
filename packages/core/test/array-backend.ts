// A backend over byte arrays, which logs its calls. With `isManual`, a command ends only when the test says so.
import { type Backend, type Command, type Completion, createEngine } from '../src/index.js';

interface Named {
  readonly name: string;
}

interface ArrayHandles {
  storage: Named & { readonly bytes: Uint8Array };
  kernel: Named;
  plan: Named;
  queue: Named;
}

export class ArrayBackend implements Backend<ArrayHandles> {
  readonly name = 'array';
  readonly device = {
    engine: 'array:0',
    id: 'array',
    kind: 'cpu',
    name: '',
    vendor: '',
    driver: '',
    memoryBytes: 1000,
  } as const;
  readonly capabilities = {
    codeFormat: 'ir',
    schedule: 'work-group',
    features: [],
    computeUnits: 1,
    localMemoryBytes: 0,
    alignment: 64,
    maxAllocationBytes: 600,
    maxKernelBuffers: 4,
    maxGroups: [2 ** 31, 2 ** 31, 1],
    slowCompilation: false,
    maxGroupSize: 1,
    subgroupSize: 1,
  } as const;

  readonly log: string[] = [];
  isManual = false;
  /** The next command throws it. */
  refusal: Error | undefined;
  private readonly inFlight: ((error?: Error) => void)[] = [];
  private queues = 0;

  allocate(byteLength: number) {
    return { name: `storage of ${byteLength}`, bytes: new Uint8Array(byteLength).fill(0xff) };
  }

  async load({ kernels }: { kernels: readonly Named[] }) {
    return kernels.map(({ name }) => ({ name }));
  }

  record() {
    return { name: 'plan' };
  }

  createQueue() {
    return { name: `queue ${this.queues++}` };
  }

  submit(_queue: Named, command: Command<ArrayHandles>): Completion | undefined {
    const { refusal } = this;
    this.refusal = undefined;
    if (refusal) throw refusal;
    this.log.push(command.kind);
    if (command.kind === 'write') command.destination.storage.bytes.set(command.bytes, command.destination.offset);
    if (command.kind === 'read') {
      command.bytes.set(command.source.storage.bytes.subarray(command.source.offset).subarray(0, command.bytes.length));
    }
    if (command.kind === 'fill') {
      command.destination.storage.bytes.subarray(command.destination.offset).fill(command.byte, 0, command.byteLength);
    }
    return this.isManual ? this.start() : undefined;
  }

  follow(queue: Named, leader: Named) {
    this.log.push(`${queue.name} follows ${leader.name}`);
  }

  free({ name }: Named) {
    this.log.push(`free ${name}`);
  }

  close() {
    this.log.push('close');
  }

  /** Ends the commands in flight. */
  end(error?: Error) {
    for (const settle of this.inFlight.splice(0)) settle(error);
  }

  private start(): Completion {
    let hasEnded = false;
    let failure: Error | undefined;
    const outcome = new Promise<Error | undefined>((resolve) =>
      this.inFlight.push((error) => {
        hasEnded = true;
        failure = error;
        resolve(error);
      }),
    );
    return {
      hasEnded: () => hasEnded,
      error: () => failure,
      wait: async () => {
        this.log.push('wait');
        const error = await outcome;
        if (error) throw error;
      },
    };
  }
}

export function openArrayEngine() {
  const backend = new ArrayBackend();
  return { backend, engine: createEngine(backend) };
}

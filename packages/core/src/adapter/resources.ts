// The objects that users hold, and the checks that lead from them back to a backend's handles.
import { checkInteger, checkObject, describeValue } from '../checks.js';
import type { Engine } from '../contracts/engine.js';
import type { Kernel, KernelSignature } from '../contracts/kernel.js';
import type { Binding, MemoryStorage } from '../contracts/storage.js';
import { InvalidArgumentError } from '../errors.js';
import { checkOwner } from '../ownership.js';
import { BaseResource, type Resource } from '../resource.js';
import type { BackendBinding } from './backend.js';
import type { Owner, Share } from './counted.js';

/** A resource that is disposed with its engine. */
export abstract class EngineResource<Held extends Share> extends BaseResource {
  readonly #owner: Owner;

  constructor(
    readonly engine: Engine,
    owner: Owner,
    readonly held: Held,
  ) {
    super();
    this.#owner = owner;
    owner.adopt(this, held);
  }

  override get disposed(): boolean {
    return super.disposed || this.engine.disposed;
  }

  protected release(): void {
    this.#owner.drop(this.held);
  }
}

/** A share of one of the backend's handles. */
export interface HandleShare extends Share {
  readonly value: unknown;
}

export class EngineStorage extends EngineResource<HandleShare> implements MemoryStorage {
  readonly #byteLength: number;

  constructor(engine: Engine, owner: Owner, held: HandleShare, byteLength: number) {
    super(engine, owner, held);
    this.#byteLength = byteLength;
  }

  get byteLength(): number {
    return this.#byteLength;
  }
}

export class EngineKernel extends EngineResource<HandleShare> implements Kernel {
  constructor(
    engine: Engine,
    owner: Owner,
    held: HandleShare,
    readonly signature: KernelSignature,
  ) {
    super(engine, owner, held);
  }
}

/** Checks that `resource` is a live `type` of `engine`. `expected` names the type for people. */
export function checkResource<Type>(
  argument: string,
  resource: Resource & { readonly engine: Engine },
  engine: Engine,
  type: abstract new (...parameters: never[]) => Type,
  expected: string,
): Type {
  if (!(resource instanceof type)) {
    throw new InvalidArgumentError(argument, `expected ${expected}, got ${describeValue(resource)}`);
  }
  checkOwner(argument, resource, engine);
  return resource;
}

export interface CheckedBinding extends BackendBinding {
  readonly share: Share;
}

/** Checks that `byteLength` bytes from `binding` lie inside a live storage of `engine`. */
export function checkBinding(argument: string, binding: Binding, engine: Engine, byteLength = 0): CheckedBinding {
  const { storage, offset = 0 } = checkObject(argument, binding, 'a binding { storage, offset }');
  const { held, byteLength: size } = checkResource(`${argument}.storage`, storage, engine, EngineStorage, 'a storage');
  const room = size - checkInteger(`${argument}.offset`, offset, 0, size);
  if (byteLength > room) {
    throw new InvalidArgumentError(
      argument,
      `expected room for ${byteLength} bytes at offset ${offset}, but the storage has ${size} bytes`,
    );
  }
  return { storage: held.value, offset, share: held };
}

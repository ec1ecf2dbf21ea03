// The objects that users hold, and the checks that lead from them back to a backend's handles.
import { describeValue } from '../checks.js';
import type { Engine } from '../contracts/engine.js';
import { InvalidArgumentError } from '../errors.js';
import { checkOwner } from '../ownership.js';
import { BaseResource, type Resource } from '../resource.js';
import type { Claim, Owner, Share } from './counted.js';

/** A resource that is disposed with its engine. */
export abstract class EngineResource<Held extends Share> extends BaseResource {
  readonly #claim: Claim;

  constructor(
    readonly engine: Engine,
    protected readonly owner: Owner,
    held: Held,
  ) {
    super();
    this.#claim = owner.adopt(this, held);
  }

  get held(): Held {
    return this.#claim.share as Held;
  }

  override get disposed(): boolean {
    return this.wasDisposed || this.engine.disposed;
  }

  protected replaceHeld(held: Held): void {
    this.owner.move(this.#claim, held);
  }

  protected release(): void {
    this.owner.drop(this.#claim);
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

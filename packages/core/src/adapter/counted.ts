// Reference counts for a backend's handles. Users hold wrappers; the counts never lead back to a wrapper,
// so a forgotten one is collected and its finaliser gives up its share.
import { createPacedFinaliser } from './finaliser.js';

export interface Share {
  retain(): void;
  release(): void;
}

/** Something that is freed when its last share is released. It starts with one share. */
export class Counted<Value = unknown> implements Share {
  #shares = 1;

  /** It keeps a share of each of `parts` until it is freed. */
  constructor(
    readonly value: Value,
    private readonly free: (value: Value) => void,
    private readonly parts: readonly Share[] = [],
  ) {
    for (const part of parts) part.retain();
  }

  retain(): void {
    this.#shares++;
  }

  release(): void {
    if (--this.#shares !== 0) return;
    this.free(this.value);
    for (const part of this.parts) part.release();
  }
}

/** One wrapper's claim on a share, which other wrappers may have claims on too. */
export interface Claim {
  share: Share;
}

/** The shares that users hold of one engine's resources. */
export class Owner {
  static readonly #finaliser = createPacedFinaliser<[Owner, Claim]>(([owner, claim]) => owner.drop(claim));
  readonly #claims = new Set<Claim>();
  /** Changes whenever a claim is dropped or moved. While it stands, what was checked to be alive still is. */
  revision = 0;

  /** Takes over `share` until `drop`, `dropAll`, or the collection of `wrapper`. */
  adopt(wrapper: object, share: Share): Claim {
    const claim = { share };
    this.#claims.add(claim);
    Owner.#finaliser.register(wrapper, [this, claim]);
    return claim;
  }

  drop(claim: Claim): void {
    if (!this.#claims.delete(claim)) return;
    this.revision++;
    claim.share.release();
  }

  /** Takes over `share` in place of the claim's. */
  move(claim: Claim, share: Share): void {
    const old = claim.share;
    claim.share = share;
    this.revision++;
    old.release();
  }

  dropAll(): void {
    for (const claim of this.#claims) this.drop(claim);
  }
}

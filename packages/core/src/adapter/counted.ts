// Reference counts for a backend's handles. Users hold wrappers; the counts never lead back to a wrapper,
// so a forgotten one is collected and its finaliser gives up its share.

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

/** The shares that users hold of one engine's resources. */
export class Owner {
  static readonly #finaliser = new FinalizationRegistry<[Owner, Share]>(([owner, share]) => owner.drop(share));
  readonly #shares = new Set<Share>();

  /** Takes over `share` until `drop`, `dropAll`, or the collection of `wrapper`. */
  adopt(wrapper: object, share: Share): void {
    this.#shares.add(share);
    Owner.#finaliser.register(wrapper, [this, share]);
  }

  drop(share: Share): void {
    if (this.#shares.delete(share)) share.release();
  }

  dropAll(): void {
    for (const share of this.#shares) this.drop(share);
  }
}

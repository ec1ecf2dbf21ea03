// A graph's constants on the engine, each in the forms that its plans read. Its methods are not called concurrently.
import type { Engine, MemoryStorage } from '@tsdnn/core';
import { forEachPaced, type Program, type ValueCache } from '@tsdnn/primitives/lowering';
import { MAX_KNOWN_ELEMENTS } from '../nodes/known-values.js';
import type { Constant } from '../nodes/node.js';
import { keyOfPacking, Packer, type Packing, packedByteLength, type Reorder } from './packer.js';
import { type Upload, uploadConstants } from './upload.js';

interface Form {
  readonly constant: Constant;
  readonly packing: Packing | undefined;
  readonly storage: MemoryStorage;
  isFilled: boolean;
  /** How many plans read it. */
  readers: number;
}

function keyOf(packing: Packing | undefined): string {
  return packing ? keyOfPacking(packing) : 'plain';
}

/** Every form holds the elements themselves, but Winograd's and those that were rounded. */
function isReversible({ isFilled, packing }: Form): boolean {
  return isFilled && !packing?.winograd && packing?.packed.dtype === packing?.plain.dtype;
}

export class ConstantStore {
  private readonly forms = new Map<Constant, Map<string, Form>>();

  /** Since the last call of `hold`. */
  private readonly requested = new Set<Form>();

  /** Nobody else reads the `owned` constants, so their host copies go once the engine has them. */
  constructor(
    private readonly engine: Engine,
    private readonly cache?: ValueCache,
    private readonly owned: ReadonlySet<Constant> = new Set(),
  ) {}

  /** The storage that holds the constant, plain or packed, after the next `fillDuring`. */
  request(constant: Constant, packing?: Packing): MemoryStorage {
    const forms = this.forms.get(constant) ?? new Map<string, Form>();
    this.forms.set(constant, forms);
    const key = keyOf(packing);
    let form = forms.get(key);
    if (!form) {
      const storage = this.engine.allocate(packing ? packedByteLength(packing) : constant.byteLength);
      form = { constant, packing, storage, isFilled: false, readers: 0 };
      forms.set(key, form);
    }
    this.requested.add(form);
    return form.storage;
  }

  /** What was requested in each of `storages`. */
  formsIn(storages: readonly MemoryStorage[]): Pick<Form, 'constant' | 'packing'>[] {
    const forms = new Map(Array.from(this.requested, (form) => [form.storage, form]));
    return storages.map((storage) => forms.get(storage) as Form);
  }

  /** The engine uploads and packs what was requested, while this thread makes the program that reads it. */
  async fillDuring(compile: () => Promise<Program>): Promise<Program> {
    const pending = [...this.forms.values()].flatMap((forms) => [...forms.values()].filter((form) => !form.isFilled));
    const packer = new Packer(this.engine, this.cache?.root);
    const preparing = this.prepare(pending, packer);
    const filling = preparing.then((uploads) => this.fill(pending, uploads)).finally(() => packer.dispose());
    // Where this thread makes all kernels, those that pack come first, or the engine would have nothing to do meanwhile.
    const compiling = this.engine.capabilities.slowCompilation ? compile() : preparing.then(compile);
    const [filled, compiled] = await Promise.allSettled([filling, compiling]);
    if (compiled.status === 'rejected') throw compiled.reason;
    if (filled.status === 'fulfilled') return compiled.value;
    compiled.value.dispose();
    throw filled.reason;
  }

  private async prepare(forms: readonly Form[], packer: Packer): Promise<Upload[]> {
    for (const { constant } of forms) if (!constant.source) constant.bytes ??= await this.recover(constant, packer);
    const preparing: (Promise<Reorder> | undefined)[] = [];
    await forEachPaced(forms, ({ packing }) => preparing.push(packing && packer.prepare(packing, 'pack')));
    const reorders = await Promise.all(preparing);
    return forms.map(({ constant, storage }, at) => ({ constant, storage, reorder: reorders[at] }));
  }

  private async fill(forms: readonly Form[], uploads: readonly Upload[]): Promise<void> {
    await uploadConstants(this.engine, uploads);
    for (const form of forms) form.isFilled = true;
    // A model's file can then be collected while its kernels are still being made.
    await forEachPaced(forms, ({ constant }) => this.owned.has(constant) && this.dropHostCopy(constant));
  }

  /** Small constants stay, since passes read them, and so do those that no form can give back. */
  private dropHostCopy(constant: Constant): void {
    const { bytes, count } = constant;
    if (count <= MAX_KNOWN_ELEMENTS) return;
    if (this.reversibleForm(constant)) [constant.bytes, constant.source] = [undefined, undefined];
    // A view would keep a whole file's buffer alive.
    else if (bytes && bytes.byteLength < bytes.buffer.byteLength) constant.bytes = bytes.slice();
  }

  /** Drops what belongs to one plan, which keeps it alive by itself, and what a failed plan left unfilled. */
  tidy(): void {
    for (const [constant, forms] of this.forms) {
      for (const form of forms.values()) if (!constant.shared || !form.isFilled) this.drop(form);
    }
  }

  /** Keeps the forms that were requested for a new plan, until the function that it gives is called. */
  hold(): () => void {
    const held = [...this.requested];
    this.requested.clear();
    for (const form of held) form.readers++;
    return () => {
      for (const form of held) form.readers--;
      for (const { constant } of held) this.dropUnread(constant);
    };
  }

  dispose(): void {
    for (const forms of this.forms.values()) for (const { storage } of forms.values()) storage.dispose();
    this.forms.clear();
  }

  private drop(form: Form): void {
    const forms = this.forms.get(form.constant);
    form.storage.dispose();
    this.requested.delete(form);
    forms?.delete(keyOf(form.packing));
    if (forms?.size === 0) this.forms.delete(form.constant);
  }

  /** One form stays if it is all that is left of the elements. */
  private dropUnread(constant: Constant): void {
    const forms = [...(this.forms.get(constant)?.values() ?? [])];
    const isSafe =
      (constant.bytes ?? constant.source) !== undefined || forms.some((form) => form.readers > 0 && isReversible(form));
    const spared = isSafe ? undefined : this.reversibleForm(constant);
    for (const form of forms) if (form.readers === 0 && form !== spared) this.drop(form);
  }

  private reversibleForm(constant: Constant): Form | undefined {
    return [...(this.forms.get(constant)?.values() ?? [])].find(isReversible);
  }

  /** A later plan may need another form than the first did. */
  private async recover(constant: Constant, packer: Packer): Promise<Uint8Array> {
    const form = this.reversibleForm(constant) as Form;
    const { stream } = this.engine;
    if (!form.packing) return new Uint8Array(await stream.read(form, constant.byteLength));
    const unpack = await packer.prepare(form.packing, 'unpack');
    using storage = this.engine.allocate(constant.byteLength);
    return new Uint8Array(await stream.read({ storage }, constant.byteLength, [unpack({ storage }, form)]));
  }
}

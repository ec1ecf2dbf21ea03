// Where the nodes of a program lie in memory, and the forms in which its kernels read the constants.
import type { MemoryStorage } from '@tsdnn/core';
import { type Layout, type ProgramBuffer, type ProgramBuilder, type View, viewOf } from '@tsdnn/primitives/lowering';
import { coversBuffer } from '../nodes/coordinates.js';
import type { Constant, Node } from '../nodes/node.js';
import type { ConstantStore } from './constant-store.js';
import type { StoredNodes } from './expressions.js';
import type { Packing } from './packer.js';

/** A constant has no buffer until a kernel says in which form it reads it. */
type ConstantPlace = Layout & { readonly constant: Constant };

export type Place = View | ConstantPlace;

export class Places implements StoredNodes {
  private readonly places = new Map<Node, Place>();
  private readonly buffers = new Map<MemoryStorage, ProgramBuffer>();

  constructor(
    private readonly program: ProgramBuilder,
    private readonly constants: ConstantStore,
    readonly inputs: readonly ProgramBuffer[],
    private readonly packedInput: (slot: number, packing: Packing) => ProgramBuffer,
  ) {}

  has(node: Node): boolean {
    return this.places.has(node);
  }

  /** The node has a place. */
  of(node: Node): Place {
    return this.places.get(node) as Place;
  }

  set(node: Node, place: Place): void {
    this.places.set(node, place);
  }

  viewOf(node: Node): View {
    const place = this.of(node);
    return 'constant' in place ? viewOf(this.formOf(place.constant), place) : place;
  }

  /** Whether the node is all of a constant, in any order of its axes. */
  isPackable(node: Node): boolean {
    const place = this.of(node);
    return 'constant' in place && coversBuffer(place, place.constant.count);
  }

  /** A packable node in another form. */
  packed(node: Node, form: Omit<Packing, 'plain'>): View {
    const { constant, ...plain } = this.of(node) as ConstantPlace;
    return viewOf(this.formOf(constant, { plain, ...form }), form.packed);
  }

  private formOf(constant: Constant, packing?: Packing): ProgramBuffer {
    if (constant.slot !== undefined)
      return packing ? this.packedInput(constant.slot, packing) : this.inputs[constant.slot];
    const storage = this.constants.request(constant, packing);
    const buffer = this.buffers.get(storage) ?? this.program.constant(storage);
    this.buffers.set(storage, buffer);
    return buffer;
  }
}

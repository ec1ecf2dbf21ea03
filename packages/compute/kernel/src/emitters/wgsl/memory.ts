// A kernel's buffers: their declarations, and the addresses of their loads and stores.
import type { WgslBindings } from '@tsdnn/core';
import { bufferName, type KernelBuffer, type KernelFunction } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES, loadedType } from '../../ir/operations.js';
import type { Guard, Place } from '../c-like/dialect.js';
import { type BufferLayout, chooseLayouts, GATHERED } from './layouts.js';
import { ARGUMENTS, type Prelude } from './prelude.js';
import { typeName } from './types.js';

export class KernelMemory {
  private readonly layouts: Map<KernelBuffer, BufferLayout>;

  constructor(
    private readonly kernel: KernelFunction,
    private readonly bindings: WgslBindings,
    private readonly prelude: Prelude,
    features: readonly string[],
  ) {
    this.layouts = chooseLayouts(kernel, bindings.gathered, features.includes('lane-stores'));
    if ([...this.layouts.keys()].some(({ element }) => element === 'f16')) prelude.enable('f16');
  }

  printDeclarations(): string[] {
    const { own, gathered } = this.bindings;
    const arrays = own.map((position) => {
      const buffer = this.kernel.buffers[position];
      const access = buffer.writable ? 'read_write' : 'read';
      return `var<storage, ${access}> ${bufferName(buffer)}: array<${this.layoutOf(buffer).cellType}>;`;
    });
    if (gathered.length > 0) arrays.push(`var<storage, read> ${GATHERED}: array<u32>;`);
    const locals = this.kernel.locals.map((buffer) => {
      const { cellType, cellBytes } = this.layoutOf(buffer);
      const cells = Math.ceil((buffer.length * ELEMENT_BYTES[buffer.element]) / cellBytes);
      return `var<workgroup> ${bufferName(buffer)}: array<${cellType}, ${Math.max(cells, 1)}>;`;
    });
    return [...arrays.map((array, at) => `@group(0) @binding(${at + 1}) ${array}`), ...locals];
  }

  /** Statements that turn each buffer's offset into an address. */
  printStarts(): string[] {
    return this.kernel.buffers.map((buffer) => {
      const name = bufferName(buffer);
      return `  let ${name}_start = i32(${ARGUMENTS}.${name}_offset >> ${Math.log2(this.layoutOf(buffer).unitBytes)});`;
    });
  }

  /** The index of `place` is an `i32`. */
  load(place: Place, guard?: Guard): string {
    const { buffer, lanes } = place;
    const layout = this.layoutOf(buffer);
    const at = this.address(place);
    if (!guard && this.isWholeCell(place)) return layout.read(at, lanes);
    // WGSL has no expression that evaluates only one of two sides.
    return this.prelude.call(`load${lanes}_${bufferName(buffer)}`, [at, guard?.condition ?? 'true'], () => {
      const type = typeName(loadedType(buffer.element), lanes);
      return `(at: i32, is_on: bool) -> ${type} {
  var value: ${type};
  if (is_on) { value = ${layout.read('at', lanes)}; }
  return value;
}`;
    });
  }

  store(place: Place, value: string): string {
    const { buffer, lanes } = place;
    const layout = this.layoutOf(buffer);
    const at = this.address(place);
    if (this.isWholeCell(place)) return layout.write(at, lanes, value)[0];
    return this.prelude.call(`store${lanes}_${bufferName(buffer)}`, [at, value], () => {
      const statements = layout.write('at', lanes, 'value').map((statement) => `  ${statement};\n`);
      return `(at: i32, value: ${typeName(loadedType(buffer.element), lanes)}) {\n${statements.join('')}}`;
    });
  }

  /** The array, offset and stride by which a subgroup matrix finds its lines. Both numbers count the array's cells. */
  linesAt(buffer: KernelBuffer, index: string, lineBytes: number): string[] {
    const { cellBytes } = this.layoutOf(buffer);
    const offset = `u32(${index}) / ${cellBytes / ELEMENT_BYTES[buffer.element]}u`;
    return [`&${bufferName(buffer)}`, offset, `${lineBytes / cellBytes}u`];
  }

  private layoutOf(buffer: KernelBuffer): BufferLayout {
    return this.layouts.get(buffer) as BufferLayout;
  }

  private isWholeCell({ buffer, lanes }: Place): boolean {
    const { cellBytes, unitBytes } = this.layoutOf(buffer);
    return unitBytes === cellBytes && lanes * ELEMENT_BYTES[buffer.element] === cellBytes;
  }

  /** A fixed offset stays a term of its own, which drivers put into the instruction. */
  private address({ buffer, index, offset, laneOffset }: Place): string {
    const unitLanes = this.layoutOf(buffer).unitBytes / ELEMENT_BYTES[buffer.element];
    const [units, rest] = [Math.floor(offset / unitLanes), offset & (unitLanes - 1)];
    const terms = buffer.space === 'global' ? [`${bufferName(buffer)}_start`] : [];
    if (index !== undefined) {
      const aligned = rest === 0 ? index : `(${index} + ${rest})`;
      terms.push(unitLanes === 1 ? index : `(${aligned} >> ${Math.log2(unitLanes)})`);
    }
    if (laneOffset !== undefined) terms.push(laneOffset);
    if (units !== 0 || terms.length === 0) terms.push(this.prelude.constant('s32', units | 0));
    return terms.join(' + ');
  }
}

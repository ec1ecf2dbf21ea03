// Fragments in SPIR-V, with a variable for each register. Products call the functions of Intel's OpenCL extension,
// which its driver links by their C++ names. Unlike the instruction that came later, all its releases know those.
import { UnimplementedError } from '@tsdnn/core';
import { fragmentOf, registersOf } from '../../ir/fragments.js';
import { laneList, type Value } from '../../ir/kernel-function.js';
import { type IntelProduct, intelProductOf, PRODUCT_LANES, type ProductElement } from '../gpu/intel-products.js';
import { Decoration, FunctionControl, LinkageType, Op } from './enumerants.js';
import { type FunctionWriter, scalarOf, type ValueType } from './function-writer.js';
import { type Id, stringWords } from './module-writer.js';

const ELEMENTS: Readonly<Record<ProductElement, { readonly type: ValueType['type']; readonly code: string }>> = {
  short: { type: 'u16', code: 's' },
  ushort: { type: 'u16', code: 't' },
  int: { type: 's32', code: 'i' },
  uint: { type: 's32', code: 'j' },
  float: { type: 'f32', code: 'f' },
};

export class FragmentWriter {
  private readonly registers = new Map<Value, Id[]>();
  private readonly functions = new Map<string, Id>();

  constructor(private readonly writer: FunctionWriter) {}

  write(instruction: Value): void {
    const { writer } = this;
    const { operation, operands, immediate } = instruction;
    switch (operation) {
      case 'fragment': {
        const variables = laneList(registersOf(fragmentOf(instruction))).map(() => writer.variable(instruction));
        for (const variable of variables) writer.perform(Op.Store, variable, writer.constant(instruction, 0));
        this.registers.set(instruction, variables);
        break;
      }
      case 'readFragment':
        writer.bind(instruction, writer.compute(Op.Load, instruction, this.registersOf(operands[0])[immediate]));
        break;
      case 'writeFragment':
        writer.perform(Op.Store, this.registersOf(operands[0])[immediate], writer.idOf(operands[1]));
        break;
      case 'multiplyFragments':
        this.multiply(instruction);
        break;
      default:
        throw new UnimplementedError(`SPIR-V has no ${operation}`);
    }
  }

  private registersOf(fragment: Value): Id[] {
    return this.registers.get(fragment) as Id[];
  }

  private multiply(instruction: Value): void {
    const { writer } = this;
    const product = intelProductOf(instruction);
    const types = product.parameters.map((element) => ({ type: ELEMENTS[element].type, lanes: PRODUCT_LANES }));
    const vectors = product.order.map((operand, at) => {
      const fragment = instruction.operands[operand];
      const lanes = this.registersOf(fragment).map((variable) =>
        writer.resize(writer.compute(Op.Load, fragment, variable), fragment.type, scalarOf(types[at].type)),
      );
      return writer.compute(Op.CompositeConstruct, types[at], ...lanes);
    });
    const [sums] = instruction.operands;
    const result = writer.compute(Op.FunctionCall, types[types.length - 1], this.import(product, types), ...vectors);
    for (const [lane, variable] of this.registersOf(sums).entries()) {
      writer.perform(Op.Store, variable, writer.compute(Op.CompositeExtract, sums, result, lane));
    }
  }

  private import(product: IntelProduct, types: readonly ValueType[]): Id {
    const known = this.functions.get(product.name);
    if (known) return known;
    const { module } = this.writer;
    const parameters = types.map((type) => this.writer.type(type));
    const result = parameters[parameters.length - 1];
    const type = module.type(Op.TypeFunction, result, ...parameters);
    const id = module.define('imports', Op.Function, result, FunctionControl.None, type);
    for (const parameter of parameters) module.define('imports', Op.FunctionParameter, parameter);
    module.write('imports', Op.FunctionEnd);
    module.decorate(id, Decoration.LinkageAttributes, ...stringWords(mangle(product)), LinkageType.Import);
    this.functions.set(product.name, id);
    return id;
  }
}

/** In the Itanium scheme, a vector type that comes again is named by its rank among the different ones. */
function mangle({ name, parameters }: IntelProduct): string {
  const distinct = [...new Set(parameters)];
  const codes = parameters.map((element, at) => {
    if (parameters.indexOf(element) === at) return `Dv${PRODUCT_LANES}_${ELEMENTS[element].code}`;
    const rank = distinct.indexOf(element);
    return rank === 0 ? 'S_' : `S${rank - 1}_`;
  });
  return `_Z${name.length}${name}${codes.join('')}`;
}

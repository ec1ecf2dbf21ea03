// What surrounds a kernel's statements: the module's preamble, the function and its parameters, and local memory.
import type { KernelSignature } from '@tsdnn/core';
import type { GlobalBuffer, KernelBuffer, KernelFunction, LocalBuffer } from '../../ir/kernel-function.js';
import { requiredSubgroupSize } from '../gpu/intel-products.js';
import { VECTOR_ALIGNMENT } from '../gpu/signature.js';
import { bufferPointerType } from './accesses.js';
import {
  AddressingModel,
  BuiltIn,
  Capability,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  FunctionControl,
  FunctionParameterAttribute,
  LinkageType,
  MemoryModel,
  Op,
  StorageClass,
  SubgroupCapability,
} from './enumerants.js';
import { type FunctionWriter, scalarOf } from './function-writer.js';
import { type Id, stringWords } from './module-writer.js';

/** What the statements start from. */
export interface KernelInputs {
  /** To each buffer's first element. */
  readonly pointers: ReadonlyMap<KernelBuffer, Id>;
  /** Each is an `s64`. */
  readonly scalars: readonly Id[];
  /** Pointers to vectors of `POSITION`. */
  readonly group: Id;
  readonly thread: Id;
}

export const POSITION = { type: 's64', lanes: 3 } as const;

/** Leaves the function's first block open. */
export function writeEntryPoint(writer: FunctionWriter, kernel: KernelFunction, name: string): KernelInputs {
  const { module } = writer;
  for (const capability of Object.values(Capability)) module.write('capabilities', Op.Capability, capability);
  module.write('preamble', Op.ExtInstImport, writer.library, ...stringWords('OpenCL.std'));
  module.write('preamble', Op.MemoryModel, AddressingModel.Physical64, MemoryModel.OpenCL);

  const { entry, parameters } = startFunction(writer, kernel.signature);
  const [group, thread] = [declareBuiltIn(writer, 'WorkgroupId'), declareBuiltIn(writer, 'LocalInvocationId')];
  module.write('entryPoint', Op.EntryPoint, ExecutionModel.Kernel, entry, ...stringWords(name), group, thread);
  module.write('entryPoint', Op.ExecutionMode, entry, ExecutionMode.LocalSize, ...kernel.signature.groupSize);
  // Only `fma` fuses: a `mul` and an `add` round twice, as on every other device.
  module.write('entryPoint', Op.ExecutionMode, entry, ExecutionMode.ContractionOff);
  const subgroupSize = requiredSubgroupSize(kernel);
  if (subgroupSize) {
    module.minorVersion = 1;
    for (const capability of Object.values(SubgroupCapability)) module.write('capabilities', Op.Capability, capability);
    module.write('entryPoint', Op.ExecutionMode, entry, ExecutionMode.SubgroupSize, subgroupSize);
  }

  const pointers = new Map<KernelBuffer, Id>();
  for (const buffer of [...kernel.buffers, ...kernel.locals]) {
    const start = buffer.space === 'global' ? addOffset(writer, buffer, parameters) : declareLocal(writer, buffer);
    pointers.set(buffer, module.define('body', Op.Bitcast, bufferPointerType(writer, buffer), start));
  }
  return { pointers, scalars: parameters.slice(2 * kernel.buffers.length), group, thread };
}

function startFunction(writer: FunctionWriter, signature: KernelSignature): { entry: Id; parameters: Id[] } {
  const { module } = writer;
  const [nothing, integer] = [module.type(Op.TypeVoid), writer.type(scalarOf('s64'))];
  const types = [
    ...signature.buffers.flatMap(() => [bytePointerType(writer), integer]),
    ...new Array<Id>(signature.scalars).fill(integer),
  ];
  const functionType = module.type(Op.TypeFunction, nothing, ...types);
  const entry = module.define('functionStart', Op.Function, nothing, FunctionControl.None, functionType);
  const parameters = types.map((type) => module.define('functionStart', Op.FunctionParameter, type));
  module.write('functionStart', Op.Label, writer.block);
  return { entry, parameters };
}

function bytePointerType(writer: FunctionWriter): Id {
  return writer.pointerType(StorageClass.CrossWorkgroup, writer.type(scalarOf('u8')));
}

function addOffset(writer: FunctionWriter, { position, writable }: GlobalBuffer, parameters: readonly Id[]): Id {
  const [base, offset] = parameters.slice(2 * position);
  if (!writable) {
    writer.module.decorate(base, Decoration.FuncParamAttr, FunctionParameterAttribute.NoAlias);
    writer.module.decorate(base, Decoration.FuncParamAttr, FunctionParameterAttribute.NoWrite);
  }
  return writer.module.define('body', Op.InBoundsPtrAccessChain, bytePointerType(writer), base, offset);
}

function declareLocal(writer: FunctionWriter, { element, length }: LocalBuffer): Id {
  // SPIR-V has no empty arrays.
  const count = writer.constant(scalarOf('s64'), Math.max(length, 1));
  const array = writer.module.type(Op.TypeArray, writer.type(scalarOf(element)), count);
  const variable = declareVariable(writer, StorageClass.Workgroup, array);
  writer.module.decorate(variable, Decoration.Alignment, VECTOR_ALIGNMENT);
  return variable;
}

/** Drivers built on LLVM know a built-in variable by the name that it is imported under. */
function declareBuiltIn(writer: FunctionWriter, name: keyof typeof BuiltIn): Id {
  const { module } = writer;
  const variable = declareVariable(writer, StorageClass.Input, writer.type(POSITION));
  module.decorate(variable, Decoration.BuiltIn, BuiltIn[name]);
  module.decorate(variable, Decoration.Constant);
  module.decorate(variable, Decoration.LinkageAttributes, ...stringWords(`__spirv_BuiltIn${name}`), LinkageType.Import);
  return variable;
}

function declareVariable(writer: FunctionWriter, storageClass: number, type: Id): Id {
  return writer.module.define('declarations', Op.Variable, writer.pointerType(storageClass, type), storageClass);
}

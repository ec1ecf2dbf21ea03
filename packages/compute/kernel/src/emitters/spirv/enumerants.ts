// The numbers of SPIR-V 1.0 and of its OpenCL.std instruction set that the emitter uses, under their official names.

export const Op = {
  ExtInstImport: 11,
  ExtInst: 12,
  MemoryModel: 14,
  EntryPoint: 15,
  ExecutionMode: 16,
  Capability: 17,
  TypeVoid: 19,
  TypeBool: 20,
  TypeInt: 21,
  TypeFloat: 22,
  TypeVector: 23,
  TypeArray: 28,
  TypePointer: 32,
  TypeFunction: 33,
  ConstantTrue: 41,
  ConstantFalse: 42,
  Constant: 43,
  ConstantComposite: 44,
  Function: 54,
  FunctionParameter: 55,
  FunctionEnd: 56,
  FunctionCall: 57,
  Variable: 59,
  Load: 61,
  Store: 62,
  InBoundsPtrAccessChain: 70,
  Decorate: 71,
  VectorShuffle: 79,
  CompositeConstruct: 80,
  CompositeExtract: 81,
  ConvertFToS: 110,
  ConvertSToF: 111,
  UConvert: 113,
  SConvert: 114,
  FConvert: 115,
  Bitcast: 124,
  IAdd: 128,
  FAdd: 129,
  ISub: 130,
  FSub: 131,
  IMul: 132,
  FMul: 133,
  UDiv: 134,
  SDiv: 135,
  FDiv: 136,
  UMod: 137,
  SRem: 138,
  LogicalOr: 166,
  LogicalAnd: 167,
  Select: 169,
  IEqual: 170,
  INotEqual: 171,
  SLessThan: 177,
  SLessThanEqual: 179,
  FOrdEqual: 180,
  FUnordNotEqual: 183,
  FOrdLessThan: 184,
  FOrdLessThanEqual: 188,
  ShiftRightArithmetic: 195,
  ShiftLeftLogical: 196,
  BitwiseOr: 197,
  BitwiseXor: 198,
  BitwiseAnd: 199,
  ControlBarrier: 224,
  Phi: 245,
  Label: 248,
  Branch: 249,
  BranchConditional: 250,
  Return: 253,
} as const;

export const OpenClStd = { fabs: 23, floor: 25, fma: 26, rint: 53, sqrt: 61 } as const;

export const Capability = { Addresses: 4, Linkage: 5, Kernel: 6, Int64: 11, Int16: 22, Int8: 39 } as const;
/** Declared only by kernels that use the type. */
export const FLOAT64_CAPABILITY = 10;
/** Declared only by kernels with fragments. The second is of SPIR-V 1.1, as is the mode `SubgroupSize`. */
export const SubgroupCapability = { Vector16: 7, SubgroupDispatch: 58 } as const;
export const AddressingModel = { Physical64: 2 } as const;
export const MemoryModel = { OpenCL: 2 } as const;
export const ExecutionModel = { Kernel: 6 } as const;
export const ExecutionMode = { LocalSize: 17, ContractionOff: 31, SubgroupSize: 35 } as const;
export const StorageClass = { Input: 1, Workgroup: 4, CrossWorkgroup: 5, Function: 7 } as const;
export const Decoration = {
  BuiltIn: 11,
  Constant: 22,
  SaturatedConversion: 28,
  FuncParamAttr: 38,
  LinkageAttributes: 41,
  Alignment: 44,
} as const;
export const BuiltIn = { WorkgroupId: 26, LocalInvocationId: 27 } as const;
export const FunctionParameterAttribute = { NoAlias: 4, NoWrite: 6 } as const;
export const LinkageType = { Import: 1 } as const;
export const Scope = { Workgroup: 2, Subgroup: 3 } as const;
export const FunctionControl = { None: 0 } as const;
export const MemoryAccess = { Aligned: 0x2 } as const;
export const MemorySemantics = { SequentiallyConsistent: 0x10, WorkgroupMemory: 0x100 } as const;

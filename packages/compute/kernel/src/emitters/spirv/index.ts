// The SPIR-V emitter, for the kernel flavour with physical addresses that Level Zero takes: statements and control flow.
import type { Capabilities, KernelCode } from '@tsdnn/core';
import { isCooperative } from '../../ir/cooperative-operations.js';
import type { Block, KernelBuffer, KernelFunction, Value } from '../../ir/kernel-function.js';
import { signatureOf } from '../gpu/signature.js';
import { Access } from './accesses.js';
import { type KernelInputs, POSITION, writeEntryPoint } from './entry-point.js';
import { MemorySemantics, Op, Scope } from './enumerants.js';
import { writeExpression } from './expressions.js';
import { FragmentWriter } from './fragments.js';
import { FunctionWriter, scalarOf } from './function-writer.js';
import type { Id } from './module-writer.js';

const BARRIER_SEMANTICS = MemorySemantics.SequentiallyConsistent | MemorySemantics.WorkgroupMemory;

export function emitSpirv(kernel: KernelFunction, capabilities: Capabilities): KernelCode {
  const signature = signatureOf(kernel, capabilities);
  const writer = new FunctionWriter(kernel);
  new StatementWriter(writer, writeEntryPoint(writer, kernel, signature.name)).block(kernel.body);
  writer.perform(Op.Return);
  writer.perform(Op.FunctionEnd);
  return { format: 'spirv', kernels: [signature], bytes: writer.module.finish() };
}

class StatementWriter {
  private readonly fragments: FragmentWriter;

  constructor(
    private readonly writer: FunctionWriter,
    private readonly inputs: KernelInputs,
  ) {
    this.fragments = new FragmentWriter(writer);
  }

  block(block: Block = []): void {
    for (const instruction of block) this.instruction(instruction);
  }

  private instruction(instruction: Value): void {
    const { writer } = this;
    const { operands, body, otherwise } = instruction;
    switch (instruction.operation) {
      case 'store':
        this.access(instruction).store();
        break;
      case 'prefetch':
        // A GPU hides latency behind other threads.
        break;
      case 'write':
        writer.perform(Op.Store, writer.idOf(operands[0]), writer.idOf(operands[1]));
        break;
      case 'loop':
        this.loop(instruction);
        break;
      case 'if':
        writer.branch(writer.idOf(operands[0]), () => this.block(body), otherwise && (() => this.block(otherwise)));
        break;
      case 'barrier':
      case 'subgroupBarrier': {
        const scope = instruction.operation === 'barrier' ? Scope.Workgroup : Scope.Subgroup;
        // Who waits, among whom memory is ordered, and how.
        const words = [scope, scope, BARRIER_SEMANTICS].map((value) => writer.constant(scalarOf('s32'), value));
        writer.perform(Op.ControlBarrier, ...words);
        break;
      }
      default:
        if (isCooperative(instruction.operation)) this.fragments.write(instruction);
        else writer.bind(instruction, this.value(instruction));
    }
  }

  private value(instruction: Value): Id {
    const { writer, inputs } = this;
    const { operation, immediate } = instruction;
    switch (operation) {
      case 'scalar':
        return writer.resize(inputs.scalars[immediate], 's64', instruction);
      case 'group':
      case 'thread': {
        const position = writer.compute(Op.Load, POSITION, inputs[operation]);
        const along = writer.compute(Op.CompositeExtract, scalarOf(POSITION.type), position, immediate);
        return writer.resize(along, POSITION.type, instruction);
      }
      case 'load':
      case 'gather':
        return this.access(instruction).load();
      case 'variable': {
        const variable = writer.variable(instruction);
        writer.perform(Op.Store, variable, writer.idOf(instruction.operands[0]));
        return variable;
      }
      default:
        return writeExpression(writer, instruction);
    }
  }

  private access(instruction: Value): Access {
    return new Access(this.writer, instruction, this.inputs.pointers.get(instruction.buffer as KernelBuffer) as Id);
  }

  private loop(loop: Value): void {
    const { writer } = this;
    const [start, end] = loop.operands.map((operand) => writer.idOf(operand));
    const [header, body, latch, exit, next] = Array.from({ length: 5 }, () => writer.module.newId());
    const before = writer.block;
    writer.perform(Op.Branch, header);

    writer.startBlock(header);
    const counter = writer.compute(Op.Phi, loop, start, before, next, latch);
    writer.bind(loop, counter);
    writer.perform(Op.BranchConditional, writer.compute(Op.SLessThan, scalarOf('bool'), counter, end), body, exit);

    writer.startBlock(body);
    this.block(loop.body);
    writer.perform(Op.Branch, latch);

    writer.startBlock(latch);
    writer.perform(Op.IAdd, writer.type(loop), next, counter, writer.constant(loop, loop.immediate));
    writer.perform(Op.Branch, header);
    writer.startBlock(exit);
  }
}

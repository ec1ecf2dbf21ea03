// Copies that run beside the threads, and the barriers that go with them.
import { UnimplementedError } from '@tsdnn/core';
import { GROUP_REGISTERS } from '../../ir/cooperative-operations.js';
import { BLOCK_THREADS } from '../../ir/fragments.js';
import type { Value } from '../../ir/kernel-function.js';
import { addressOperand } from './accesses.js';
import { convert, WHOLE_WARP } from './arithmetic.js';
import type { Assembly } from './assembly.js';
import { spellCopy } from './spellings.js';

/** The parameter, and with a `%` the register that holds its address. */
export function tensorMapName(position: number): string {
  return `tensor${position}`;
}

export function emitCopyInstruction(assembly: Assembly, instruction: Value): void {
  const { operation, operands, immediate } = instruction;
  const address = (at: number): string => addressOperand(assembly, operands[at]);
  switch (operation) {
    case 'copy': {
      const isMasked = operands[2].constant !== 1;
      const size = isMasked
        ? [assembly.compute('s32', 'selp.s32', immediate, 0, assembly.lanesOf(operands[2])[0])]
        : [];
      assembly.append(spellCopy(instruction), address(0), address(1), immediate, ...size);
      break;
    }
    case 'commitCopies':
      assembly.append('cp.async.commit_group');
      break;
    case 'awaitCopies':
      assembly.append('cp.async.wait_group', immediate);
      break;
    case 'loadBox':
      emitBoxLoad(assembly, instruction);
      break;
    case 'storeBox': {
      const opcode = `cp.async.bulk.tensor.${operands.length - 1}d.global.shared::cta.bulk_group`;
      assembly.append(opcode, boxOperand(assembly, immediate, operands.slice(1)), address(0));
      break;
    }
    case 'awaitEarlierLaunches':
      emitEarlyStart(assembly);
      break;
    case 'subgroup': {
      const own = assembly.compute(
        's32',
        'shr.u32',
        assembly.compute('s32', 'mov.u32', '%tid.x'),
        Math.log2(BLOCK_THREADS),
      );
      const first = assembly.compute('s32', 'shfl.sync.idx.b32', own, 0, BLOCK_THREADS - 1, WHOLE_WARP);
      assembly.define(instruction, [convert(assembly, assembly.indexType, 's32', first)]);
      break;
    }
    case 'isLeader':
      assembly.define(instruction, [assembly.register('pred')]);
      assembly.append('elect.sync', `_|${assembly.lanesOf(instruction)[0]}`, WHOLE_WARP);
      break;
    case 'commitBoxes':
      assembly.append('cp.async.bulk.commit_group');
      break;
    case 'awaitBoxes':
      assembly.append('cp.async.bulk.wait_group.read', immediate);
      break;
    case 'prefetchTensorMap':
      assembly.append('prefetch.tensormap', `[%${tensorMapName(immediate)}]`);
      break;
    case 'publish':
      assembly.append('fence.proxy.async.shared::cta');
      break;
    case 'initializeBarrier':
      assembly.append('mbarrier.init.shared.b64', address(0), immediate);
      break;
    case 'arrive':
      if (operands[1].constant === 0) assembly.append('mbarrier.arrive.shared.b64', '_', address(0));
      else assembly.append('mbarrier.arrive.expect_tx.shared.b64', '_', address(0), wordOf(assembly, operands[1]));
      break;
    case 'awaitPhase': {
      const [barrier, parity, retry] = [address(0), wordOf(assembly, operands[1]), `$await${instruction.id}`];
      assembly.label(retry);
      assembly.append(
        `@!${assembly.compute('pred', 'mbarrier.try_wait.parity.shared.b64', barrier, parity)} bra`,
        retry,
      );
      break;
    }
    case 'meet':
    case 'signal':
      assembly.append(operation === 'meet' ? 'bar.sync' : 'bar.arrive', wordOf(assembly, operands[0]), immediate);
      break;
    case 'subgroupBarrier':
      assembly.append('bar.warp.sync', WHOLE_WARP);
      break;
    case 'shareUnit':
      assembly.residents = immediate;
      break;
    case 'setRegisters': {
      assembly.residents ??= 1;
      const grows = immediate * assembly.signature.groupSize[0] * assembly.residents > GROUP_REGISTERS;
      assembly.append(`setmaxnreg.${grows ? 'inc' : 'dec'}.sync.aligned.u32`, immediate);
      break;
    }
    default:
      throw new UnimplementedError(`the operation ${operation} has no PTX instruction`);
  }
}

/** The next launch may start only after the wait, so that no more than two hold the device at a time. */
export function emitEarlyStart(assembly: Assembly): void {
  assembly.append('griddepcontrol.wait');
  assembly.append('griddepcontrol.launch_dependents');
}

function emitBoxLoad(assembly: Assembly, { operands, immediate }: Value): void {
  const [target, barrier, ...indices] = operands;
  const { sizes, window } = (assembly.signature.tensorMaps ?? [])[immediate];
  const shifts = indices
    .slice(sizes.length)
    .map((shift) => assembly.compute('b16', 'cvt.u16.s32', wordOf(assembly, shift)));
  assembly.append(
    `cp.async.bulk.tensor.${sizes.length}d.shared::cluster.global${window ? '.im2col' : ''}.mbarrier::complete_tx::bytes`,
    addressOperand(assembly, target),
    boxOperand(assembly, immediate, indices.slice(0, sizes.length)),
    addressOperand(assembly, barrier),
    ...(window ? [`{${shifts.join(', ')}}`] : []),
  );
}

function boxOperand(assembly: Assembly, map: number, coordinates: readonly Value[]): string {
  return `[%${tensorMapName(map)}, {${coordinates.map((coordinate) => wordOf(assembly, coordinate)).join(', ')}}]`;
}

function wordOf(assembly: Assembly, index: Value): string {
  return convert(assembly, 's32', assembly.indexType, assembly.lanesOf(index)[0]);
}

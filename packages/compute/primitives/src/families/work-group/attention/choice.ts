// Chooses how a GPU runs attention: on matrix units, on plain arithmetic, or not as one kernel at all.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import type { Attention } from '../../../problem/attention.js';
import { accessesOf } from '../../../problem/pipeline.js';
import type { Problem } from '../../../problem/problem.js';
import type { LaunchDetails } from '../../context.js';
import type { TemporaryFactory } from '../../split.js';
import { generatePlain } from './kernel.js';
import { factorTypeOf, withPlainOperands } from './matrix/operands.js';
import { generatePipelined } from './matrix/pipelined.js';
import { type MatrixPlan, planMatrices } from './matrix/plan.js';
import { generateSynchronous } from './matrix/synchronous.js';
import { suitsPlainKernel } from './tiling.js';

export function splitAttention(
  attention: Attention,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): (Problem | Attention)[] | undefined {
  const { sources, targets } = accessesOf(attention);
  const buffers = new Set([...sources, ...targets].map((access) => access.buffer));
  if (buffers.size >= capabilities.maxKernelBuffers) return undefined;
  const type = factorTypeOf(attention, capabilities);
  const plain = type && withPlainOperands(attention, type, temporary);
  if (plain && planMatrices(plain.attention, capabilities)) return [...plain.copies, plain.attention];
  return suitsPlainKernel(attention, capabilities) ? [attention] : undefined;
}

export function generateAttention(attention: Attention, capabilities: WorkGroupCapabilities): Generated<LaunchDetails> {
  if (!attention.factorType) return generatePlain(attention, capabilities);
  const plan = planMatrices(attention, capabilities) as MatrixPlan;
  return (plan.unit.isAsynchronous ? generatePipelined : generateSynchronous)(attention, capabilities, plan);
}

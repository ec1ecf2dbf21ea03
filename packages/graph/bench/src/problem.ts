// A driver's definition with its attributes, and the primitive and the reference that it stands for.
import type { Engine } from '@tsdnn/core';
import * as primitives from '@tsdnn/primitives';
import type { Reference, Tensor } from '@tsdnn/reference';
import * as references from '@tsdnn/reference';
import type { Attributes, BoundAttributes } from './attributes/attributes.js';
import type { Definition, Pass, Tensors } from './drivers/driver.js';

export type Problem = Definition & BoundAttributes;

/** The drivers' records are plain data. The primitives check their options themselves. */
type Describe = (engine: Engine, options: object) => primitives.PrimitiveDescriptor;
type Compute = (options: object) => Reference | Tensors<Reference | undefined>;

function optionsOf<Value>({ arrange, parameters }: Pass, tensors: Tensors<Value>): object {
  return { ...(arrange?.(tensors) ?? tensors), ...parameters };
}

export function describePass(engine: Engine, pass: Pass & { attributes?: Attributes }): primitives.PrimitiveDescriptor {
  const name = `describe${pass.operation[0].toUpperCase()}${pass.operation.slice(1)}`;
  const describe = Reflect.get(primitives, name) as Describe;
  return describe(engine, { ...optionsOf(pass, pass.tensors), ...pass.attributes });
}

/** Each output, before any attribute applies. `main` names the result of a reference that has only one. */
export function referencesOf(pass: Pass, inputs: Tensors<Tensor>, main: string): Tensors<Reference | undefined> {
  const compute = Reflect.get(references, pass.operation) as Compute;
  const own = Object.entries(pass.tensors).map(([name, tensor]) => [name, inputs[name] ?? tensor]);
  const tensors = { ...Object.fromEntries(own), workspace: inputs.workspace };
  const result = pass.reference?.(inputs) ?? compute(optionsOf(pass, tensors));
  return typeof result.at === 'function' ? { [main]: result as Reference } : (result as Tensors<Reference>);
}

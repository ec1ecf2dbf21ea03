// What the references of graph ops share: their form, and other orders of axes.
import { elementCount, type Shape } from '@tsdnn/core';
import type { LogicalAttributes, LogicalOpKind } from '@tsdnn/graph';
import { coordinatesOf, evaluate, exactly, indexOf, type Reference, type Tensor } from '@tsdnn/reference';

/** Gives each output before it is rounded to its type. `results` lend their shapes, and dropout its mask. */
export type OpReference<Attributes> = (
  inputs: readonly Tensor[],
  attributes: Attributes,
  results: readonly Tensor[],
) => Reference | readonly Reference[];

export type ReferenceTable = { readonly [Kind in LogicalOpKind]?: OpReference<LogicalAttributes<Kind>> };

export interface DataFormat {
  readonly data_format: 'NCX' | 'NXC';
}

/** Axis `order[i]` becomes axis `i`. */
export function permuted(reference: Reference, order: readonly number[]): Reference {
  const shape = order.map((axis) => reference.shape[axis]);
  const at: Reference['at'] = (index) => {
    const own = coordinatesOf(shape, index);
    return reference.at(
      indexOf(
        reference.shape,
        order.map((_, axis) => own[order.indexOf(axis)]),
      ),
    );
  };
  return { shape, at };
}

export function permutedTensor(tensor: Tensor, order: readonly number[]): Tensor {
  return order.every((axis, at) => axis === at) ? tensor : evaluate(permuted(exactly(tensor), order));
}

export function axesOf({ shape }: { readonly shape: Shape }): number[] {
  return [...shape.keys()];
}

function channelsFirstOrder(tensor: Tensor, { data_format }: DataFormat): number[] {
  const axes = axesOf(tensor);
  return data_format === 'NCX' ? axes : [0, axes.length - 1, ...axes.slice(1, -1)];
}

export function channelsFirst(tensor: Tensor, format: DataFormat): Tensor {
  return permutedTensor(tensor, channelsFirstOrder(tensor, format));
}

export function channelsFirstShape(tensor: Tensor, format: DataFormat): number[] {
  return channelsFirstOrder(tensor, format).map((axis) => tensor.shape[axis]);
}

export function inDataFormat(reference: Reference, { data_format }: DataFormat): Reference {
  return data_format === 'NCX' ? reference : permuted(reference, [0, ...axesOf(reference).slice(2), 1]);
}

/** The same elements in row-major order. One size may be -1, for whatever is left. */
export function reshaped<Shaped extends Tensor | Reference>(given: Shaped, shape: Shape): Shaped {
  const rest = elementCount(given.shape) / elementCount(shape.map(Math.abs));
  return { ...given, shape: shape.map((size) => (size < 0 ? rest : size)) };
}

/** A vector, shaped to broadcast along the channels of `src`. */
export function alongChannels(vector: Tensor, src: Tensor, { data_format }: DataFormat): Tensor {
  return data_format === 'NXC' ? vector : reshaped(vector, [-1, ...src.shape.slice(2).map(() => 1)]);
}

// Which lines of a tensor a box is made of.
import type { TensorMap } from '@tsdnn/core';

export function resolveTensorMap(map: TensorMap, scalars: readonly number[]): TensorMap<number> {
  const resolve = (size: TensorMap['offset']): number => (typeof size === 'number' ? size : scalars[size.scalar]);
  return { ...map, offset: resolve(map.offset), sizes: map.sizes.map(resolve), strides: map.strides.map(resolve) };
}

/**
 * For each line, the element of the buffer at which its innermost coordinate is 0, or nothing outside the tensor.
 * `indices` are the box's coordinates and then its shifts.
 */
export function boxLines(map: TensorMap<number>, indices: readonly number[]): (number | undefined)[] {
  const { offset, strides, window } = map;
  const [sizes, box] = [map.sizes.slice(1), map.box.slice(1)];
  const corner = indices.slice(1, 1 + sizes.length);
  const shifts = indices.slice(1 + sizes.length);
  const position = [...corner];
  const count = box.reduce((product, length) => product * length, 1);
  return Array.from({ length: count }, () => {
    const shifted = position.map((coordinate, axis) => coordinate + (shifts[axis] ?? 0));
    for (let axis = 0; axis < sizes.length; axis++) {
      const tiled = {
        first: corner[axis],
        step: 1,
        overhang: window ? Infinity : corner[axis] + box[axis] - sizes[axis],
      };
      const { first, step, overhang } = window?.[axis] ?? tiled;
      position[axis] += step;
      if (position[axis] < sizes[axis] + overhang) break;
      position[axis] = first;
    }
    if (shifted.some((coordinate, axis) => coordinate < 0 || coordinate >= sizes[axis])) return undefined;
    return shifted.reduce((start, coordinate, axis) => start + coordinate * strides[axis], offset);
  });
}

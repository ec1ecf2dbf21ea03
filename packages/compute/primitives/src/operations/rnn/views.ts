// The arguments of a recurrent primitive, as its lowering takes them.
import type { Lowering } from '../../api/descriptor.js';
import type { View } from '../../problem/view.js';

/** Products read these in any layout. */
const MULTIPLIED = ['weightsLayer', 'weightsIter', 'weightsProjection'];

/** Every argument without blocks, but for the weights of products. */
export function plainViews<Views extends object>(
  views: Views,
  outputs: object,
  { plain, target }: Pick<Lowering, 'plain' | 'target'>,
): Views {
  const entries = Object.entries(views).map(([name, view]: [string, View]) => {
    if (name in outputs) return [name, target(view)];
    return [name, MULTIPLIED.includes(name) ? view : plain(view)];
  });
  return Object.fromEntries(entries);
}

// Where an executable gets its prepared graph: it has it, or builds it when the stored plans first fall short.
import { adoptConstants, constantsUnder } from '../compile/outline.js';
import type { GraphDescription } from '../description.js';
import type { Constant } from '../nodes/node.js';

export interface GraphSource {
  /** Those of the graph, as stored plans number them. */
  readonly constants: readonly Constant[];
  /** One call at a time. */
  graph(): Promise<GraphDescription>;
}

export function sourceOf(graph: GraphDescription): GraphSource {
  return { constants: constantsUnder(graph.constants.values()), graph: async () => graph };
}

export class LateSource implements GraphSource {
  /** The graph takes the place of what builds it, which holds on to a whole file. */
  constructor(
    readonly constants: readonly Constant[],
    private state: GraphDescription | (() => Promise<GraphDescription>),
  ) {}

  async graph(): Promise<GraphDescription> {
    if (typeof this.state === 'function') {
      this.state = await this.state();
      adoptConstants(this.state, this.constants);
    }
    return this.state;
  }
}

// Only type-checked, as an ES module.
import { type Engine, openEngine } from 'tsdnn';

export const engine: Engine = await openEngine('cpu', { threads: 2 });
// @ts-expect-error: the declarations must say more than `any`.
engine.allocate('many');

// The checks that keep dead and foreign handles away from native code.
import { checkObject, describeValue } from './checks.js';
import type { Engine } from './contracts/engine.js';
import type { EnqueueOptions, Stream } from './contracts/stream.js';
import { DisposedError, InvalidArgumentError } from './errors.js';
import type { Resource } from './resource.js';

export function checkEngine(argument: string, engine: Engine): Engine {
  if (typeof checkObject(argument, engine, 'an engine').record !== 'function') {
    throw new InvalidArgumentError(argument, `expected an engine, got ${describeValue(engine)}`);
  }
  if (engine.disposed) throw new DisposedError(argument);
  return engine;
}

/** Checks that `resource` is alive and that `engine` made it. */
export function checkOwner(argument: string, resource: Resource & { readonly engine: Engine }, engine: Engine): void {
  if (resource?.engine !== engine) {
    const found = resource?.engine
      ? `one of another engine (${resource.engine.device?.engine})`
      : describeValue(resource);
    throw new InvalidArgumentError(argument, `expected a resource of this ${engine.name} engine, got ${found}`);
  }
  if (resource.disposed) throw new DisposedError(argument);
}

/** The stream that `options` choose, which must be a live one of `engine`. */
export function streamOf(options: EnqueueOptions, engine: Engine): Stream {
  const { stream = engine.stream } = checkObject('options', options);
  checkOwner('stream', stream, engine);
  return stream;
}

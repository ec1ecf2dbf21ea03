// The declarations of native/api.h agree with the toolkit's cuda.h. The C++ compiler is the judge.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { describeIfInstalled } from '../../../../tools/test/installed.js';

const OFFICIAL = `${process.env.CUDA_HOME ?? '/usr/local/cuda'}/include/cuda.h`;
const OURS = fileURLToPath(new URL('../native/api.h', import.meta.url));
const SHARED = fileURLToPath(new URL('../../native/include', import.meta.url));

/** Two types are passed alike if they have one size, and are the same number of pointers away from such types. */
const PRELUDE = `
  template <typename A, typename B> constexpr bool Alike() {
    if constexpr (std::is_pointer_v<A> || std::is_pointer_v<B>) {
      return std::is_pointer_v<A> == std::is_pointer_v<B> &&
        Alike<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
    } else if constexpr (requires { sizeof(A); sizeof(B); }) {
      return sizeof(A) == sizeof(B) && std::is_floating_point_v<A> == std::is_floating_point_v<B>;
    } else return !requires { sizeof(A); } && !requires { sizeof(B); };
  }
  template <typename R, typename S, typename... A, typename... B> constexpr bool Agree(R (*)(A...), S (*)(B...)) {
    return Alike<R, S>() && (Alike<A, B>() && ...);
  }`;

/** Ours are read before cuda.h is included, since it defines some of their names as macros. */
function compare(header: string): string {
  const named = (pattern: RegExp, text = header) => [...text.matchAll(pattern)].map(([, name]) => name);
  const constants = named(/constexpr int (\w+)/g);
  const functions = named(/\bX\((cu\w+)/g);
  const layouts = [...header.matchAll(/^struct (CU\w+) \{(.*?)\};/gms)].flatMap(([, type, body]) => [
    (scope: string) => `sizeof(${scope}${type})`,
    ...named(/(\w+)(?:\[\d+\])?;/g, body)
      .filter((field) => field !== 'zeros')
      .map((field) => (scope: string) => `offsetof(${scope}${type}, ${field})`),
  ]);
  const program = [
    header,
    ...constants.map((name) => `constexpr int our_${name} = tsdnn::cuda::${name};`),
    // This makes cuda.h declare each function under its symbol's name, old versions included.
    '#define __CUDA_API_VERSION_INTERNAL',
    `#include "${OFFICIAL}"`,
    PRELUDE,
    ...constants.map((name) => `static_assert(our_${name} == ${name}, "${name}");`),
    ...layouts.map((measure) => `static_assert(${measure('tsdnn::cuda::')} == ${measure('::')}, "${measure('')}");`),
    ...functions.map((name) => `static_assert(Agree(decltype(tsdnn::cuda::Api::${name}){}, ${name}), "${name}");`),
  ];
  const flags = ['-std=c++20', '-fsyntax-only', '-w', '-I', SHARED, '-x', 'c++', '-'];
  return spawnSync('c++', flags, { input: program.join('\n'), encoding: 'utf8' }).stderr;
}

describeIfInstalled(
  OFFICIAL,
  "NVIDIA's CUDA toolkit, and set CUDA_HOME",
  () => {
    const header = readFileSync(OURS, 'utf8');

    it('has the same constants, layouts and parameters', () => {
      expect(compare(header)).toBe('');
    });

    it('would notice a wrong one of each', () => {
      const errors = compare(
        header
          .replace('NOT_READY = 600', 'NOT_READY = 601')
          .replace('unsigned gridDimZ', 'size_t gridDimZ')
          .replace('cuDeviceTotalMem_v2, size_t*', 'cuDeviceTotalMem_v2, unsigned*'),
      );
      for (const name of ['NOT_READY', 'blockDimX', 'cuDeviceTotalMem_v2']) expect(errors).toContain(name);
    });
  },
  { optional: true },
);

// The hand-written declarations of native/api.h, against Khronos's headers.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { describeIfInstalled } from '../../../../tools/test/installed.js';

const API = fileURLToPath(new URL('../native/api.h', import.meta.url));
const INCLUDE = fileURLToPath(new URL('../../native/include', import.meta.url));

/** Ours come first, since the official names are macros. Handles are pointers to the official structures. */
function writeChecks(declarations: string) {
  const namesOf = (pattern: RegExp) => [...declarations.matchAll(pattern)].map(([, name]) => name);
  const [constants, types] = [namesOf(/constexpr \w+ (\w+) =/g), namesOf(/using (\w+) =/g)];
  return `
    ${namesOf(/struct (_cl_\w+)/g)
      .map((name) => `struct ${name};`)
      .join('\n')}
    ${declarations}
    ${constants.map((name) => `constexpr auto our_${name} = tsdnn::ocl::${name};`).join('\n')}
    #define CL_TARGET_OPENCL_VERSION 300
    #define CL_USE_DEPRECATED_OPENCL_1_2_APIS
    #include <CL/cl.h>
    #include <CL/cl_ext.h>
    ${constants.map((name) => `static_assert(our_${name} == ${name}, "${name}");`).join('\n')}
    ${types.map((name) => `static_assert(std::is_same_v<tsdnn::ocl::${name}, ${name}>, "${name}");`).join('\n')}
    #define CHECK(name, type) static_assert(std::is_same_v<type, decltype(name)>, #name);
    TSDNN_OPENCL_FUNCTIONS(CHECK) TSDNN_SVM_FUNCTIONS(CHECK) TSDNN_USM_FUNCTIONS(CHECK)`;
}

/** Returns the names of the declarations that differ. */
function findMismatches(declarations: string) {
  const flags = ['-std=c++20', '-fsyntax-only', '-w', '-I', INCLUDE, '-x', 'c++', '-'];
  const { status, stderr } = spawnSync('c++', flags, { input: writeChecks(declarations), encoding: 'utf8' });
  const names = [...stderr.matchAll(/error: static.assert(?:ion)? failed.*?(\w+)"?$/gm)].map(([, name]) => name);
  return status === 0 || names.length > 0 ? names : [stderr];
}

describeIfInstalled('/usr/include/CL/cl_ext.h', 'opencl-c-headers', () => {
  const declarations = readFileSync(API, 'utf8');

  it('every constant, type and function is the official one', () => {
    expect(findMismatches(declarations)).toEqual([]);
  });

  it('a wrong one would show', () => {
    const wrong = declarations.replace('0x4197', '0x4196').replace('void(cl_context, void*)', 'void(cl_mem, void*)');
    expect(findMismatches(wrong)).toEqual(['CL_MEM_TYPE_HOST_INTEL', 'clSVMFree']);
  });
});

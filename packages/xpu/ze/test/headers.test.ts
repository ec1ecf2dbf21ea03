// The hand-written declarations of native/types.h and native/functions.h, against the official header.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { describeIfInstalled } from '../../../../tools/test/installed.js';

const HEADER = '/usr/include/level_zero/ze_api.h';

/** Two types agree if they are passed alike: an enumeration counts as its integer, and a structure by its name. */
const AGREEMENT = `
  template <typename Type> struct Official { using type = Type; };
  template <typename Type> requires std::is_enum_v<Type> struct Official<Type> : std::underlying_type<Type> {};
  template <typename Type> struct Official<Type*> { using type = typename Official<Type>::type*; };
  template <typename Type> struct Official<const Type*> { using type = const typename Official<Type>::type*; };
  template <typename Result, typename... Parameters> struct Official<Result(Parameters...)> {
    using type = typename Official<Result>::type(typename Official<Parameters>::type...);
  };
  template <typename A, typename B>
  constexpr bool kAgree = std::is_same_v<typename Official<A>::type, typename Official<B>::type>;`;

function matches(text: string, pattern: RegExp) {
  return [...text.matchAll(pattern)].map(([, ...groups]) => groups);
}

function assertion(name: string, condition: string) {
  return `static_assert(${condition}, "${name}");`;
}

function checkStructure(name: string, body: string) {
  const fields = matches(body.replace(/\/\/.*| = \w+/g, ''), /(\w+)(?:\[\d+\])?[,;]/g).flat();
  const same = (measure: (type: string) => string) => `${measure(`ours::${name}`)} == ${measure(name)}`;
  return [
    `template <> struct Official<ours::${name}> { using type = ${name}; };`,
    assertion(
      name,
      same((type) => `sizeof(${type})`),
    ),
    ...fields.flatMap((field) => [
      assertion(
        `${name}.${field}`,
        same((type) => `offsetof(${type}, ${field})`),
      ),
      assertion(
        `${name}.${field}`,
        same((type) => `sizeof(${type}::${field})`),
      ),
    ]),
    // The official structures leave their type to the caller, who finds it under the same name.
    ...matches(body, /stype = (\w+)/g).map(([type]) =>
      assertion(`${name}.stype`, String(type.startsWith(`ZE_STRUCTURE_TYPE_${name.slice(3, -2).toUpperCase()}`))),
    ),
  ];
}

/** Returns the names of the declarations that differ. */
function findMismatches(declarations: string) {
  // With the official header first, our handles point to its structures.
  const program = [
    `#include "${HEADER}"\n#include <type_traits>`,
    declarations.replace('#include "types.h"', ''),
    'namespace ours = tsdnn::ze;',
    AGREEMENT,
    ...matches(declarations, /struct (\w+) \{(.*?)\};/gs).flatMap(([name, body]) => checkStructure(name, body)),
    ...matches(declarations, /constexpr \w+ (\w+) =/g).map(([name]) => assertion(name, `ours::${name} == ${name}`)),
    ...matches(declarations, /using (\w+) =/g).map(([name]) => assertion(name, `kAgree<ours::${name}, ${name}>`)),
    '#define CHECK(name, ...) static_assert(kAgree<ze_result_t(__VA_ARGS__), decltype(::name)>, #name);',
    'namespace tsdnn::ze { TSDNN_ZE_FUNCTIONS(CHECK) }',
  ];
  const flags = ['-std=c++20', '-fsyntax-only', '-w', '-x', 'c++', '-'];
  const { status, stderr } = spawnSync('c++', flags, { input: program.join('\n'), encoding: 'utf8' });
  const names = matches(stderr, /error: static.assert(?:ion)? failed.*?([\w.]+)"?$/gm).flat();
  return status === 0 || names.length > 0 ? [...new Set(names)] : [stderr];
}

describeIfInstalled(HEADER, "Debian's libze-dev", () => {
  const declarations = ['types.h', 'functions.h']
    .map((file) => readFileSync(new URL(`../native/${file}`, import.meta.url), 'utf8'))
    .join('\n');

  it('every constant, structure and function is the official one', () => {
    expect(findMismatches(declarations)).toEqual([]);
  });

  it('a wrong one would show', () => {
    const wrong = declarations
      .replace('vendorId, deviceId', 'deviceId, vendorId')
      .replace('stype = ZE_STRUCTURE_TYPE_FENCE_DESC', 'stype = ZE_STRUCTURE_TYPE_EVENT_DESC')
      .replace('0x78000009', '0x78000008')
      .replace('ze_fence_handle_t, uint64_t', 'ze_fence_handle_t, uint32_t');
    expect(findMismatches(wrong)).toEqual([
      'ze_device_properties_t.deviceId',
      'ze_device_properties_t.vendorId',
      'ze_fence_desc_t.stype',
      'ZE_RESULT_ERROR_UNSUPPORTED_SIZE',
      'zeFenceHostSynchronize',
    ]);
  });
});

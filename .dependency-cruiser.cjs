// The rules for imports, which `pnpm lint` enforces. Tiers bind a package's src; its tests may also import adapters.

/** Folders under packages/, from the bottom up. A package imports only from lower tiers. */
const TIERS = [
  ['core'],
  ['xpu/native'],
  ['xpu/cpu', 'xpu/wasm', 'xpu/ocl', 'xpu/ze', 'xpu/cuda', 'xpu/webgpu'],
  ['xpu/sycl'],
  ['compute/kernel'],
  ['compute/primitives', 'compute/reference'],
  ['graph/graph'],
  ['graph/onnx', 'graph/bench'],
  ['tsdnn'],
];

const WORKSPACE = '^(packages|tools|examples)/';
const PACKAGE_ROOT = '^(packages/(?:xpu|compute|graph)/[^/]+|(?:packages|tools|examples)/[^/]+)/';

/** Matches what lies under one of `folders`. */
function under(folders, rest = '') {
  return `^packages/(${folders.join('|')})/${rest}`;
}

const tierRules = TIERS.flatMap((tier, level) =>
  tier.map((folder) => ({
    name: 'only-lower-tiers',
    from: { path: under([folder], 'src/') },
    to: { path: WORKSPACE, pathNot: under([folder, ...TIERS.slice(0, level).flat()]) },
  })),
);

const rules = [
  ...tierRules,
  {
    name: 'package-has-a-tier',
    from: { path: '^packages/', pathNot: under(TIERS.flat()) },
    to: {},
  },
  {
    name: 'no-adapter-in-compute-or-graph',
    comment: "They read an engine's capabilities, and never ask which adapter it is.",
    from: { path: '^packages/(compute|graph)/[^/]+/src/' },
    to: { path: '^packages/xpu/' },
  },
  {
    name: 'references-stay-independent',
    comment: 'A reference that shared code with the kernels would share their faults.',
    from: { path: '^packages/compute/reference/src/' },
    to: { path: '^packages/compute/kernel/' },
  },
  {
    name: 'core-runs-anywhere',
    from: { path: '^packages/core/src/' },
    to: { dependencyTypes: ['core'] },
  },
  {
    name: 'only-public-entry-points',
    comment: 'Import another package by its name, not by a relative path.',
    from: { path: PACKAGE_ROOT },
    to: { path: WORKSPACE, pathNot: ['^$1/', '^tools/test/'], dependencyTypes: ['local'] },
  },
  {
    name: 'resolvable',
    comment: 'This also catches a path into a package that its `exports` do not list.',
    from: {},
    to: { couldNotResolve: true },
  },
  {
    name: 'no-cycles',
    comment: 'Types may refer to each other, as an engine and its streams do.',
    from: {},
    to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
  },
];

/** @type {import('dependency-cruiser').IConfiguration} */
module.exports = {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '^(packages|tools|examples)/.*/(dist|build)/' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['@tsdnn/source', 'import', 'require', 'node', 'default'],
      mainFields: ['module', 'main', 'types'],
    },
  },
};

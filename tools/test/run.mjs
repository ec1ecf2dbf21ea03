// Usage: node tools/test/run.mjs [VITEST ARGUMENTS], after a build.
// Runs the tests on every backend that works here, and names those that it left out. With CI=true, leaving one out
// that needs no GPU is a failure. If TSDNN_TEST_ENGINES is set, the tests run on those engines and the machine's
// own drivers.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const WITH_RUNTIMES = 'tools/with-runtimes';
const BACKENDS = ['cpu', 'wasm', 'ocl', 'ze', 'webgpu', 'cuda'];

/** No driver stands in for their hardware, so even CI may leave them out. */
const NEED_HARDWARE = ['cuda', 'sycl:cuda'];

/** These tests need a backend whatever TSDNN_TEST_ENGINES says. */
const OWN_TESTS = {
  cuda: ['packages/xpu/cuda/test/{driver,interop}.test.ts'],
  cpu: ['packages/xpu/cpu/**'],
  wasm: ['packages/xpu/wasm/**'],
  webgpu: ['packages/xpu/webgpu/test/{device,remote}.test.ts'],
  ze: ['packages/xpu/ze/test/{driver,interop,recording,validation}.test.ts'],
  ocl: ['packages/xpu/ocl/test/driver.test.ts'],
};

function run([command, ...parameters], options) {
  return spawnSync(command, parameters, { cwd: ROOT, stdio: 'inherit', encoding: 'utf8', ...options });
}

/** Opens `backend` in a process of its own, since a driver may crash. Returns what went wrong, if anything. */
function probe(backend, prefix) {
  const { status, signal, stdout } = run([...prefix, process.execPath, 'tools/test/probe.mjs', backend], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return status === 0 ? undefined : stdout?.trim() || `opening it ended with ${signal ?? `status ${status}`}`;
}

function chooseEngines() {
  const chosen = process.env.TSDNN_TEST_ENGINES;
  if (chosen) return { prefix: [], engines: chosen.split(',').map((name) => name.trim()), leftOut: [] };
  // If it cannot install the drivers it says why, and the machine may still have its own.
  const prefix = run([WITH_RUNTIMES, 'true']).status === 0 ? [WITH_RUNTIMES] : [];
  const results = BACKENDS.map((backend) => ({ backend, problem: probe(backend, prefix) }));
  return {
    prefix,
    engines: results.filter(({ problem }) => !problem).map(({ backend }) => backend),
    leftOut: results.filter(({ problem }) => problem),
  };
}

function runTests(prefix, engines) {
  const untested = BACKENDS.filter((backend) => !engines.some((engine) => engine.split(':')[0] === backend));
  const exclusions = untested.flatMap((backend) => OWN_TESTS[backend]).map((pattern) => `--exclude=${pattern}`);
  const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', ...exclusions, ...process.argv.slice(2)];
  const env = { ...process.env, TSDNN_TEST_ENGINES: engines.join(',') || 'none' };
  return run([...prefix, ...vitest], { env }).status ?? 1;
}

const { prefix, engines, leftOut } = chooseEngines();
if (leftOut.some(({ backend }) => !NEED_HARDWARE.includes(backend)) && process.env.CI === 'true') {
  console.error('With CI=true, every backend that needs no GPU must be tested.');
  process.exitCode = 1;
} else {
  process.exitCode = runTests(prefix, engines);
  console.log(`Backends tested: ${engines.join(', ') || 'none'}`);
}
for (const { backend, problem } of leftOut) console.error(`Left out ${backend}: ${problem}`);

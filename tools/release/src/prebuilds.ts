// Puts compiled addons into a package, where `lazyAddon` finds them by platform.
import { cpSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { capture, ROOT, run } from './commands.js';

interface Target {
  /** As Node calls the platform and the architecture. */
  readonly name: string;
  /** The compiler's prefix in conda-forge. */
  readonly triple: string;
  readonly leftOut: readonly string[];
}

const TARGETS: readonly Target[] = [
  { name: 'linux-x64', triple: 'x86_64-conda-linux-gnu', leftOut: [] },
  // The CPU's kernels are x64 code.
  { name: 'linux-arm64', triple: 'aarch64-conda-linux-gnu', leftOut: ['cpu'] },
];

/** Its C library is glibc 2.28, the oldest that Node 20 runs on. */
const TOOLCHAIN = [
  ...['gxx_impl_linux-64=14', 'sysroot_linux-64=2.28'],
  ...['gxx_impl_linux-aarch64=14', 'sysroot_linux-aarch64=2.28'],
  'patchelf',
];

/** The C++ library is linked in and hidden, since a user's may be older. Only the parts in use are kept. */
const PORTABLE_FLAGS = [
  ...['-s', '-static-libstdc++', '-static-libgcc', '-ffunction-sections', '-fdata-sections'],
  '-Wl,--gc-sections,--exclude-libs,ALL',
];

export function hasAddon(folder: string): boolean {
  return existsSync(join(folder, 'native'));
}

/** Takes the addon that the build made for this machine, if it made one. */
export function copyHostAddon(folder: string, staged: string): void {
  const built = join(folder, 'build');
  if (existsSync(built))
    cpSync(built, join(staged, 'prebuilds', `${process.platform}-${process.arch}`), { recursive: true });
}

/** Compiles the addon for every target. It needs x64 Linux. */
export function compilePortableAddons(folder: string, staged: string): void {
  const name = basename(folder);
  const programs = join(capture([join(ROOT, 'tools/conda-prefix'), 'toolchain', ...TOOLCHAIN]).trim(), 'bin');
  for (const target of TARGETS.filter(({ leftOut }) => !leftOut.includes(name))) {
    const destination = join(staged, 'prebuilds', target.name);
    const env = { ...process.env, CXX: join(programs, `${target.triple}-g++`), CXXFLAGS: PORTABLE_FLAGS.join(' ') };
    run(['pnpm', 'exec', 'tsdnn-build-addon', name, destination], { cwd: folder, env });
    // The compiler makes the addon search for libraries in the toolchain's folder.
    run([join(programs, 'patchelf'), '--remove-rpath', join(destination, `${name}.node`)]);
  }
}

// Finds WebGPU: the runtime's own, or in Node the optional `webgpu` package, which is Chrome's library Dawn.
import { UnavailableError } from '@tsdnn/core';

/** A name in a variable keeps bundlers from looking for the package. */
export const DAWN_PACKAGE = 'webgpu';

/** Bounds checks stay on, as in a browser. */
const DAWN_FEATURES = [
  // Kernels write local memory before they read it.
  'disable_workgroup_init',
  // Subgroup matrices are experimental, and need the other two under Vulkan.
  'allow_unsafe_apis',
  'use_vulkan_memory_model',
  'vulkan_enable_f16_on_nvidia',
];

const DAWN_OPTIONS = [`enable-dawn-features=${DAWN_FEATURES.join()}`, 'disable-dawn-features=timestamp_quantization'];

const VULKAN_DRIVER_VARIABLES = ['VK_DRIVER_FILES', 'VK_ICD_FILENAMES', 'VK_ADD_DRIVER_FILES'];

/** It is kept for good, since Node crashes if it is collected while a device lives. */
let dawn: Promise<GPU> | undefined;

export function isNode(): boolean {
  return Boolean(globalThis.process?.versions?.node);
}

export function runtimeGpu(): GPU | undefined {
  return (globalThis as { navigator?: { gpu?: GPU } }).navigator?.gpu;
}

export async function findGpu(): Promise<GPU> {
  const own = runtimeGpu();
  if (own) return own;
  if (!isNode()) {
    throw new UnavailableError('this page has no WebGPU: it needs a browser that offers it, and https or localhost');
  }
  dawn ??= loadDawn();
  return dawn;
}

async function loadDawn(): Promise<GPU> {
  let create: (options: string[]) => GPU;
  try {
    ({ create } = await import(/* @vite-ignore */ /* webpackIgnore: true */ DAWN_PACKAGE));
  } catch (cause) {
    const isMissing = (cause as { code?: string }).code === 'ERR_MODULE_NOT_FOUND';
    const problem = isMissing ? `is not installed: run \`npm install ${DAWN_PACKAGE}\`` : `did not load: ${cause}`;
    throw new UnavailableError(`in Node, WebGPU needs the package ${DAWN_PACKAGE}, which ${problem}`, { cause });
  }
  // Dawn would find that out too, but would print warnings whenever devices are listed.
  if (process.platform === 'linux' && !hasVulkanDriver()) {
    throw new UnavailableError(
      "WebGPU found no adapter. Install your GPU's Vulkan driver and the loader (on Debian and Ubuntu, libvulkan1). " +
        'Without a GPU, `tools/with-runtimes COMMAND` in the tsdnn repository provides both.',
    );
  }
  return create(DAWN_OPTIONS);
}

/** Looks where the Vulkan loader looks for the manifests of drivers. */
function hasVulkanDriver(): boolean {
  const { env } = process;
  if (VULKAN_DRIVER_VARIABLES.some((name) => env[name])) return true;
  const folders = [
    env.XDG_CONFIG_HOME || `${env.HOME}/.config`,
    env.XDG_CONFIG_DIRS || '/etc/xdg',
    env.XDG_DATA_HOME || `${env.HOME}/.local/share`,
    env.XDG_DATA_DIRS || '/usr/local/share:/usr/share',
    '/etc:/usr/local/etc:/run/opengl-driver/share',
  ].flatMap((list) => list.split(':'));
  const { existsSync } = process.getBuiltinModule('node:fs');
  return folders.some((folder) => existsSync(`${folder}/vulkan/icd.d`));
}

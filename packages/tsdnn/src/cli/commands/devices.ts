// `tsdnn devices`: what can be opened, and why an engine offers nothing.
import { type DeviceInfo, TsdnnError } from '@tsdnn/core';
import type { Command } from 'commander';
import { ADAPTERS } from '../../adapters.js';
import { listDevices } from '../../engines.js';
import type { Adapter } from '../../portable-adapters.js';
import { formatTable, type Terminal } from '../terminal.js';

const GIBIBYTE = 2 ** 30;

export function addDevicesCommand(program: Command, terminal: Terminal): void {
  program
    .command('devices')
    .description('list the devices, each under the engine name that opens it')
    .option('--json', 'print a JSON array')
    .action(async ({ json }: { readonly json?: boolean }) => {
      const devices = await listDevices();
      if (json) return terminal.write(JSON.stringify(devices, undefined, 2));
      terminal.write(formatTable([['ENGINE', 'KIND', 'NAME', 'MEMORY', 'DRIVER'], ...devices.map(toRow)]));
      for (const adapter of ADAPTERS.filter(({ isLayer }) => !isLayer)) {
        if ((await adapter.listDevices()).length === 0) await explainAbsence(adapter, terminal);
      }
    });
}

function toRow({ engine, kind, name, memoryBytes, driver }: DeviceInfo): string[] {
  const memory = Number.isFinite(memoryBytes) ? `${(memoryBytes / GIBIBYTE).toFixed(1)} GiB` : 'unknown';
  return [engine, kind, name, memory, driver];
}

/** An empty list gives no reason, but the error of opening does. */
async function explainAbsence(adapter: Adapter, terminal: Terminal): Promise<void> {
  try {
    (await adapter.open(0, {})).dispose();
  } catch (error) {
    if (!(error instanceof TsdnnError)) throw error;
    terminal.write(`\nNot available: ${adapter.name}, because ${error.message}`);
  }
}

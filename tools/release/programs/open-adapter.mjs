// Opens the adapter that the command line names.
const [name] = process.argv.slice(2);
const adapter = await import(`@tsdnn/${name}`);

export const engine = await (adapter.openCpuEngine ?? adapter.openWasmEngine)();

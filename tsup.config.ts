// The build of every package. tsup finds this file from the package's folder; entry points are its arguments.
import { defineConfig } from 'tsup';

export default defineConfig({ format: 'esm', target: 'node20', dts: true, clean: true, removeNodeProtocol: false });

// Where the package's own batch files lie.
import { fileURLToPath } from 'node:url';

/** It is beside both `src` and `dist`. */
export const BATCH_FOLDER: string = fileURLToPath(new URL('../batches', import.meta.url));

// Uses tsdnn from an ES module.
import * as tsdnn from 'tsdnn';
import recognize from './recognize.cjs';

await recognize(tsdnn);

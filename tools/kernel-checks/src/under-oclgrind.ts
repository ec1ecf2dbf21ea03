// A program for a process whose OpenCL driver is Oclgrind. It prints what it ran as JSON; Oclgrind reports on stderr.
// With the argument `overrun` it runs a faulty kernel in place of the sample, which shows that reports get through.
import { openOclEngine } from '@tsdnn/ocl';
import { runOverrun } from './overrun.js';
import { runSample } from './sample.js';

await using engine = await openOclEngine();
const kernels = await (process.argv[2] === 'overrun' ? runOverrun : runSample)(engine);
console.log(JSON.stringify({ device: engine.device.name, kernels }));

// The program that holds a device for a worker thread.
import { packError, type Reply, type Request } from './remote/protocol.js';
import { DeviceService } from './remote/service.js';

const service = new DeviceService();

process.on('message', async ({ serial, method, parameters }: Request) => {
  let reply: Reply;
  try {
    reply = { serial, result: await Reflect.apply(service[method], service, parameters) };
  } catch (error) {
    reply = { serial, error: packError(error) };
  }
  // The worker may be gone by now, and a callback makes that no error.
  process.send?.(reply, () => undefined);
});

process.on('disconnect', () => process.exit());

// Ctrl-C reaches the whole process group, and what follows is for the program to decide.
process.on('SIGINT', () => undefined);

// Turns a PNG of one line of text into the model's input.
import { readFile } from 'node:fs/promises';
import { PNG } from 'pngjs';
import { type HostTensor, InvalidArgumentError } from 'tsdnn';
import { lineTensor } from './recognition.js';

export async function loadPicture(path: string): Promise<HostTensor<Float32Array>> {
  return lineTensor(path, await readPng(path));
}

async function readPng(path: string): Promise<PNG> {
  try {
    return PNG.sync.read(await readFile(path));
  } catch (cause) {
    throw new InvalidArgumentError(path, `cannot read it as a PNG picture (${(cause as Error).message})`, { cause });
  }
}

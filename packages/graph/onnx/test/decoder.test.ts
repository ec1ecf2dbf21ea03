// A quantised decoder whose cache stays on the device, against ONNX Runtime.
import { type HostTensor, Memory } from '@tsdnn/core';
import { relativeL2 } from '@tsdnn/reference';
import { Tensor } from 'onnxruntime-node';
import { expect, it } from 'vitest';
import { compilesQuickly, testEngines } from '../../../../tools/test/engines.js';
import { loadOnnx } from '../src/index.js';
import { decoderBytes } from './decoder.js';
import { floats, longs, openPeer } from './support.js';

const bytes = decoderBytes({ layers: 1, heads: 4, groups: 2, channels: 16, inner: 96, vocabulary: 50 });

// Drivers would take seconds for its three plans.
it.each(testEngines.filter(compilesQuickly))('decodes on $name', async ({ open }) => {
  await using engine = await open();
  using model = await loadOnnx(bytes, { engine });
  const peer = await openPeer(bytes);
  const empty = floats([1, 2, 0, 16]);
  let ours: (Memory | HostTensor)[] = [empty, empty];
  let theirs = ours.map(() => new Tensor('float32', empty.data, empty.shape) as Tensor);
  let total = 0;
  for (const tokens of [[7, 3, 41], [9], [0], [5]]) {
    total += tokens.length;
    const [ids, mask] = [tokens, new Array(total).fill(1)].map((values) => longs(values, [1, values.length]));
    const [peerIds, peerMask] = [ids, mask].map(({ data, shape }) => new Tensor('int64', data as BigInt64Array, shape));
    const got = await model.run({ ids, mask, 'past 0': ours[0], 'past 1': ours[1] }, { outputs: 'device' });
    const wanted = await peer.run({ ids: peerIds, mask: peerMask, 'past 0': theirs[0], 'past 1': theirs[1] });
    expect(relativeL2((await got.logits.read()) as Float32Array, wanted.logits.data as Float32Array)).toBeLessThan(
      1e-5,
    );
    for (const old of ours) if (old instanceof Memory) old.dispose();
    [ours, theirs] = [
      [got['present 0'], got['present 1']],
      [wanted['present 0'], wanted['present 1']],
    ];
  }
  await peer.release();
});

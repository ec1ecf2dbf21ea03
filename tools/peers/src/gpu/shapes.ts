// The sizes that the GPU suite measures.
import type { DataType, Shape } from '@tsdnn/core';

export const SQUARE: Shape = [4096, 4096, 4096];

/** Rows, depth and columns, from one decoded token to a long prompt. */
export const TRANSFORMER_PRODUCTS: readonly (readonly [Shape, string])[] = [
  [[1, 4096, 14_336], 'Llama 3 8B, up'],
  [[1, 14_336, 4096], 'Llama 3 8B, down'],
  [[1, 768, 50_304], 'GPT-2, logits'],
  [[4, 4096, 6144], 'Llama 3 8B, QKV'],
  [[8, 2048, 8192], 'Llama 3.2 1B, up'],
  [[16, 4096, 4096], 'Llama 3 8B, output'],
  [[32, 11_008, 4096], 'Llama 2 7B, down'],
  [[64, 5120, 13_824], 'Llama 2 13B, up'],
  [[77, 768, 3072], 'CLIP text, up'],
  [[128, 384, 1536], 'MiniLM, up'],
  [[197, 768, 2304], 'ViT-B, QKV'],
  [[256, 4096, 4096], 'Llama 3 8B, output'],
  [[384, 3072, 768], 'BERT base, down'],
  [[512, 1024, 4096], 'BERT large, up'],
  [[1024, 1600, 6400], 'GPT-2 XL, up'],
  [[1500, 1280, 1280], 'Whisper large, output'],
  [[2048, 4096, 14_336], 'Llama 3 8B, up'],
  [[4096, 1536, 384], 'MiniLM, down'],
  [[8192, 768, 3072], 'BERT base, up'],
  [[8192, 8192, 2048], 'Llama 3.2 1B, down'],
];

/** Input channels and size, output channels, kernel and stride, with the stride in the 3x3 layers as torchvision has it. */
export const RESNET_LAYERS: readonly Shape[] = [
  [3, 224, 64, 7, 2],
  [64, 56, 64, 1, 1],
  [64, 56, 64, 3, 1],
  [64, 56, 256, 1, 1],
  [256, 56, 64, 1, 1],
  // Each later stage starts on a picture of twice its size.
  ...[128, 256, 512].flatMap((width, stage) => {
    const size = 28 / 2 ** stage;
    return [
      [2 * width, 2 * size, width, 1, 1],
      [width, 2 * size, width, 3, 2],
      [2 * width, 2 * size, 4 * width, 1, 2],
      [width, size, 4 * width, 1, 1],
      [4 * width, size, width, 1, 1],
      [width, size, width, 3, 1],
    ];
  }),
];

/** Batch, heads, tokens and channels, and whether it is causal. */
export const ATTENTIONS: readonly (readonly [DataType, Shape, boolean])[] = [
  ['f16', [4, 32, 2048, 128], false],
  ['f16', [4, 32, 2048, 128], true],
  ['bf16', [1, 32, 4096, 128], true],
  ['f16', [8, 16, 1024, 64], true],
  ['f16', [32, 12, 512, 64], false],
  ['bf16', [64, 12, 197, 64], false],
];

/** Far larger than any cache. */
export const STREAMS: readonly (readonly [DataType, Shape])[] = [
  ['f16', [16_384, 4096]],
  ['f32', [49_152, 768]],
];

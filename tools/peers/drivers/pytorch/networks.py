"""resnet50 and BERT with the weights of their ONNX exports. Each function gives one run on the inputs."""

from functools import cache

import torch
import torch.nn.functional as functional
from onnx_file import read_weights
from timing import DEVICE, Run

# MiniLM's.
HEADS, EPSILON = 12, 1e-12

weights_of = cache(read_weights)


def resnet50(path: str, dtype: torch.dtype, image: torch.Tensor) -> Run:
    """torchvision's. The export has folded the batch norms, which here only add their convolution's bias."""
    from torchvision.models import resnet50 as build  # Slow to import.

    with DEVICE:
        model = build(weights=None).eval()
    weights = weights_of(path)
    convolutions = [module for module in model.modules() if isinstance(module, torch.nn.Conv2d)]
    norms = [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    for convolution, norm, (filters, bias) in zip(convolutions, norms, weights["Conv"], strict=True):
        convolution.weight.copy_(filters)
        norm.bias.copy_(bias)
        norm.running_var.fill_(1 - norm.eps)
    for parameter, values in zip(model.fc.parameters(), weights["Gemm"][0], strict=True):
        parameter.copy_(values)
    model.to(dtype=dtype, memory_format=torch.channels_last)
    image = image.contiguous(memory_format=torch.channels_last)
    return lambda: model(image)


def bert(path: str, dtype: torch.dtype, tokens: torch.Tensor, mask: torch.Tensor) -> Run:
    """The kernels of transformers' BertModel with its sdpa attention."""
    weights = {
        kind: [[tensor.to(DEVICE, dtype) for tensor in node] for node in nodes]
        for kind, nodes in weights_of(path).items()
    }
    [words], [types], [positions] = weights["Gather"]
    pairs = zip(weights["MatMul"], weights["Add"], strict=True)
    linears = [(matrix.mT.contiguous(), bias) for [matrix], [bias] in pairs]

    def run() -> torch.Tensor:
        next_linear, next_norm = iter(linears).__next__, iter(weights["LayerNormalization"]).__next__

        def linear(x: torch.Tensor) -> torch.Tensor:
            return functional.linear(x, *next_linear())

        def norm(x: torch.Tensor) -> torch.Tensor:
            return functional.layer_norm(x, x.shape[-1:], *next_norm(), EPSILON)

        hidden = norm(functional.embedding(tokens, words) + types[0] + positions[: tokens.shape[1]])
        bias = torch.zeros_like(mask, dtype=dtype).masked_fill_(mask == 0, -torch.inf)[:, None, None]
        for _ in range(len(weights["LayerNormalization"]) // 2):
            heads = [linear(hidden).unflatten(-1, (HEADS, -1)).transpose(1, 2) for _ in "qkv"]
            attended = functional.scaled_dot_product_attention(*heads, bias).transpose(1, 2).flatten(2)
            hidden = norm(linear(attended) + hidden)
            hidden = norm(linear(functional.gelu(linear(hidden))) + hidden)
        return hidden

    return run


NETWORKS = {"resnet50": resnet50, "minilm-l6": bert}

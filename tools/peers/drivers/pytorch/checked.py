"""The problems of src/gpu/problems.ts. Each is timed as a CUDA graph, and also computed in strict f32 as the reference."""

import json
import math

import torch
import torch.nn.functional as functional
from networks import NETWORKS
from timing import DEVICE, Run, RunBatch, awaited, captured, enqueued, fastest

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16, "s64": torch.int64}
CHANNELS_FIRST, CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)

# The ways to spell a problem, by name.
Spellings = dict[str, Run]


def read_tensor(source: dict) -> torch.Tensor:
    """The file's values, repeated until they fill the shape."""
    with open(source["file"], "rb") as file:
        pattern = torch.frombuffer(bytearray(file.read()), dtype=DTYPES[source["dtype"]]).to(DEVICE)
    count = math.prod(source["shape"])
    return pattern.repeat(math.ceil(count / len(pattern)))[:count].view(source["shape"])


def matmul(_work: dict, src: torch.Tensor, weights: torch.Tensor) -> Spellings:
    transposed = weights.mT.contiguous().mT
    return {"weights as given": lambda: src @ weights, "weights transposed": lambda: src @ transposed}


def convolution(work: dict, src: torch.Tensor, weights: torch.Tensor, bias=None, addend=None) -> Spellings:
    src, weights = src.permute(CHANNELS_FIRST), weights.contiguous(memory_format=torch.channels_last)

    def run() -> torch.Tensor:
        dst = functional.conv2d(src, weights, bias, work["stride"], work["padding"]).permute(CHANNELS_LAST)
        return dst if addend is None else dst.add_(addend).relu_()

    return {"channels last": run}


def attention(work: dict, *operands: torch.Tensor) -> Spellings:
    return {"its own choice": lambda: functional.scaled_dot_product_attention(*operands, is_causal=work["isCausal"])}


SPELLINGS = {
    "matmul": matmul,
    "convolution": convolution,
    "attention": attention,
    "softmax": lambda _, src: {"softmax": lambda: src.softmax(-1)},
    "layerNorm": lambda _, src, *affine: {"norm": lambda: functional.layer_norm(src, src.shape[-1:], *affine)},
    "chain": lambda _, src, scale, shift: {"chain": lambda: functional.silu(src * scale + shift)},
    "transpose": lambda _, src: {"transpose": lambda: src.mT.contiguous()},
    "network": lambda work, *inputs: {"eager": NETWORKS[work["network"]](work["path"], work["dtype"], *inputs)},
}


def load_checked(request: dict) -> tuple[str, RunBatch]:
    """Answers with samples of the reference, and of its own result unless it is timed on a copy."""
    work, repeats = request["work"], request["repeats"]
    tensors = [read_tensor(source) for source in request["sources"]]
    positions = torch.tensor(request["samples"], device=DEVICE)

    def spell(dtype: torch.dtype) -> Spellings:
        operands = (tensor.to(dtype) if tensor.is_floating_point() else tensor for tensor in tensors)
        return SPELLINGS[work["kind"]]({**work, "dtype": dtype}, *operands)

    def sample(spellings: Spellings) -> list[str]:
        # JSON has no NaN.
        return [str(value) for value in next(iter(spellings.values()))().flatten()[positions].tolist()]

    # The reference runs once, so no algorithm is worth a search.
    torch.backends.cudnn.benchmark = False
    answer = {"reference": sample(spell(torch.float32))}
    torch.backends.cudnn.benchmark = True
    if request["againstCopy"]:
        dst = torch.empty_like(tensors[0])
        spellings = {"copy": lambda: dst.copy_(tensors[0])}
    else:
        spellings = spell(DTYPES[request["dtype"]])
        answer["result"] = sample(spellings)
    time = awaited if work["kind"] == "network" else enqueued
    implementation, run_batch = fastest({name: time(captured(run, repeats)) for name, run in spellings.items()}, 2)
    return json.dumps({**answer, "implementation": implementation}), run_batch

"""benchdnn's problems and resnet50 in strict f32, as src/races/torch.ts describes them."""

import torch
import torch.nn.functional as functional
from timing import DEVICE, Run, RunBatch, awaited, captured, enqueued, fastest

CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


def random_tensor(layout: dict | None) -> torch.Tensor | None:
    if layout is None:
        return None
    if layout["strides"] is None:
        return torch.empty(layout["shape"], device=DEVICE).uniform_(-1, 1)
    return torch.empty_strided(layout["shape"], layout["strides"], device=DEVICE).uniform_(-1, 1)


def load_matmul(problem: dict) -> tuple[str, RunBatch]:
    src, weights, bias, dst = (random_tensor(problem.get(name)) for name in ("src", "weights", "bias", "dst"))

    def product(right: torch.Tensor) -> Run:
        if bias is None:
            return lambda: torch.matmul(src, right, out=dst)
        if dst.dim() == 2:
            # cuBLASLt fuses a bias only if it is a vector.
            row = bias[0] if bias.shape[0] == 1 else bias
            return lambda: torch.addmm(row, src, right, out=dst)
        return lambda: torch.matmul(src, right, out=dst).add_(bias)

    layouts = {"weights as given": weights}
    if problem["weights"]["strides"] is None:
        layouts["weights transposed"] = weights.mT.contiguous().mT
    return fastest({name: enqueued(product(right)) for name, right in layouts.items()})


def load_convolution(problem: dict) -> tuple[str, RunBatch]:
    if problem["dst"]["strides"] is not None:
        raise ValueError("a convolution chooses its destination's layout itself; expected --dtag=any")
    src, weights, bias = (random_tensor(problem.get(name)) for name in ("src", "weights", "bias"))
    groups = 1
    if weights.dim() > src.dim():
        groups, weights = weights.shape[0], weights.flatten(0, 1)
    convolve = (functional.conv1d, functional.conv2d, functional.conv3d)[src.dim() - 3]

    # PyTorch pads both ends alike. That differs from the problem only if it changes the output's size,
    # and then the source is padded here, outside the timing.
    padding = problem["padding"]
    ends = list(zip(padding, problem["paddingEnd"], problem["strides"]))
    if not all(0 <= before - after < stride for before, after, stride in ends):
        src = functional.pad(src, [size for before, after, _ in reversed(ends) for size in (before, after)])
        padding = 0

    def convolution(source: torch.Tensor, filters: torch.Tensor) -> Run:
        return lambda: convolve(source, filters, bias, problem["strides"], padding, problem["dilations"], groups)

    runs = {"as given": convolution(src, weights)}
    if src.dim() in CHANNELS_LAST and problem["src"]["strides"] is None and problem["weights"]["strides"] is None:
        layout = CHANNELS_LAST[src.dim()]
        runs["channels last"] = convolution(*(tensor.contiguous(memory_format=layout) for tensor in (src, weights)))
    shape = list(runs["as given"]().shape)
    if shape != problem["dst"]["shape"]:
        raise ValueError(f"the result is {shape}; expected {problem['dst']['shape']}")
    return fastest({name: enqueued(run) for name, run in runs.items()})


def load_resnet50(problem: dict) -> tuple[str, RunBatch]:
    from torchvision.models import resnet50  # Only this race needs torchvision.

    image = torch.empty(problem["shape"]).uniform_(-1, 1)

    def inference(layout: torch.memory_format) -> Run:
        model = resnet50(weights=None).eval().to(DEVICE, memory_format=layout)
        staged = image.to(DEVICE, copy=True)

        def eager() -> torch.Tensor:
            return model(staged.contiguous(memory_format=layout))

        forward = captured(eager) if problem["graph"] else eager

        # From host memory to host memory, like the other side.
        def run() -> torch.Tensor:
            staged.copy_(image)
            return forward().cpu()

        return run

    layouts = {"contiguous": torch.contiguous_format, "channels last": torch.channels_last}
    return fastest({name: awaited(inference(layout)) for name, layout in layouts.items()})

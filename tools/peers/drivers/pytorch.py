"""PyTorch's side of a race, in strict f32: pytorch.py DEVICE THREADS.

src/side.ts has the protocol, and src/races/torch.ts writes the descriptions.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable

import torch
import torch.nn.functional as functional

ANSWER_DESCRIPTOR = 3
# Enough for cuDNN to choose its algorithms and for the allocator to settle.
TRIAL_RUNS = 10
CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}

DEVICE = torch.device(sys.argv[1])

Run = Callable[[], object]
# Does a number of runs, and gives the milliseconds that one took.
RunBatch = Callable[[int], float]


def synchronize() -> None:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize(DEVICE)


def enqueued(run: Run) -> RunBatch:
    """Times runs that are all enqueued before one wait."""

    def run_batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            run()
        synchronize()
        return (time.perf_counter() - start) * 1000 / count

    return run_batch


def awaited(run: Run) -> RunBatch:
    """Takes the median of runs that are each waited for."""
    run_batch = enqueued(run)
    return lambda count: statistics.median(run_batch(1) for _ in range(count))


def fastest(candidates: dict[str, RunBatch]) -> tuple[str, RunBatch]:
    """PyTorch has no `any`, so a short trial chooses the layout for it."""
    for run_batch in candidates.values():
        run_batch(TRIAL_RUNS)
    return min(candidates.items(), key=lambda candidate: min(candidate[1](TRIAL_RUNS) for _ in range(3)))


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


def captured(run: Run) -> Run:
    """Records `run` as a CUDA graph. The result replays it, and gives the same output tensor each time."""
    # Capture cannot choose algorithms or create handles, so earlier runs on another stream must have done so.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(TRIAL_RUNS):
            run()
    synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = run()

    # The graph holds only addresses, so `run` is kept for the tensors that it owns.
    def replay(_owner: Run = run) -> object:
        graph.replay()
        return output

    return replay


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


LOADERS = {"matmul": load_matmul, "conv": load_convolution, "resnet50": load_resnet50}


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(int(sys.argv[2]))
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.conv.fp32_precision = "ieee"
    torch.backends.cuda.matmul.fp32_precision = "ieee"
    if DEVICE.type == "cuda":
        torch.cuda.set_device(DEVICE.index or 0)

    run_batch = None
    for line in sys.stdin:
        verb, _, argument = line.partition(" ")
        try:
            if verb == "load":
                run_batch = None  # Frees the last problem's memory first.
                problem = json.loads(argument)
                layout, run_batch = LOADERS[problem["kind"]](problem)
                answer = f"ok {torch.__version__}, {layout}"
            else:
                answer = f"ok {run_batch(int(argument))}"
        except Exception as error:  # The race reports it and goes on to the next problem.
            answer = f"error {' '.join(str(error).split())}"
        os.write(ANSWER_DESCRIPTOR, f"{answer}\n".encode())


if __name__ == "__main__":
    main()

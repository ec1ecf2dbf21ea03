"""The ways to time PyTorch, on the device that the command line names."""

import statistics
import sys
import time
from collections.abc import Callable

import torch

# Enough for cuDNN to choose its algorithms and for the allocator to settle.
SETTLING_RUNS = 3
TRIAL_RUNS = 10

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


def fastest(candidates: dict[str, RunBatch], runs: int = TRIAL_RUNS) -> tuple[str, RunBatch]:
    """PyTorch has no `any`, so a short trial chooses the layout for it."""
    for run_batch in candidates.values():
        run_batch(runs)
    name = min(candidates, key=lambda name: min(candidates[name](runs) for _ in range(3)))
    return f"{torch.__version__}, {name}", candidates[name]


def captured(run: Run, repeats: int = 1) -> Run:
    """Records `repeats` runs as a CUDA graph. The result replays it, and gives the same output tensor each time."""
    if DEVICE.type != "cuda":
        return lambda: [run() for _ in range(repeats)][-1]
    # Capture cannot choose algorithms or create handles, so earlier runs on another stream must have done so.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(SETTLING_RUNS):
            run()
    synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(repeats - 1):
            run()
        output = run()

    # The graph holds only addresses, so `run` is kept for the tensors that it owns.
    def replay(_owner: Run = run) -> object:
        graph.replay()
        return output

    return replay

"""PyTorch's side of a race: python3 pytorch DEVICE THREADS. src/side.ts has the protocol."""

import json
import os
import sys

import torch
from checked import load_checked
from strict import load_convolution, load_matmul, load_resnet50
from timing import DEVICE

ANSWER_DESCRIPTOR = 3

LOADERS = {"matmul": load_matmul, "conv": load_convolution, "resnet50": load_resnet50, "checked": load_checked}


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
                text, run_batch = LOADERS[problem["kind"]](problem)
                answer = f"ok {text}"
            else:
                answer = f"ok {run_batch(int(argument))}"
        except Exception as error:  # The race reports it and goes on to the next problem.
            answer = f"error {' '.join(str(error).split())}"
        os.write(ANSWER_DESCRIPTOR, f"{answer}\n".encode())


if __name__ == "__main__":
    main()

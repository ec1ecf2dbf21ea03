"""Reads the f32 weights of an ONNX file, so that PyTorch runs the same network without the onnx package."""

import math
from collections import defaultdict
from pathlib import Path

import torch

# Field numbers and codes of onnx.proto.
MODEL_GRAPH, GRAPH_NODE, GRAPH_INITIALIZER, NODE_INPUT, NODE_TYPE = 7, 1, 5, 1, 4
TENSOR_DIMS, TENSOR_TYPE, TENSOR_NAME, TENSOR_RAW, TENSOR_EXTERNAL, ENTRY_KEY, ENTRY_VALUE = 1, 2, 8, 9, 13, 1, 2
FLOAT = 1
VARINT, FIXED_BYTES = 0, {1: 8, 5: 4}


def fields_of(message: bytes) -> dict[int, list]:
    """Each field's values: integers, or bytes."""
    fields, at = defaultdict(list), 0

    def varint() -> int:
        nonlocal at
        value, shift = 0, 0
        while True:
            byte, at = message[at], at + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    while at < len(message):
        number, wire_type = divmod(varint(), 8)
        if wire_type == VARINT:
            fields[number].append(varint())
        else:
            length = FIXED_BYTES.get(wire_type) or varint()
            fields[number].append(message[at : at + length])
            at += length
    return fields


def read_tensor(fields: dict[int, list], folder: Path) -> torch.Tensor:
    shape = fields[TENSOR_DIMS]
    entries = {entry[ENTRY_KEY][0]: entry[ENTRY_VALUE][0].decode() for entry in map(fields_of, fields[TENSOR_EXTERNAL])}
    if entries:
        with open(folder / entries[b"location"], "rb") as file:
            file.seek(int(entries.get(b"offset", 0)))
            data = file.read(math.prod(shape) * torch.float32.itemsize)
    else:
        [data] = fields[TENSOR_RAW]
    return torch.frombuffer(bytearray(data), dtype=torch.float32).view(shape)


def read_weights(path: str) -> dict[str, list[list[torch.Tensor]]]:
    """By type of op, the weights of each node that has any, in the file's order. Scalars do not count."""
    graph = fields_of(fields_of(Path(path).read_bytes())[MODEL_GRAPH][0])
    tensors = {
        fields[TENSOR_NAME][0]: read_tensor(fields, Path(path).parent)
        for fields in map(fields_of, graph[GRAPH_INITIALIZER])
        if fields[TENSOR_TYPE] == [FLOAT] and fields[TENSOR_DIMS]
    }
    weights = defaultdict(list)
    for node in map(fields_of, graph[GRAPH_NODE]):
        if own := [tensors[name] for name in node[NODE_INPUT] if name in tensors]:
            weights[node[NODE_TYPE][0].decode()].append(own)
    return weights

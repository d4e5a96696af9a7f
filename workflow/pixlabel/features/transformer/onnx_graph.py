"""A graph in ONNX's format. Its few messages are encoded here, because `onnx` takes half a second to import.

The numbers of the fields are those of onnx.proto.
"""

import struct
from collections.abc import Sequence

import numpy as np

from pixlabel.core.grid import Array

MICROSOFT = "com.microsoft"  # the domain of ONNX Runtime's own operators
_IR_VERSION, _OPERATOR_SETS = 8, {"": 17, MICROSOFT: 1}
_TENSOR_TYPES = {np.dtype(np.float32): 1, np.dtype(np.int8): 3}
_FLOAT, _INTEGER = 1, 2  # the types of attributes

Encoded = list[bytes]  # joined only once, since the weights are large


class Graph:
    def __init__(self) -> None:
        self._fields: list[tuple[int, Encoded]] = []

    def node(self, operator: str, *inputs: str | Array, domain: str = "", **attributes: float) -> str:
        return self.nodes(1, operator, *inputs, domain=domain, **attributes)[0]

    def nodes(
        self, count: int, operator: str, *inputs: str | Array, domain: str = "", **attributes: float
    ) -> list[str]:
        """The names of an operator's outputs. An array among its inputs becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"node {len(self._fields)}.{index}" for index in range(count)]
        fields = [
            *((1, name) for name in names),
            *((2, name) for name in outputs),
            (4, operator),
            (7, domain),
        ]
        self._fields.append((1, _message(*fields, *((5, _attribute(*each)) for each in attributes.items()))))
        return outputs

    def model(self, inputs: Sequence[str], output: str) -> bytes:
        """They are float32, of any shape."""
        floats = _message((1, _message((1, _TENSOR_TYPES[np.dtype(np.float32)]))))
        ends = [*((11, name) for name in inputs), (12, output)]
        graph = _message(*self._fields, *((end, _message((1, name), (2, floats))) for end, name in ends))
        sets = ((8, _message((1, domain), (2, version))) for domain, version in _OPERATOR_SETS.items())
        return b"".join(_message((1, _IR_VERSION), (7, graph), *sets))

    def _constant(self, values: Array) -> str:
        name, sides = f"constant {len(self._fields)}", ((1, side) for side in values.shape)
        self._fields.append(
            (5, _message(*sides, (2, _TENSOR_TYPES[values.dtype]), (8, name), (9, [values.tobytes()])))
        )
        return name


def _attribute(name: str, value: float) -> Encoded:
    return _message(
        (1, name), *([(2, value), (20, _FLOAT)] if isinstance(value, float) else [(3, value), (20, _INTEGER)])
    )


def _message(*fields: tuple[int, float | str | Encoded]) -> Encoded:
    encoded: Encoded = []
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3), _varint(value)
        elif isinstance(value, float):
            encoded += _varint(number << 3 | 5), struct.pack("<f", value)
        else:
            pieces = [value.encode()] if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2), _varint(sum(map(len, pieces))), *pieces
    return encoded


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)

"""Parameter values. Those in a file stay there until a kernel needs them."""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from pirtool.ops.errors import InputError, UnsupportedError
from pirtool.ops.types import ITEM_SIZES, Array, TensorType, product

_CHUNK = 1 << 20


class WeightsFile:
    """A file of tensors, mapped into memory on first use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._mapped: mmap.mmap | None = None

    def mapped(self) -> mmap.mmap:
        if self._mapped is None:
            with self.path.open("rb") as file:
                self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return self._mapped


@dataclass(frozen=True)
class StoredTensor:
    file: WeightsFile
    offset: int
    type: TensorType

    def array(self) -> Array:
        if self.type.dtype == "bfloat16":
            raise UnsupportedError(f"{self.file.path}: bfloat16 weights can be translated but not run")
        flat = np.frombuffer(self.file.mapped(), self.type.dtype, self.type.size or 0, self.offset)
        return flat.reshape([dim or 0 for dim in self.type.shape])

    def chunks(self) -> Iterator[bytes]:
        """The data, read piecewise so that copying it needs no memory to speak of."""
        left = byte_size(self.type)
        with self.file.path.open("rb") as file:
            file.seek(self.offset)
            while left:
                if not (chunk := file.read(min(left, _CHUNK))):
                    raise InputError(f"{self.file.path}: the file changed while it was being read")
                left -= len(chunk)
                yield chunk


Weight: TypeAlias = Array | StoredTensor
Weights: TypeAlias = dict[str, Weight]


def byte_size(type: TensorType) -> int:
    return (product(type.shape) or 0) * ITEM_SIZES[type.dtype]


def weight_type(weight: Weight) -> TensorType:
    return weight.type if isinstance(weight, StoredTensor) else TensorType(weight.dtype.name, weight.shape)


def weight_array(weight: Weight) -> Array:
    """The values, aligned: a record may start at any byte, and NumPy is slow on such data."""
    array = weight.array() if isinstance(weight, StoredTensor) else weight
    return array if array.flags.aligned else array.copy()


def same_values(a: Weight, b: Weight) -> bool:
    return a is b or np.array_equal(weight_array(a), weight_array(b), equal_nan=True)


def weight_chunks(weight: Weight) -> Iterator[bytes]:
    if isinstance(weight, StoredTensor):
        yield from weight.chunks()
    else:
        yield weight.astype(weight.dtype.newbyteorder("<"), copy=False).tobytes()

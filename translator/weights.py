"""Parameter values. Those in a file stay there until a kernel needs them."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from pirtool.ops.core.errors import InputError, UnsupportedError
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import ITEM_SIZES, Array, TensorType, product

_CHUNK = 1 << 20
_HUGE_PAGE = 1 << 21
# A diff reads each weight once for each side. What is read more often is in a loop, or being run again.
_READS_BEFORE_KEEPING = 2


class WeightsFile:
    """A file of tensors, mapped into memory. The mapping outlives a later replacement of the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            self._identity = os.fstat(file.fileno())
            # A mapping keeps a file open, and a Paddle 1.x folder may have thousands of small ones.
            is_small = self._identity.st_size <= _CHUNK
            self.mapped = file.read() if is_small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def is_at(self, path: Path) -> bool:
        return os.path.samestat(self._identity, path.stat())

    def release(self, offset: int, size: int) -> None:
        """Give back the pages of data that has been copied, so that memory does not grow with the file."""
        if isinstance(self.mapped, mmap.mmap) and size and hasattr(mmap, "MADV_DONTNEED"):
            start = offset - offset % _HUGE_PAGE  # the system maps whole ones, also behind the offset
            self.mapped.madvise(mmap.MADV_DONTNEED, start, offset + size - start)

    def check_unchanged(self) -> None:
        # Reading a mapping past the end of a file that has shrunk would kill the process.
        if isinstance(self.mapped, mmap.mmap) and self.mapped.size() < len(self.mapped):
            raise InputError(f"{self.path}: the file was cut short after it was opened")


class StoredTensor:
    def __init__(self, file: WeightsFile, offset: int, type: TensorType) -> None:
        self.file = file
        self.offset = offset
        self.type = type
        self._reads = 0
        self._kept: Array | None = None

    def array(self) -> Array:
        """The values, aligned: a record may start at any byte, and NumPy is slow on such data."""
        if self._kept is not None:
            return self._kept
        if self.type.dtype == "bfloat16":
            raise UnsupportedError(f"{self.file.path}: bfloat16 weights can be translated but not run")
        self.file.check_unchanged()
        flat = np.frombuffer(self.file.mapped, self.type.dtype, self.type.size or 0, self.offset)
        if not flat.flags.aligned:
            flat = flat.view(np.uint8).copy().view(flat.dtype)
            flat.flags.writeable = False
            self.file.release(self.offset, flat.nbytes)
        array = flat.reshape([dim or 0 for dim in self.type.shape])
        self._reads += 1
        if self._reads > _READS_BEFORE_KEEPING:
            self._kept = array
        return array

    def chunks(self) -> Iterator[memoryview]:
        self.file.check_unchanged()
        end = self.offset + byte_size(self.type)
        for start in range(self.offset, end, _CHUNK):
            size = min(_CHUNK, end - start)
            yield memoryview(self.file.mapped)[start : start + size]
            self.file.release(start, size)


Weight: TypeAlias = Array | StoredTensor
Weights: TypeAlias = dict[str, Weight]


def byte_size(type: TensorType) -> int:
    return (product(type.shape) or 0) * ITEM_SIZES[type.dtype]


def weight_type(weight: Weight) -> TensorType:
    return weight.type if isinstance(weight, StoredTensor) else TensorType(weight.dtype.name, weight.shape)


def weight_array(weight: Weight) -> Array:
    return weight.array() if isinstance(weight, StoredTensor) else weight


def same_values(a: Weight, b: Weight) -> bool:
    return a is b or np.array_equal(weight_array(a), weight_array(b), equal_nan=True)


def weight_chunks(weight: Weight) -> Iterator[bytes | memoryview]:
    if isinstance(weight, StoredTensor):
        yield from weight.chunks()
    else:
        yield weight.astype(weight.dtype.newbyteorder("<"), copy=False).tobytes()

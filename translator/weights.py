"""Parameter values. Those in a file stay there until a kernel needs them."""

import math
import mmap
import os
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import ITEM_SIZES, Array, Dim, TensorType, product
from pirtool.ops.running.bfloat16 import numpy_dtype, to_outside

_CHUNK = 1 << 20
_HUGE_PAGE = 1 << 21
# A diff reads each weight once for each side. What is read more often is in a loop, or being run again.
_READS_BEFORE_KEEPING = 2
_MOST_KEPT = 1 << 29
"""Bytes, for each file. The rest are read anew each time."""


class WeightsFile:
    """A file of tensors, mapped into memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.kept: dict[int, Array] = {}
        """By offset, copies of the arrays that are read often."""
        self.kept_bytes = 0
        self._absolute = path.absolute()
        self.mapped: bytes | mmap.mmap
        with path.open("rb") as file:
            self._opened = os.fstat(file.fileno())
            # A mapping keeps a file open, and a Paddle 1.x folder may have thousands of small ones.
            if self._opened.st_size <= _CHUNK:
                self.mapped = file.read()
            else:
                self.mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                _mapped_files.add(self)

    def is_at(self, path: Path) -> bool:
        """Whether the path holds this very file, as it was when it was opened."""
        now = _stat(path)
        return now is not None and os.path.samestat(self._opened, now) and not self._differs(now)

    def release(self, offset: int, size: int) -> None:
        """Give back the pages of data that has been copied, so that memory does not grow with the file."""
        if isinstance(self.mapped, mmap.mmap) and size and hasattr(mmap, "MADV_DONTNEED"):
            start = offset - offset % _HUGE_PAGE  # the system maps whole ones, also behind the offset
            self.mapped.madvise(mmap.MADV_DONTNEED, start, offset + size - start)

    def check_readable(self) -> None:
        """A mapping shows later writes to its file, and reading past a new end would kill the process."""
        if self not in _mapped_files or not isinstance(self.mapped, mmap.mmap):
            return
        if self.mapped.size() < len(self.mapped):
            raise InputError(f"{self.path}: the file was cut short after it was opened")
        now = _stat(self._absolute)
        if now is not None and os.path.samestat(self._opened, now) and self._differs(now):
            raise self._changed()

    def check_unchanged(self) -> None:
        """Stricter: also a file that was read whole, was replaced, or had its date set back."""
        now = _stat(self._absolute)
        if now is None or not self.is_at(self._absolute) or now.st_ctime_ns != self._opened.st_ctime_ns:
            raise self._changed()

    def move_to_private_copy(self) -> None:
        import tempfile

        with tempfile.TemporaryFile() as copy:
            copy.writelines(self.chunks(0, len(self.mapped)))
            copy.flush()
            shared, self.mapped = self.mapped, mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
        _mapped_files.discard(self)
        assert isinstance(shared, mmap.mmap)
        with suppress(BufferError):  # an array still uses it, and it closes when that array goes
            shared.close()

    def chunks(self, offset: int, size: int) -> Iterator[memoryview]:
        for start in range(offset, offset + size, _CHUNK):
            self.check_readable()
            length = min(_CHUNK, offset + size - start)
            yield memoryview(self.mapped)[start : start + length]
            self.release(start, length)
        self.check_readable()

    @property
    def is_in_place(self) -> bool:
        """Whether the values are still those of the file at the path, and of no copy."""
        return self in _mapped_files and self.is_at(self._absolute)

    def whole(self) -> Iterator[bytes]:
        """The bytes of a file that is still in place. Reading them takes half as long as mapping them."""
        with self._absolute.open("rb") as file:
            yield from iter(partial(file.read, _CHUNK // 4), b"")
        if not self.is_in_place:
            raise self._changed()

    def _differs(self, now: os.stat_result) -> bool:
        return (now.st_size, now.st_mtime_ns) != (self._opened.st_size, self._opened.st_mtime_ns)

    def _changed(self) -> InputError:
        return InputError(f"{self.path}: the file changed while it was in use; try again when it is whole")


_mapped_files: "weakref.WeakSet[WeightsFile]" = weakref.WeakSet()


def _stat(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None


def unmap(path: Path) -> None:
    """Before a file is replaced, which Windows refuses while it is mapped. Its readers keep their values."""
    for file in list(_mapped_files):
        if file.is_at(path):
            file.move_to_private_copy()


class StoredTensor:
    def __init__(self, file: WeightsFile, offset: int, type: TensorType) -> None:
        self.file = file
        self.offset = offset
        self.type = type
        self._reads = 0

    def array(self) -> Array:
        """The values, aligned: a record may start at any byte, and NumPy is slow on such data."""
        file = self.file
        if (kept := file.kept.get(self.offset)) is not None:
            return kept
        file.check_readable()
        flat = np.frombuffer(file.mapped, numpy_dtype(self.type.dtype), self.type.size or 0, self.offset)
        self._reads += 1
        keeps = self._reads > _READS_BEFORE_KEEPING and file.kept_bytes + flat.nbytes <= _MOST_KEPT
        if keeps or not flat.flags.aligned:
            flat = flat.view(np.uint8).copy().view(flat.dtype)
            flat.flags.writeable = False
            file.release(self.offset, flat.nbytes)
        array = flat.reshape([dim or 0 for dim in self.type.shape])
        if keeps:
            file.kept[self.offset] = array
            file.kept_bytes += flat.nbytes
        return array

    def chunks(self) -> Iterator[memoryview]:
        return self.file.chunks(self.offset, byte_size(self.type))


Weight: TypeAlias = Array | StoredTensor
Weights: TypeAlias = dict[str, Weight]


def _files(weights: Iterable[Weight]) -> set[WeightsFile]:
    return {weight.file for weight in weights if isinstance(weight, StoredTensor)}


def check_readable(weights: Iterable[Weight]) -> None:
    """Before a run, which may find all that it needs among the arrays that were kept."""
    for file in _files(weights):
        file.check_readable()


def check_unchanged(weights: Iterable[Weight]) -> None:
    """Before a result is given: it must be true of the files as they now are."""
    for file in _files(weights):
        file.check_unchanged()


def can_exist(shape: Iterable[Dim]) -> bool:
    """Even an empty array needs strides, which must fit in 64 bits."""
    return math.prod(dim or 1 for dim in shape) < 2**59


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
        plain = to_outside(weight)
        yield plain.astype(plain.dtype.newbyteorder("<"), copy=False).tobytes()

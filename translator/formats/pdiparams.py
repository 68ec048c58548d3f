"""Paddle's tensor records: `.pdiparams` holds them end to end, without names, sorted by name."""

import io
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from pirtool.ops.core.errors import InputError, UnsupportedError
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.running.bfloat16 import numpy_dtype
from pirtool.translator.legacy.program import DTYPE_NAMES, DTYPE_NUMBERS
from pirtool.translator.weights import (
    StoredTensor,
    Weight,
    WeightsFile,
    byte_size,
    can_exist,
    weight_chunks,
    weight_type,
)

_MAX_DESCRIPTOR = 1024
_MAX_LOD_LEVELS = 16
_MAX_DENSE_TABLE = 2**31


def read_records(path: Path) -> list[StoredTensor]:
    """Where each tensor is. Only the headers are read, so a false size allocates nothing."""
    source, size = WeightsFile(path), path.stat().st_size
    records: list[StoredTensor] = []
    with path.open("rb") as file:
        while file.tell() < size:
            try:
                type = _read_header(file, size)
            except (struct.error, ValueError, IndexError, KeyError):
                raise InputError(
                    f"{path}: tensor {len(records)} has no valid header: "
                    "the file is cut short, damaged, or not Paddle weights"
                ) from None
            if not can_exist(type.shape):
                raise InputError(f"{path}: tensor {len(records)} is {type}, which is too large a shape")
            if byte_size(type) > size - file.tell():
                raise InputError(
                    f"{path}: the file is cut short: tensor {len(records)} is {type} and needs "
                    f"{byte_size(type):,} bytes, but {size - file.tell():,} are left"
                )
            records.append(StoredTensor(source, file.tell(), type))
            file.seek(byte_size(type), 1)
    return records


def read_selected_rows(path: Path, declared: TensorType | None) -> Array:
    """Return the whole table for a file that holds some rows and their numbers. The other rows are zeros."""
    data = path.read_bytes()
    try:
        version, count = struct.unpack_from("<IQ", data)
        numbers = np.frombuffer(data, "<i8", count, offset=12)
        (file := io.BytesIO(data)).seek(12 + numbers.nbytes + 8)  # past the height, which few files set
        type = _read_type(file)
        stored = np.frombuffer(data, numpy_dtype(type.dtype), offset=file.tell()).reshape(_sizes(type))
        if version or len(stored) < count or numbers.min(initial=0) < 0:
            raise ValueError
    except (struct.error, ValueError, IndexError, KeyError, OverflowError, TypeError):
        raise InputError(f"{path}: the file is cut short, damaged, or holds no selected rows") from None
    height = max(int(numbers.max(initial=0)) + 1, (declared and declared.rank and declared.shape[0]) or 0)
    if height * stored[:1].nbytes > max(_MAX_DENSE_TABLE, 2 * stored.nbytes):
        raise UnsupportedError(f"{path}: a dense table for these {count:,} rows would need {height:,}")
    table = np.zeros((height, *stored.shape[1:]), stored.dtype)
    table[numbers[::-1]] = stored[:count][::-1]  # of two rows with one number, Paddle finds the first
    return table


def _sizes(type: TensorType) -> list[int]:
    return [size or 0 for size in type.shape]


def _read_header(file: BinaryIO, size: int) -> TensorType:
    version, lod_levels = struct.unpack("<IQ", file.read(12))
    if version or lod_levels > _MAX_LOD_LEVELS:
        raise ValueError
    for _ in range(lod_levels):
        file.seek(min(struct.unpack("<Q", file.read(8))[0], size), 1)
    return _read_type(file)


def _read_type(file: BinaryIO) -> TensorType:
    version, length = struct.unpack("<Ii", file.read(8))
    if version or not 0 < length <= _MAX_DESCRIPTOR or len(descriptor := file.read(length)) < length:
        raise ValueError
    return _parse_descriptor(descriptor)


def _parse_descriptor(data: bytes) -> TensorType:
    """A TensorDesc is only varints. Reading it here spares PIR models the import of protobuf.

    That library's own varint functions are private, and the standard library has none.
    """
    numbers = list(_varints(data))
    tags, values = numbers[::2], numbers[1::2]
    dims = tuple(values[1:])
    if tags != [0x08] + [0x10] * len(dims) or len(dims) > 32 or any(dim >= 2**48 for dim in dims):
        raise ValueError
    return TensorType(DTYPE_NAMES[values[0]], dims)


def _varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def encode(weights: Mapping[str, Weight]) -> Iterator[bytes | memoryview]:
    records = [(_header(weight_type(weights[name])), weights[name]) for name in sorted(weights)]
    if (file := _file_of_just(records)) and file.is_in_place:
        yield from file.whole()
        return
    for header, weight in records:
        yield header
        yield from weight_chunks(weight)


def _header(type: TensorType) -> bytes:
    descriptor = b"\x08" + _varint(DTYPE_NUMBERS[type.dtype])
    descriptor += b"".join(b"\x10" + _varint(dim or 0) for dim in type.shape)
    return struct.pack("<IQIi", 0, 0, 0, len(descriptor)) + descriptor


def _file_of_just(records: list[tuple[bytes, Weight]]) -> WeightsFile | None:
    """The file that the weights were read from, if it has these records in this order, and nothing else."""
    file, end = None, 0
    for header, weight in records:
        if not isinstance(weight, StoredTensor) or weight.file is not (file or weight.file):
            return None
        if weight.offset != end + len(header):
            return None
        file, end = weight.file, weight.offset + byte_size(weight.type)
    return file if file and end == len(file.mapped) else None

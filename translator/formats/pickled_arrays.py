"""Dicts of NumPy arrays as pickles, which is how Paddle stores a `.pdparams` and a `.pdopt`."""

import math
import pickle
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import TensorType
from pirtool.ops.running.bfloat16 import from_outside
from pirtool.translator.formats.pickles import Extent, read_plain_data
from pirtool.translator.formats.recognition import refuse_pointers
from pirtool.translator.weights import (
    StoredTensor,
    Weight,
    Weights,
    WeightsFile,
    byte_size,
    can_exist,
    weight_array,
    weight_chunks,
    weight_type,
)

# Paddle has no uint16. It keeps the bits of a bfloat16 in one.
_CODES = {
    **{"bool": "b1", "int8": "i1", "uint8": "u1", "int16": "i2", "int32": "i4", "int64": "i8"},
    **{"float16": "f2", "bfloat16": "u2", "float32": "f4", "float64": "f8"},
    **{"complex64": "c8", "complex128": "c16"},
}
_DTYPES = {code: name for name, code in _CODES.items()}
_VARIABLE_NAMES = "StructuredToParameterName@@"
_SPLIT_ARRAYS = "UnpackBigParamInfor@@"
_MOST_AXES = 32


@dataclass
class Pickled:
    """The arrays of one file."""

    arrays: Weights = field(default_factory=dict)
    """By their keys, which in a state dict are structured names such as `fc.weight`."""
    variable_names: dict[str, str] = field(default_factory=dict)
    """The variable that a key stands for, where the file says."""


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        self.code, self.order = code, "<"

    def restore(self, state: tuple[Any, ...]) -> None:
        self.order = state[1]


class _Array:
    """What a pickle says of an array. Nothing is allocated for it yet."""

    def __init__(self, *_: object) -> None:
        self.state: tuple[Any, ...] = ()

    def restore(self, state: tuple[Any, ...]) -> None:
        self.state = state[1:]


def _from_buffer(data: object, dtype: _Dtype, shape: object, order: str) -> _Array:
    array = _Array()
    array.state = shape, dtype, order == "F", data
    return array


class _Latin1:
    """Protocol 2 has no bytes, and stores them as text."""

    def __init__(self, text: str = "", encoding: str = "latin1") -> None:
        self.text = text


def _evaluated(expression: str, names: dict[str, object]) -> object:
    """Paddle pickles a bare tensor as `eval("data", {"data": array})`."""
    if expression != "data":
        raise InputError("it names builtins.eval, and pirtool runs no code from a pickle")
    return names["data"]


def _makers() -> dict[str, Callable[..., object]]:
    makers: dict[str, Callable[..., object]] = {
        "numpy.ndarray": _Array,
        "numpy.dtype": _Dtype,
        "_codecs.encode": _Latin1,
        "collections.OrderedDict": lambda *_: {},
    }
    for core in ("numpy.core", "numpy._core"):
        makers[f"{core}.multiarray._reconstruct"] = _Array
        makers[f"{core}.multiarray.scalar"] = lambda *_: None  # a note, such as the best loss
        makers[f"{core}.numeric._frombuffer"] = _from_buffer
    for module in ("builtins", "__builtin__"):
        makers |= {f"{module}.tuple": lambda pair: pair, f"{module}.eval": _evaluated}
        makers[f"{module}.bytes"] = lambda: b""
    return makers


def read_arrays(path: Path) -> Pickled:
    """Return the arrays in a pickled dict, and in the dicts inside it. Large ones stay in the file."""
    file = WeightsFile(path)
    refuse_pointers(bytes(file.mapped[:64]), f"{path}: ")
    try:
        top = read_plain_data(file.mapped, _makers())
        if not isinstance(top, dict):
            raise InputError("it is no dict of arrays")
        found = Pickled()
        _Collector(file, found).collect(top, "")
    except InputError as error:
        raise InputError(f"{path}: cannot read this checkpoint: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path}: cannot read this checkpoint: an array in it is damaged") from None
    file.release(0, len(file.mapped))
    return found


class _Collector:
    def __init__(self, file: WeightsFile, found: Pickled) -> None:
        self._file, self._found = file, found
        self._room = 2 * len(file.mapped)
        """For copies. A pickle can name one string of bytes over and over."""

    def collect(self, entries: dict[str, Any], prefix: str) -> None:
        arrays, names = self._found.arrays, self._found.variable_names
        for key, entry in entries.items():
            if isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], _Array):
                names[prefix + key], entry = entry
            if isinstance(entry, _Array):
                arrays[prefix + key] = self._weight(*entry.state)
            elif isinstance(entry, dict) and key not in (_VARIABLE_NAMES, _SPLIT_ARRAYS):
                self.collect(entry, f"{prefix}{key}.")
        for key, how in entries.get(_SPLIT_ARRAYS, {}).items():
            parts = [arrays.pop(prefix + part) for part in how["slices"]]
            self._reserve(sum(byte_size(weight_type(part)) for part in parts))
            arrays[prefix + key] = np.concatenate(list(map(weight_array, parts))).reshape(how["OriginShape"])
        names |= {prefix + key: name for key, name in entries.get(_VARIABLE_NAMES, {}).items()}
        if not all(isinstance(name, str) for name in names.values()):
            raise TypeError

    def _weight(self, shape: tuple[int, ...], dtype: _Dtype, is_column_major: bool, data: Any) -> Weight:
        if dtype.code not in _DTYPES:
            raise InputError(f"it has an array of dtype {dtype.code!s:.20}, which Paddle lacks")
        if (
            len(shape) > _MOST_AXES
            or not all(type(n) is int and n >= 0 for n in shape)
            or not can_exist(shape)
        ):
            raise ValueError
        type_ = TensorType(_DTYPES[dtype.code], tuple(shape))
        is_plain = dtype.order != ">" and not is_column_major
        if is_plain and isinstance(data, Extent) and data.size == byte_size(type_):
            return StoredTensor(self._file, data.offset, type_)
        self._reserve(byte_size(type_))
        flat = np.frombuffer(self._bytes(data), dtype.order.replace("|", "<") + dtype.code)
        if flat.size != math.prod(shape):
            raise ValueError
        array = flat.reshape(shape, order="F" if is_column_major else "C")
        return from_outside(array.astype(flat.dtype.newbyteorder("="), order="C", copy=False), type_.dtype)

    def _bytes(self, data: Any) -> bytes:
        if isinstance(data, Extent):
            return self._file.mapped[data.offset : data.offset + data.size]
        if isinstance(data, _Latin1):
            return data.text.encode("latin-1")
        return data.encode(errors="surrogateescape") if isinstance(data, str) else data + b""

    def _reserve(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise InputError("its arrays claim more bytes than it holds")


def encode(weights: Mapping[str, Weight]) -> Iterator[bytes | memoryview]:
    """Yield a pickle of protocol 4, with the names under which both NumPy 1 and 2 build an array."""
    yield pickle.PROTO + b"\x04" + pickle.EMPTY_DICT
    for name, weight in weights.items():
        type = weight_type(weight)
        yield _plain(name) + _call("numpy.core.multiarray _reconstruct", _named("numpy ndarray"), (0,), b"b")
        yield (
            pickle.MARK
            + _plain(1)
            + _plain(type.shape)
            + _call("numpy dtype", _CODES[type.dtype], False, True)
        )
        order = "|" if _CODES[type.dtype][1:] == "1" else "<"
        yield _plain((3, order, None, None, None, -1, -1, 0)) + pickle.BUILD + pickle.NEWFALSE
        yield pickle.BINBYTES8 + struct.pack("<Q", byte_size(type))
        yield from weight_chunks(weight)
        yield pickle.TUPLE + pickle.BUILD + pickle.SETITEM
    yield pickle.STOP


class _Opcodes(bytes):
    """Part of a pickle, as against a value that is still to be pickled."""


def _named(name: str) -> _Opcodes:
    return _Opcodes(pickle.GLOBAL + name.replace(" ", "\n").encode() + b"\n")


def _plain(value: object) -> bytes:
    """Return the opcodes that push a value, without those that start and end a pickle."""
    return value if isinstance(value, _Opcodes) else pickle.dumps(value, 3)[2:-1]


def _call(name: str, *arguments: object) -> bytes:
    return _named(name) + pickle.MARK + b"".join(map(_plain, arguments)) + pickle.TUPLE + pickle.REDUCE

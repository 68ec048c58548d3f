"""Named arrays in NumPy's `.npz`, for feeds, results and weights. Nothing is ever unpickled."""

import lzma
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import ITEM_SIZES, Array
from pirtool.ops.running import bfloat16
from pirtool.ops.running.runtime import DEFAULT_MAX_MEMORY

_DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    tokenize.TokenError,  # from a header that is cut short
    TypeError,
    LookupError,
    EOFError,
    ValueError,
    NotImplementedError,
    RuntimeError,
    SyntaxError,
)


def npz_files(path: Path) -> list[Path]:
    """Return each `.npz` directly in a folder, by name. A file or an empty folder stands for itself."""
    try:
        found = sorted(
            file for file in path.iterdir() if file.suffix.lower() == ".npz" and file.name[0] != "."
        )
    except OSError:
        return [path]  # reading it says what is wrong
    return found or [path]


def read_npz(path: Path, max_bytes: int = DEFAULT_MAX_MEMORY) -> dict[str, Array]:
    if os.path.isdir(path) and os.access(path, os.R_OK):
        fault = (
            "this folder holds no .npz file" if npz_files(path) == [path] else "name one .npz, not a folder"
        )
        raise InputError(f"{path}: {fault}")
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                e.filename.removesuffix(".npy"): _read_array(archive, e, max_bytes)
                for e in archive.infolist()
            }
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGED as error:
        raise InputError(f"{path}: not a whole .npz file, as numpy.savez writes: {error}") from None


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, max_bytes: int) -> Array:
    name = entry.filename.removesuffix(".npy")
    with archive.open(entry) as stream:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        )
        shape, is_column_major, dtype = read_header(stream)
        if dtype.name not in (*ITEM_SIZES, "uint16"):  # the bits of a bfloat16
            raise InputError(f"array '{name}' has dtype {dtype}, which Paddle lacks")
        size = math.prod(shape) * dtype.itemsize
        if size > min(entry.file_size, max_bytes):
            raise InputError(
                f"array '{name}' claims {size:,} bytes, more than the file holds or --max-memory allows"
            )
        flat = np.frombuffer(stream.read(size), dtype)
    array = flat.reshape(shape, order="F" if is_column_major else "C")
    return array.astype(dtype.newbyteorder("="), order="C", copy=False)


def write_npz(stream: BinaryIO, arrays: Mapping[str, Array]) -> None:
    """`numpy.savez` takes names as keywords, so it cannot save an array called `file`.

    A ragged array's offsets are saved beside its rows.
    """
    from pirtool.ops.running.ragged import flattened

    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in flattened(arrays).items():
            stored = bfloat16.to_outside(np.asarray(array, order="C"))
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, stored, allow_pickle=False)

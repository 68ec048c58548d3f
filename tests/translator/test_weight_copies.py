"""A large weights file is copied whole only where that gives what writing each record would."""

import os
import struct

import numpy as np
import pytest

from pirtool.ops.core.errors import InputError
from pirtool.translator.formats import pdiparams

SIZE = 2**18  # two such tensors make a file that is mapped
ONE_SEQUENCE = struct.pack("<4Q", 1, 16, 0, SIZE)


def record(value, lod=bytes(8)):
    float32_of_size = b"\x08\x05\x10\x80\x80\x10"
    header = bytes(4) + lod + struct.pack("<Ii", 0, len(float32_of_size)) + float32_of_size
    return header + np.full(SIZE, value, "<f4").tobytes()


def stored(path, *records):
    path.write_bytes(b"".join(records))
    return pdiparams.read_records(path)


def written(weights):
    return b"".join(pdiparams.encode(dict(zip("abc", weights, strict=False))))


@pytest.mark.parametrize("taken", [(0, 1, 2), (0, 1), (1, 2), (0, 2), (1, 0, 2), (0, 0, 2)])
def test_just_the_weights_asked_for_are_written_in_order(tmp_path, taken):
    weights = stored(tmp_path / "w", *map(record, range(3)))
    assert written([weights[at] for at in taken]) == b"".join(map(record, taken))


def test_records_at_the_same_places_of_two_files_stay_apart(tmp_path):
    first, second = stored(tmp_path / "a", record(1), record(2)), stored(tmp_path / "b", record(3), record(4))
    assert written([first[0], second[1]]) == record(1) + record(4)


def test_a_record_is_written_without_its_lod(tmp_path):
    assert written(stored(tmp_path / "w", record(1), record(2, ONE_SEQUENCE))) == record(1) + record(2)


def test_weights_outlive_the_replacement_of_their_file(tmp_path):
    weights = stored(tmp_path / "w", record(1), record(2))
    stored(tmp_path / "other", record(3), record(4))
    os.replace(tmp_path / "other", tmp_path / "w")
    assert written(weights) == record(1) + record(2)


def test_a_file_that_changes_during_the_copy_is_an_error(tmp_path):
    pieces = pdiparams.encode(dict(zip("ab", stored(tmp_path / "w", record(1), record(2)), strict=True)))
    next(pieces)
    os.truncate(tmp_path / "w", SIZE)
    with pytest.raises(InputError, match="changed while it was in use"):
        list(pieces)

"""bfloat16 is run as Paddle runs it: each result is rounded, and a file holds its bits as uint16."""

import numpy as np
import pytest

import pirtool
from pirtool.translator.formats.npz import read_npz, write_npz

PROGRAM = """
vars: {x: {shape: [-1, 2], dtype: %s}}
ops:
  - {type: cast, inputs: {X: x}, outputs: {Out: narrow}, attrs: {out_dtype: bfloat16}}
  - {type: fill_constant, outputs: {Out: ones}, attrs: {shape: [2, 2], value: 1, dtype: bfloat16}}
  - {type: matmul_v2, inputs: {X: narrow, Y: ones}, outputs: {Out: sums}}
  - {type: softmax, inputs: {X: sums}, outputs: {Out: halves}}
  - {type: cast, inputs: {X: sums}, outputs: {Out: wide}, attrs: {out_dtype: float32}}
feed: [x]
fetch: [narrow, wide, halves]
"""


def bits(values):
    """Of numbers that bfloat16 holds exactly."""
    return (np.float32(values).view(np.uint32) >> 16).astype(np.uint16)


@pytest.fixture
def program(tmp_path):
    def written(dtype):
        (path := tmp_path / f"{dtype}.yaml").write_text(PROGRAM % dtype)
        return path

    return written


@pytest.mark.parametrize("translate", [lambda path: path, pirtool.translate])
def test_each_result_is_rounded_to_eight_bits(program, translate):
    x = np.float32([[1 + 3 / 512, 1 + 1 / 256], [256, 1]])
    narrow, wide, halves = pirtool.run(translate(program("float32")), {"x": x}).values()
    assert np.array_equal(narrow.view(np.uint16), bits([[1 + 1 / 128, 1], [256, 1]]))  # a tie goes to even
    assert np.array_equal(wide, [[2, 2], [256, 256]])
    assert np.array_equal(halves.view(np.uint16), bits([[0.5] * 2] * 2))


def test_bits_go_in_and_come_out(program, tmp_path):
    fed = bits([[1.5, -96]])
    outputs = pirtool.run(program("bfloat16"), {"x": fed})
    assert np.array_equal(outputs["wide"], [[-94.5, -94.5]])
    with (tmp_path / "out.npz").open("wb") as file:
        write_npz(file, outputs)
    saved = read_npz(tmp_path / "out.npz")["narrow"]
    assert saved.dtype == np.uint16 and np.array_equal(saved, fed)


def test_a_diff_tells_a_wrong_program_from_a_translation(program, tmp_path):
    path = program("bfloat16")
    (wrong := tmp_path / "wrong.yaml").write_text(path.read_text().replace("value: 1,", "value: 1.125,"))
    assert [pirtool.diff(path, other).verdict == "different" for other in (None, wrong)] == [False, True]

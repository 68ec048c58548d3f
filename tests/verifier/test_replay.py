"""Runs that repeat recorded calls, against closed forms. Each sample is also replayed, in test_samples.py."""

import numpy as np
import pytest

import pirtool
from pirtool.ops.running import eager
from tests.programs import FIXTURES, op, program

WARM = 4
X = np.arange(12, dtype="float32").reshape(3, 4) - 5
INTEGER = {"shape": [1], "dtype": "int32"}


@pytest.fixture(params=["legacy", "pir"])
def warmed(request):
    def prepare(source, feeds):
        loaded = pirtool.translate(source, request.param)
        for _ in range(WARM):
            pirtool.run(loaded, feeds)
        return loaded

    return prepare


def test_a_warm_run_infers_nothing(warmed, monkeypatch):
    loaded = warmed(
        program([op("scale", "h", X="x", scale=3.0), op("relu", "y", X="h")], x=[-1, 4]), {"x": X}
    )
    monkeypatch.delattr(eager, "infer_shapes")
    np.testing.assert_array_equal(pirtool.run(loaded, {"x": -X})["y"], np.maximum(-3 * X, 0))


def test_another_shape_is_checked_again(warmed):
    source = program([op("elementwise_add", "y", X="x", Y="z")], x=[-1, 4], z=[-1, 4])
    loaded = warmed(source, {"x": X, "z": X})
    np.testing.assert_array_equal(pirtool.run(loaded, {"x": X, "z": X[:1]})["y"], X + X[:1])
    with pytest.raises(pirtool.CheckError, match="do not broadcast"):
        pirtool.run(loaded, {"x": X, "z": X[:2]})


def test_a_bound_that_is_data_is_read_each_time(warmed):
    rows = op("slice", "y", Input="x", EndsTensor="end", axes=[0], starts=[0], ends=[-1], infer_flags=[-1])
    loaded = warmed(program([rows], x=[3, 4], end=INTEGER), {"x": X, "end": np.int32([1])})
    for end in [1, 2, 3] * WARM:
        np.testing.assert_array_equal(pirtool.run(loaded, {"x": X, "end": np.int32([end])})["y"], X[:end])


def test_a_value_that_an_op_refuses_is_still_refused_at_its_place(warmed):
    source = program([op("gather", "y", X="x", Index="at")], x=[3, 4], at=INTEGER)
    loaded = warmed(source, {"x": X, "at": np.int32([1])})
    with pytest.raises(pirtool.CheckError, match=r"op \d.*gather"):
        pirtool.run(loaded, {"x": X, "at": np.int32([7])})


def test_a_lower_limit_on_memory_holds_for_a_warm_program(warmed):
    loaded = warmed(program([op("tile", "y", X="x", repeat_times=[100, 1])], x=[3, 4]), {"x": X})
    with pytest.raises(pirtool.UnsupportedError, match="above the limit"):
        pirtool.run(loaded, {"x": X}, max_memory=1000)


def test_changing_an_output_does_not_change_the_next_run(warmed):
    loaded = warmed(program([op("fill_constant", "y", shape=[2], value=3.0, dtype="float32")]), {})
    pirtool.run(loaded)["y"][:] = 0
    assert pirtool.run(loaded)["y"].tolist() == [3, 3]


@pytest.mark.parametrize("trips", [0, 1, 2, 3, 4, 30])
def test_a_loop_gives_its_power(warmed, trips):
    x = np.array([0.9, -1.1, 1.0])
    loaded = warmed(FIXTURES / "loop.yaml", {"x": x, "n": np.array([5])})
    np.testing.assert_allclose(pirtool.run(loaded, {"x": x, "n": np.array([trips])})["y"], x ** (trips + 1))

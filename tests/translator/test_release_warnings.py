"""A difference between Paddle's releases that is not bridged is warned of, but only where it can matter."""

import warnings

import pytest

import pirtool

PROGRAM = "vars: {x: {shape: [-1, -1, 2], dtype: float32}}\nfeed: [x]\nfetch: [y]\nops: [%s]"
MAXIMUM = (
    "{type: %s, inputs: {X: x}, outputs: {Out: a}}, "
    "{type: elementwise_max, inputs: {X: a, Y: x}, outputs: {Out: y}}"
)
TOP_K = "{type: top_k, inputs: {X: x}, outputs: {Out: %s, Indices: %s}}"
EQUAL_ALL = "{type: equal_all, inputs: {X: x, Y: x}, outputs: {Out: y}}"
RESHAPE = "{type: reshape2, inputs: {X: %s}, outputs: {Out: y}, attrs: {shape: [0, -1]}}"
SELECTED = (
    "{type: where_index, inputs: {Condition: x}, outputs: {Out: places}}, "
    "{type: flatten_contiguous_range, inputs: {X: places}, outputs: {Out: flat}, attrs: {start_axis: 0}}, "
    "{type: index_select, inputs: {X: x, Index: flat}, outputs: {Out: picked}, attrs: {dim: 1}}, "
)


@pytest.mark.parametrize(
    ("ops", "warning"),
    [
        (MAXIMUM % "log", "elementwise_max reads log, which can give NaN"),
        (MAXIMUM % "exp", None),
        (TOP_K % ("values", "y"), "top_k: among equal elements"),
        (TOP_K % ("y", "places"), None),
        (EQUAL_ALL, "equal_all: floats are equal within 1e-8"),
        (SELECTED + RESHAPE % "picked", "reshape: if the input is empty"),
        (RESHAPE % "x", None),
    ],
)
def test_warning(tmp_path, ops, warning):
    (path := tmp_path / "program.yaml").write_text(PROGRAM % ops)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pirtool.translate(path)
    assert [str(each.message)[: len(warning or "")] for each in caught] == [warning] * bool(warning)

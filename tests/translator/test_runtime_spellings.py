"""Spellings that only one or two runtimes get: each keeps the meaning, and avoids what fails there."""

import itertools

import numpy as np
import pytest

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.notation.terms import pd
from pirtool.translator.export import encode
from pirtool.translator.targets import target_named
from pirtool.translator.targets.file_check import table_problems
from tests.sample_checks import assert_same, own_answer, reread, run
from tests.sampling import (
    case,
    family_module,
    fixed,
    floats,
    given,
    pir_case,
    pir_program_case,
    recorded_answers,
    setting,
)


def written(target, sample, want, unknown=True):
    model = sample.model(unknown=unknown)
    out = reread(model, encode(model, "json" if target == "paddle2onnx" else "pdmodel", target))
    assert table_problems(out, target_named(target).table).lines() == []
    if target in ("lite", "fastdeploy"):
        want = [each.astype("int32") if each.dtype == bool else each for each in want]
    assert_same(run(out, sample), want, str(sample))
    return out


def op_types(*arguments, **options):
    return [type.removeprefix("pd_op.") for type in written(*arguments, **options).op_types()]


def recorded(family, name):
    found = [
        sample
        for sample in family_module(family).SAMPLES
        if sample.name == name and not sample.skips.get("recorded")
    ]
    return [(sample, recorded_answers(family)[sample.key]) for sample in found if sample.error is None]


@pytest.mark.parametrize("target", ["openvino", "lite", "paddle2onnx"])
def test_set_value_follows_pythons_bounds(target):
    for start, end in itertools.product([-9, -2, 0, 1, 9], [-9, -1, 0, 3, 9]):
        bounds = [setting([start], "int64"), 1], [setting([end], "int64"), 3], [1, 1]
        sample = pir_case(
            "set_value_with_tensor",
            floats(4, 4),
            fixed(floats(2)),
            *bounds,
            axes=[0, 1],
            decrease_axes=[],
            none_axes=[],
        )
        x, values, *_ = sample.arrays.values()
        want = x.copy()
        want[start:end, 1:3] = values
        types = op_types(target, sample, [want])
        assert ("where" in types) == (target == "lite"), "only Lite, which has no empty slice, needs a mask"


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
@pytest.mark.parametrize("bounds", [(0, 0, 1), (3, 1, 1), (1, 8, 3), (5, -2, -2)])
def test_lite_selects_a_range_that_may_be_empty(bounds, dtype):
    sample = pir_case("arange", *(setting([each], dtype) for each in bounds), dtype=dtype)
    assert "where_index" in op_types("lite", sample, [np.arange(*bounds, dtype=dtype)])


def test_lite_keeps_a_range_over_a_size():
    def positions(_, x):
        return pd.arange(0, pd.slice(pd.shape64(x), [0], [1], axes=[0]), 1, dtype="int64")

    sample = pir_program_case("positions", positions, x=floats(3))
    assert "where_index" not in op_types("lite", sample, [np.arange(3)])


@pytest.mark.parametrize("name", ["less_than", "logical_and", "logical_or", "logical_xor"])
def test_lite_broadcasts_unknown_sizes_by_arithmetic(name):
    dtype, formula = ("float32", np.less) if name == "less_than" else ("bool", getattr(np, name))
    sample = pir_case(name, given([[0], [1]], dtype), given([[0, 1]], dtype))
    types = op_types("lite", sample, [formula(*sample.arrays.values())])
    assert any(type.startswith("elementwise_") for type in types)


@pytest.mark.parametrize(
    ("target", "type"), [("fastdeploy", "reverse"), ("lite", "flip"), ("openvino", "flip")]
)
def test_reverse_stays_where_it_runs(target, type):
    assert op_types(target, *recorded("manipulation", "reverse")[0]) == [type]


@pytest.mark.parametrize("target", ["lite", "openvino"])
def test_a_float64_constant_that_is_only_cast_is_no_obstacle(target):
    program = written(target, *recorded("logic", "a float64 constant")[0]).program
    assert all(variable.dtype != "float64" for variable in program.blocks[0].vars.values())


def test_openvino_gets_no_fill_in_a_masked_attention():
    sample, want = recorded("logic", "masked attention")[0]
    assert "fill_any_like" not in op_types("openvino", sample, want)
    assert "fill_any_like" in op_types("openvino", sample, want, unknown=False)


def test_openvino_is_told_which_axes_to_squeeze():
    program = written("openvino", *recorded("manipulation", "squeeze with no axes")[0]).program
    assert [list(op.attrs["axes"]) for _, op in program.all_ops() if op.type == "squeeze2"] == [[1]]


def test_no_branch_reads_a_weight_in_openvino():
    program = written("openvino", *recorded("control_flow", "a weight in a branch")[0]).program
    assert "w" not in {name for block in program.blocks[1:] for op in block.ops for name in op.reads()}


def test_paddle2onnx_is_given_no_limits_on_the_boxes():
    pairs = [
        pair for pair in recorded("detection", "multiclass_nms3") if pair[0].arrays["Scores"].shape[0] == 1
    ]
    pairs = [pair for pair in pairs if np.ptp(pair[0].arrays["Scores"])]  # equal scores have no order
    assert len(pairs) >= 3
    for sample, want in pairs:
        program = written("paddle2onnx", sample, want, unknown=False).program
        (op,) = (op for op in program.walk() if op.name == "pd_op.multiclass_nms3")
        assert op.attrs["keep_top_k"] == -1
        assert op.attrs["nms_top_k"] >= sample.arrays["Scores"].shape[2]


@pytest.mark.parametrize("follows_a_layer", [False, True])
def test_paddle2onnx_floors_only_a_pooling_that_may_meet_infinity(follows_a_layer):
    def pooled(_, x):
        return pd.pool2d(
            pd.relu(x) if follows_a_layer else x, [1, 2], pooling_type="max", strides=[1, 1], paddings=[0, 0]
        )

    sample = pir_program_case("pooled", pooled, x=given([[[[-np.inf, -np.inf]]]]))
    want = np.full((1, 1, 1, 1), 0 if follows_a_layer else np.finfo("float32").min, "float32")
    assert ("maximum" in op_types("paddle2onnx", sample, [want], unknown=False)) != follows_a_layer


def test_paddle2onnx_gets_the_tolerance_of_equality_spelt_out():
    sample = pir_case("equal", given([1e-20, 1e-3]), given([0, 0]))
    assert "equal" not in op_types("paddle2onnx", sample, [np.array([True, False])])


def test_fastdeploy_gets_no_op_with_the_channels_last():
    sample = pir_case("channel_shuffle", fixed(floats(1, 1, 2, 6)), groups=3, data_format="NHWC")
    (x,) = sample.arrays.values()
    want = x.reshape(1, 1, 2, 3, 2).swapaxes(3, 4).reshape(x.shape)
    program = written("fastdeploy", sample, [want]).program
    assert all(op.attrs.get("data_format") != "NHWC" for _, op in program.all_ops())


def test_fastdeploy_gets_a_start_that_is_clamped():
    sample = pir_case("slice", floats(3), [-9], [-1], axes=[0])
    assert "elementwise_max" in op_types("fastdeploy", sample, [sample.arrays["x0"][:-1]])


def test_fastdeploy_gets_no_round():
    sample = case("round", {"X": given([-2.5, 0.5, 1.4])})
    assert "round" not in op_types("fastdeploy", sample, [np.array([-3, 1, 1], "float32")])


def test_nanmedian_hands_no_nan_to_topk():
    for sample, want in recorded("search", "nanmedian"):
        if all(array.dtype == "float32" and array.size for array in sample.arrays.values()):
            program = written("paddle2onnx", sample, want, unknown=False).program
            (op,) = (op for op in program.walk() if op.name == "pd_op.topk")
            assert op.operands[0].made_by("pd_op.where")


def test_a_loop_for_paddle2onnx_does_not_start_from_a_value_that_its_body_reads():
    sample = next(s for s in family_module("control_flow").SAMPLES if s.name == "overwritten_in_a_body")
    program = written("paddle2onnx", sample, own_answer(sample)).program
    (loop,) = (op for op in program.walk() if op.name == "pd_op.while")
    assert set(loop.operands).isdisjoint(loop.blocks[0].captures())


def test_openvino_sums_copies_of_the_parts_of_a_split():
    sample = pir_program_case("parts", lambda _, x: pd.add_n(pd.split(x, [1, 1], 0)), x=fixed(floats(2, 3)))
    want = [sample.arrays["x"].sum(0, keepdims=True)]
    assert op_types("openvino", sample, want) == ["split", "assign", "assign", "sum"]


def test_paddle2onnx_is_asked_to_transpose_no_vector():
    sample = pir_case("matmul", floats(3), floats(3, 2), transpose_x=True)
    program = written("paddle2onnx", sample, [np.matmul(*sample.arrays.values())]).program
    assert [op.attrs["transpose_x"] for op in program.walk() if op.name == "pd_op.matmul"] == [False]


def test_paddle2onnx_refuses_an_update_that_it_would_drop():
    sample = next(s for s in family_module("optimizer").SAMPLES if s.name == "average_accumulates")
    with pytest.raises(UnsupportedError, match="cannot update a parameter"):
        encode(sample.model(), "json", "paddle2onnx")

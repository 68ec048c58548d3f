"""A written file avoids what Paddle's default predictor, or Paddle 2.6, fails on."""

import numpy as np
import pytest

import pirtool
from pirtool.ops.core.types import TensorType
from pirtool.ops.notation.terms import pd
from pirtool.ops.running import loops
from pirtool.translator.export import save
from pirtool.translator.formats.pir_json_writer import json_chunks
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from tests.sampling import bools, case, floats, given, ints, pir_case, pir_program_case

pytestmark = pytest.mark.filterwarnings("error")


def written(model, path, target=None):
    save(model, path, target=target)
    return pirtool.load(path)


def results(model, feeds):
    return list(pirtool.run(model, feeds).values())


def resize(method, *shape, **attrs):
    inputs = {"X": floats(*shape)}
    return case(f"{method}_interp_v2", inputs, interp_method=method, align_corners=False, **attrs)


RESIZES = [
    resize("nearest", 1, 3, 4, 5, scale=[2.0, 2.0]),
    resize("nearest", 1, 4, 5, 3, out_h=7, out_w=3, data_layout="NHWC"),
    resize("nearest", 1, 2, 2, 3, 3, out_d=3, out_h=4, out_w=5),
    resize("bilinear", 1, 3, 4, 5, out_h=7, out_w=3),
]


@pytest.mark.parametrize("sample", RESIZES, ids=lambda sample: sample.name)
def test_a_resize_is_kept_from_onednn_and_comes_back_plain(sample, tmp_path):
    source = written(sample.model(unknown=True), tmp_path / "source.pdmodel")
    served = written(sample.model(unknown=True), tmp_path / "m.json")
    assert [name for name in served.op_counts if "interp" in name] == ["pd_op.trilinear_interp"]
    assert pirtool.diff(source, served, prove=True).verdict == "same"
    assert pirtool.check(tmp_path / "m.json", target="3.3").ok
    np.testing.assert_array_equal(results(served, sample.feeds), results(source, sample.feeds))
    pirtool.save(served, tmp_path / "back.pdmodel")
    assert pirtool.load(tmp_path / "back.pdmodel").op_counts == source.op_counts


def test_a_resize_in_an_arm_is_not_transposed(tmp_path):
    def body(builder, x, c):
        def doubled():
            return pd.nearest_interp(x, None, None, None, scale=[2.0, 2.0], interp_method="nearest")

        outer = doubled()
        return loops.branch(c, lambda: [doubled() * outer], lambda: [outer])

    sample = pir_program_case("resizes", body, x=floats(1, 2, 3, 3), c=given([True], "bool"))
    counts = written(sample.model(), tmp_path / "m.json").op_counts
    assert (counts["pd_op.trilinear_interp"], counts["pd_op.transpose"]) == (2, 2)


def test_paddle2onnx_gets_the_plain_resize(tmp_path):
    served = written(RESIZES[0].model(), tmp_path / "m.json")
    pirtool.save(served, tmp_path / "onnx.json", target="paddle2onnx")
    names = pirtool.load(tmp_path / "onnx.json").op_counts
    assert "pd_op.nearest_interp" in names
    assert "pd_op.transpose" not in names


def test_check_reports_a_resize_that_onednn_would_get(tmp_path):
    (tmp_path / "m.json").write_bytes(b"".join(json_chunks(as_pir(RESIZES[0].model()), "3.3")))
    (problem,) = pirtool.check(tmp_path / "m.json", target="3.3").problems
    assert "oneDNN" in str(problem)


@pytest.mark.parametrize(
    ("body", "copies"),
    [
        (lambda x: [pd.pow(y := pd.relu(x), y=2.0), pd.cos(y)], 2),
        (lambda x: [pd.pow(pd.relu(x), y=2.0), pd.relu(x) + x], 1),  # the predictor merges the two
        (lambda x: [pd.log1p(pd.unsqueeze(y := pd.relu(x), [1])), y], 1),
        (lambda x: [pd.pow(pd.relu(x), y=2.0), x], 0),
        (lambda x: [pd.tanh(y := pd.relu(x)), y], 0),
        (lambda x: [pd.pow(y := pd.sin(x), y=2.0), y], 0),
    ],
)
def test_a_shared_result_of_onednn_is_copied_for_an_op_that_may_overwrite_it(body, copies, tmp_path):
    sample = pir_program_case("shared", lambda _, x: body(x), x=floats(2, 3))
    served = written(sample.model(), tmp_path / "m.json")
    assert served.op_counts.get("pd_op.maximum", 0) == copies
    assert pirtool.diff(written(sample.model(), tmp_path / "m.pir"), served, prove=True).verdict == "same"
    pirtool.save(served, tmp_path / "back.pdmodel")
    assert "elementwise_max" not in pirtool.load(tmp_path / "back.pdmodel").op_counts


@pytest.mark.parametrize(
    ("sample", "want"),
    [
        (pir_case("sum", floats(0, 3), [0]), [0, 0, 0]),
        (pir_case("prod", floats(0, 2), [0]), [1, 1]),
        (pir_case("mean", floats(0), []), np.nan),
        (pir_case("all", bools(0, 2), axis=[0]), [True, True]),
        (pir_case("matmul", floats(2, 0), floats(0, 1)), [[0], [0]]),
        (pir_case("bincount", ints(0), None, 2), [0, 0]),
        (pir_case("scatter", given([1, 2]), ints(0), floats(0)), [1, 2]),
    ],
)
def test_paddle_2_gets_no_op_on_an_empty_tensor(sample, want, tmp_path):
    legacy = written(sample.model(), tmp_path / "m.pdmodel")
    assert set(legacy.op_counts) <= {"fill_constant", "assign"}
    np.testing.assert_array_equal(results(legacy, sample.feeds)[0], want)


def test_an_empty_operand_that_cannot_be_avoided_is_refused(tmp_path):
    model = Model(pir_case("sum", floats(0, 3), [0]).build({"x0": TensorType("float32", (0, None))}, {}))
    with pytest.raises(pirtool.PirtoolError, match="no elements; export"):
        save(model, tmp_path / "m.pdmodel")


@pytest.mark.parametrize("threshold", [0.5, -1.0])
def test_nms_for_paddle_2_always_has_a_box(threshold, tmp_path):
    boxes = given([[0, 0, 2, 2], [0, 0, 2, 1.9], [5, 5, 6, 6]])
    sample = pir_case("nms", boxes, threshold=threshold)
    legacy = written(sample.model(unknown=True), tmp_path / "m.pdmodel")
    assert "concat" in legacy.op_counts
    assert results(legacy, sample.feeds)[0].tolist() == ([0, 2] if threshold > 0 else [0])
    assert results(legacy, {"x0": np.zeros((0, 4), "float32")})[0].tolist() == []


@pytest.mark.parametrize(("weights", "want"), [(None, [1, 0, 2]), (given([0.5, 1, 2]), [1, 0, 2.5])])
def test_bincount_for_paddle_2_keeps_its_least_length(weights, want, tmp_path):
    sample = pir_case("bincount", given([2, 0, 2], "int64"), weights, 2)
    legacy = written(sample.model(unknown=True), tmp_path / "m.pdmodel")
    assert results(legacy, sample.feeds)[0].tolist() == want
    assert results(legacy, {name: a[:0] for name, a in sample.feeds.items()})[0].tolist() == [0, 0]

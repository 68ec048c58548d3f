"""What must hold on every path through branches and loops: draws, dtypes, and the LoD of outputs."""

import json

import numpy as np
import pytest

import pirtool
from pirtool.translator.translation import as_pir
from tests.programs import parsed
from tests.scripts import Script

YES, NO = np.array([True]), np.array([False])
FLAG = {"shape": [1], "dtype": "bool"}


def finished(s, fetch, **inputs):
    s.blocks[0]["vars"] |= {
        n: v if isinstance(v, dict) else {"shape": v, "dtype": "float32"} for n, v in inputs.items()
    }
    return parsed(json.dumps({"blocks": s.blocks, "feed": list(inputs), "fetch": fetch}))


def noisy(s, x, size):
    return s("elementwise_mul", x, s("uniform_random", shape=[size], min=1.0, max=2.0, dtype="float32"))


def dropped(s, x, size):
    outputs = {"Out": s.variable(), "Mask": s.variable()}
    return s("dropout", x, out=outputs, dropout_prob=0.25)["Out"]


def exponential(s, x, size):
    return s("elementwise_mul", x, s("exponential", s.constant(0, "float32", [size])))


def in_branch(s, draw):
    return s.if_else("flag", lambda: draw(s("square", "x")), lambda: s("exp", "x"))


def after_branch(s, draw):
    return draw(s.if_else("flag", lambda: s("square", s("assign", "x")), lambda: s("exp", s("sin", "x"))))


def in_loop(s, draw):
    y = s("square", "x")
    with s.repeat(s.constant(3)):
        s.set(y, s.if_else("flag", lambda: draw(y), lambda: s("exp", y)))
    return y


@pytest.mark.parametrize("size", [8, 20])  # unrolled, and in a loop
@pytest.mark.parametrize("draw", [noisy, dropped, exponential])
@pytest.mark.parametrize("build", [in_branch, after_branch, in_loop])
@pytest.mark.parametrize("kind", ["jacobian", "hessian", "laplacian"])
def test_every_component_sees_the_draw_of_the_output(kind, build, draw, size):
    """Each program gives c * x**2 for a random c."""
    s = Script()
    y = build(s, lambda x: draw(s, x, size))
    gradients = pirtool.grad(finished(s, y, x=[size], flag=FLAG), "x", kind=kind)
    x, at = np.linspace(1, 2, size, dtype="float32"), np.arange(size)
    out, found = pirtool.run(gradients.program, {"x": x, "flag": YES}).values()
    wanted = np.zeros_like(found)
    wanted[(at,) * found.ndim] = 2 * out / (x if kind == "jacobian" else x**2)
    np.testing.assert_allclose(found, wanted, rtol=1e-5)


def retyping_loop(start, nested=False):
    s = Script()
    y, going = s("assign", start(s)), s("assign", "flag")
    with s.loop(going):
        if nested:
            with s.when("flag"):
                s.set(y, s.constant(2))
        else:
            s.set(y, s.constant(2))
        s.set(going, s("logical_not", "flag"))
    return finished(s, y, x=[1], flag=FLAG)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("start", [lambda s: "x", lambda s: s.constant(1.5, "float32")])
def test_a_start_that_a_cast_would_change_is_refused(start, nested):
    source = retyping_loop(start, nested)
    assert [*pirtool.run(source, {"x": [1.5], "flag": NO}).values()] == [1.5]
    with pytest.raises(pirtool.UnsupportedError, match="dtype"):
        pirtool.translate(source)


@pytest.mark.parametrize("nested", [False, True])
def test_a_start_that_a_cast_keeps_is_translated(nested):
    translated = pirtool.translate(retyping_loop(lambda s: s.constant(7, "float32"), nested))
    for flag, wanted in ((NO, 7), (YES, 2)):
        assert [*pirtool.run(translated, {"x": [1.5], "flag": flag}).values()] == [wanted]


RETYPED = """pir 1
(%x) = pd_op.data () {name: "x", shape: [1], dtype: "float32"} : (tensor<1xf32>)
(%flag) = pd_op.data () {name: "flag", shape: [1], dtype: "bool"} : (tensor<1xbool>)
(%y) = pd_op.while (%flag, %x) : (tensor<1xf32>) { ^(%old: tensor<1xf32>)
    (%two) = pd_op.full () {shape: [1], value: 2, dtype: "int64"} : (tensor<1xi64>)
    (%no) = pd_op.logical_not (%flag) : (tensor<1xbool>)
    () = cf.yield (%no, %two) : ()
}
(%out) = pd_op.fetch (%y) {name: "out", col: 0} : (tensor<1xf32>)
"""


@pytest.mark.parametrize("suffix", [".json", ".pdmodel"])
def test_a_retyped_variable_of_pir_keeps_its_value_or_is_refused(suffix, tmp_path):
    source, feeds = parsed(RETYPED), {"x": [1.5], "flag": NO}
    assert pirtool.run(source, feeds)["out"].tolist() == [1.5]
    try:
        pirtool.save(source, path := tmp_path / f"m{suffix}")
    except pirtool.UnsupportedError as error:
        assert "whether the loop makes a trip" in str(error)
    else:
        assert pirtool.run(path, feeds)["out"].tolist() == [1.5]


def test_a_constant_of_one_arm_is_not_rounded_to_the_other():
    s = Script()
    y = s.if_else("flag", lambda: s.constant(1.5, "float32"), lambda: s.constant(2))
    translated = pirtool.translate(finished(s, y, flag=FLAG))
    for flag, wanted in ((YES, 1.5), (NO, 2)):
        assert [*pirtool.run(translated, {"flag": flag}).values()] == [wanted]


def test_a_loop_variable_is_no_placeholder():
    s = Script()
    total, y = s.constant(0, "float32"), s.constant(0)
    with s.repeat(s.constant(2)):
        s.set(y, s.if_else("flag", lambda: total, lambda: s("assign", "n")))
        s.set(total, s("scale", total, bias=0.5))
    with pytest.raises(pirtool.UnsupportedError, match="dtypes must agree"):
        pirtool.translate(finished(s, y, flag=FLAG, n={"shape": [1], "dtype": "int64"}))


# Two images, of which the first has two boxes that are good enough and the second has one.
BOXES = {
    "boxes": np.tile(np.array([[0, 0, 1, 1], [2, 2, 3, 3]], "float32"), (2, 1, 1)),
    "scores": np.array([[[0.9, 0.8]], [[0.1, 0.7]]], "float32"),
}


def suppressed(s, type="multiclass_nms"):
    attrs = {"background_label": -1, "score_threshold": 0.5, "nms_top_k": 9, "keep_top_k": 9}
    return s.op(type, {"BBoxes": "boxes", "Scores": "scores"}, **attrs)


def detector(type="multiclass_nms"):
    s = Script()
    return finished(s, s("scale", suppressed(s, type), out="y"), boxes=[-1, 2, 4], scores=[-1, 1, 2])


@pytest.mark.parametrize("type", ["multiclass_nms", "multiclass_nms2"])
def test_final_boxes_keep_the_lod_that_divides_them_among_images(type, tmp_path):
    previous = source = detector(type)
    for name in ("m.json", "back.pdmodel"):
        pirtool.save(previous, previous := tmp_path / name)
        assert pirtool.run(previous, BOXES, keep_lod=True)["y.lod0"].tolist() == [0, 2, 3]
        assert pirtool.diff(source, previous).verdict == "same"
    assert pirtool.diff(source, tmp_path / "m.json", prove=True).verdict == "same"


@pytest.mark.filterwarnings("ignore::pirtool.PirtoolWarning")
@pytest.mark.parametrize("target", ["openvino", "lite", "fastdeploy"])
def test_a_runtime_without_lod_gets_the_offsets_as_an_output(target, tmp_path):
    pirtool.save(detector(), path := tmp_path / "m.pdmodel", target=target)
    assert pirtool.load(path).outputs == ["y", "y.lod0"]
    assert pirtool.run(path, BOXES)["y.lod0"].tolist() == [0, 2, 3]
    assert pirtool.diff(detector(), path).verdict == "same"


@pytest.mark.parametrize(("type", "levels"), [("generate_proposals", 1), ("generate_proposals_v2", 0)])
def test_proposals_have_a_lod_where_paddle_2_6_gives_one(type, levels):
    s = Script()
    image = {"ImShape": "image"} if levels == 0 else {"ImInfo": "image"}
    inputs = {"Scores": "scores", "BboxDeltas": "deltas", "Anchors": "anchors", "Variances": "anchors"}
    s.op(
        type,
        inputs | image,
        {"RpnRois": "y", "RpnRoiProbs": "p"},
        pre_nms_topN=9,
        post_nms_topN=9,
        nms_thresh=0.5,
        min_size=0.0,
        eta=1.0,
    )
    shapes = {
        "scores": [2, 1, 2, 2],
        "deltas": [2, 4, 2, 2],
        "anchors": [2, 2, 1, 4],
        "image": [2, 2 + levels],
    }
    assert as_pir(finished(s, "y", **shapes)._model).outputs()["y"].type.lod_level == levels


def on_one_arm(s):
    return s.if_else("flag", lambda: suppressed(s), lambda: s.constant(0, "float32", (1, 6)))


def after_a_trip(s):
    y, going = s.constant(0, "float32", (1, 6)), s("assign", "flag")
    with s.loop(going):
        s.set(y, suppressed(s))
        s.set(going, s("logical_not", "flag"))
    return y


@pytest.mark.parametrize("build", [on_one_arm, after_a_trip])
def test_an_output_keeps_a_lod_that_only_one_path_gives(build, tmp_path):
    s = Script()
    source = finished(s, s("scale", build(s), out="y"), boxes=[-1, 2, 4], scores=[-1, 1, 2], flag=FLAG)
    pirtool.save(source, path := tmp_path / "m.json")
    for flag, offsets in ((YES, [0, 2, 3]), (NO, [0, 1])):
        assert pirtool.run(path, BOXES | {"flag": flag}, keep_lod=True)["y.lod0"].tolist() == offsets

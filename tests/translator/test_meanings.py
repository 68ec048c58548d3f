"""Which release a file is taken to be of, and the ops that are unfolded on reading."""

import json
import warnings

import numpy as np
import pytest

import pirtool
from pirtool.translator.formats.proto_schema import new_program_desc
from tests.programs import chain, document, op, parsed, program

FEEDS = {"x": np.array([-7, 7]), "y": np.array([2, 2])}
TRUNCATED, FLOORED = [-3, 3], [-4, 3]


def stamped(path, source, version, op_versions, has_roles=False):
    pirtool.save(source, path)
    desc = new_program_desc()
    desc.ParseFromString(path.read_bytes())
    desc.version.version = version
    desc.ClearField("op_version_map")
    for name, revision in op_versions.items():
        desc.op_version_map.pair.add(op_name=name).op_version.version = revision
    for each in desc.blocks[0].ops if has_roles else ():
        each.attrs.add(name=b"op_role", type=0, i=0)
    path.write_bytes(desc.SerializeToString())
    return path


def division():
    return program([op("elementwise_floordiv", "q", X="x", Y="y")], dtype="int64", x=[2], y=[2])


def loaded(path, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return pirtool.load(path, **options), " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize(
    ("version", "op_versions", "written_by", "quotients"),
    [
        (1008005, {}, None, TRUNCATED),
        (2004002, {"set_value": 3}, None, TRUNCATED),
        (2006002, {"set_value": 4}, None, FLOORED),
        (0, {"set_value": 2}, None, TRUNCATED),
        (0, {"set_value": 4}, "2.6", FLOORED),
        (0, {"set_value": 4, "assign_value": 1}, None, FLOORED),
        (0, {}, "1.8.5", TRUNCATED),
        (1008005, {}, "2.6", FLOORED),
    ],
)
def test_the_meaning_follows_the_file_or_the_flag(version, op_versions, written_by, quotients, tmp_path):
    source, said = loaded(
        stamped(tmp_path / "m.pdmodel", division(), version, op_versions), written_by=written_by
    )
    assert not said
    for name in ("n.json", "n.yaml", "n.pdmodel"):
        pirtool.save(source, tmp_path / name)
        assert pirtool.run(tmp_path / name, FEEDS)["q"].tolist() == quotients
    assert (
        pirtool.run(pirtool.load(tmp_path / "n.pdmodel", written_by="2.6"), FEEDS)["q"].tolist() == quotients
    )


@pytest.mark.parametrize("declared", [(), (1,)])
def test_a_file_with_no_version_tells_by_its_scalars(declared, tmp_path):
    source = program([op("mean", "y", X="x")], x=[2], y=list(declared))
    path = stamped(tmp_path / "m.pdmodel", source, 0, {})
    assert pirtool.run(loaded(path)[0], {"x": np.ones(2, np.float32)})["y"].shape == declared


def test_a_doubt_that_changes_nothing_is_not_mentioned(tmp_path):
    source = program(chain("relu6", "leaky_relu", "hard_swish"), x=[2])
    assert loaded(stamped(tmp_path / "m.pdmodel", source, 0, {}))[1] == ""


@pytest.mark.parametrize(("op_versions", "span"), [({"set_value": 4}, "2.5 to 2.6"), ({}, "1.8 to 2.6")])
def test_a_meaning_that_is_not_settled_is_refused_but_shown(op_versions, span, command, tmp_path):
    path = stamped(tmp_path / "m.pdmodel", division(), 0, op_versions)
    for line in (f"translate {path} -o {tmp_path}/m.json", f"diff {path}", f"check {path}"):
        done = command(line, 3)
        assert (
            f"{span} differ on elementwise_floordiv; name one with --written-by" in done.stderr + done.stdout
        )
        command(f"{line} --written-by 2.6", 0)
    assert "elementwise_floordiv" in command(f"show {path}", 0).stdout


def test_an_inference_model_that_paddle_saved_without_op_versions_is_of_paddle_1(tmp_path):
    path = stamped(tmp_path / "m.pdmodel", division(), 0, {}, has_roles=True)
    assert pirtool.run(path, FEEDS)["q"].tolist() == TRUNCATED


SUM = op("reduce_sum", "s", X="n", dim=[0])
SIGNS = {
    "a sum of int32 that stays int32": (SUM, {"s": {"shape": [2], "dtype": "int32"}}, TRUNCATED),
    "a sum over every axis of shape [1]": (op("reduce_sum", "s", X="x", dim=[0]), {"s": [1]}, TRUNCATED),
}


@pytest.mark.parametrize("sign", SIGNS)
def test_what_another_op_declares_settles_the_meaning(sign, tmp_path):
    telling, declared, quotients = SIGNS[sign]
    ops = [telling, op("elementwise_floordiv", "q", X="x", Y="y")]
    source = program(ops, dtype="int64", x=[2], y=[2], n={"shape": [2, 2], "dtype": "int32"}, **declared)
    path = stamped(tmp_path / "m.pdmodel", source, 0, {})
    assert pirtool.run(path, FEEDS | {"n": np.ones((2, 2), np.int32)})["q"].tolist() == quotients


AVERAGE = op(
    "pool2d", "y", X="x", pooling_type="avg", ksize=[2, 2], strides=[3, 3], exclusive=False, ceil_mode=True
)
HALF_SIZE = [
    op("shape", "size", Input="x"),
    op("fill_constant", "two", shape=[1], value=2.0, dtype="int32"),
    op("elementwise_floordiv", "y", X="size", Y="two"),
]
RESIZE = op("nearest_interp_v2", "y", X="x", interp_method="nearest", align_corners=False)
PADDLE_30 = {"assign_value": 1, "data_norm": 1}


@pytest.mark.parametrize(
    ("ops", "op_versions", "is_settled"),
    [
        (HALF_SIZE, {}, True),
        ([HALF_SIZE[0], op("scale", "two", X="size", bias=-9.0), HALF_SIZE[2]], {}, False),
        ([op("elementwise_mod", "y", X="x", Y="x")], {}, True),
        ([op("reduce_sum", "y", X="x", dim=[1])], {}, True),
        ([op("flip", "y", X="x", axis=[1])], {}, True),
        ([AVERAGE], {}, False),
        ([AVERAGE | {"attrs": AVERAGE["attrs"] | {"ceil_mode": False}}], {}, True),
        ([op("matmul_v2", "z", X="x", Y="x"), AVERAGE], {}, True),
        ([op("relu6", "y", X="x", threshold=3.0)], {}, False),
        ([RESIZE | {"attrs": RESIZE["attrs"] | {"scale": [2.0, 2.0]}}], {"assign_value": 1}, True),
        ([RESIZE | {"attrs": RESIZE["attrs"] | {"scale": [0.7, 0.7]}}], {"assign_value": 1}, False),
        ([RESIZE | {"attrs": RESIZE["attrs"] | {"scale": [0.7, 0.7]}}], PADDLE_30, True),
    ],
)
def test_only_a_difference_that_this_program_can_meet_is_refused(ops, op_versions, is_settled, tmp_path):
    path = stamped(tmp_path / "m.pdmodel", program(ops, x=[1, 1, 10, 10]), 0, op_versions)
    assert pirtool.check(path).exit_code == (0 if is_settled else 3)


def test_a_release_that_is_none_is_refused(command):
    assert "such as 1.8" in command("check fixtures/prog.json --written-by old", 2).stderr


def test_a_pylayer_is_its_forward_block():
    layer = {"type": "pylayer", "inputs": {"Input": "x"}, "outputs": {"Out": "y"}, "attrs": {"blocks": [1]}}
    body = {"parent": 0, "ops": [op("square", "t", X="x"), op("elementwise_mul", "y", X="t", Y="x")]}
    main = {"vars": {"x": {"shape": [2], "dtype": "float32"}}, "ops": [layer]}
    source = parsed(json.dumps({"blocks": [main, body], "fetch": "y"}))
    for form in (source, pirtool.translate(source)):
        assert pirtool.run(form, {"x": np.array([2, -3], np.float32)})["y"].tolist() == [8, -27]


def fused_convolution(**attrs):
    slots = {"Input": "x", "Filter": "w", "Bias": "b"}
    conv = op("conv2d", "y", **slots, fuse_activation="leaky_relu", fuse_alpha=0.5, **attrs)
    variables = {"x": [1, 1, 1, 2], "w": {"value": [[[[2.0]]]]}, "b": {"value": [1.0]}}
    return parsed(json.dumps(document([conv | {"outputs": {"Output": "y"}}], "y", **variables)))


def test_a_fused_convolution_adds_its_bias_and_activates():
    x = np.array([[[[-3, 1]]]], np.float32)
    assert pirtool.run(fused_convolution(use_mkldnn=True), {"x": x})["y"].ravel().tolist() == [-2.5, 3]
    with pytest.raises(pirtool.UnsupportedError, match="Bias"):
        fused_convolution()

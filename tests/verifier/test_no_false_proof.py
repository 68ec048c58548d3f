"""Pairs that real Paddle tells apart, each for another reason. None may pass, proved or tested."""

import json

import numpy as np
import pytest

import pirtool
from tests.programs import FIXTURES, op, parsed, program

X = np.array([[1, 2, 3], [4, 5, 6]], np.float32)


def verdicts(a, b):
    return pirtool.diff(a, b).verdict, pirtool.diff(a, b, prove=True).verdict


TOLD_APART = ("different", "unchecked")
EACH_FORM = pytest.mark.parametrize("suffix", [".yaml", ".json", ".pdmodel"])


def saved(source, path):
    pirtool.save(source, path)
    return pirtool.load(path)


# Shared buffers


def second_name(copy, *writes):
    ops = [op("scale", "h", X="x", scale=2.0), op(copy, "d", X="h"), *writes]
    return program([*ops, op("elementwise_add", "y", X="h", Y="d")], x=[-1, 3])


WRITES = {
    "to the source": ([op("tanh", "t", X="x"), op("assign", "h", X="t")], 2 * np.tanh(X)),
    "to the second name": ([op("scale", "d", X="d", bias=1.0)], 4 * X + 2),
}


@EACH_FORM
@pytest.mark.parametrize(("writes", "want"), WRITES.values(), ids=WRITES)
def test_a_write_shows_through_a_detached_value(writes, want, suffix, tmp_path):
    detached = saved(second_name("share_data", *writes), tmp_path / f"m{suffix}")
    np.testing.assert_allclose(pirtool.run(detached, {"x": X})["y"], want, 1e-6)
    assert verdicts(detached, second_name("assign", *writes)) == TOLD_APART


HEAD = """pir 1
(%x) = pd_op.data () {name: "x", shape: [2, 3], dtype: "float32"} : (T)
(%c) = pd_op.data () {name: "c", shape: [], dtype: "bool"} : (tensor<bool>)
(%h) = pd_op.square (%x) : (T)
"""
TAIL = """(%y) = pd_op.add (%r, %h) : (T)
(%0) = pd_op.fetch (%y) {name: "y", col: 0} : (T)
"""
BRANCH = """(%{0}) = pd_op.if (%c) : (T) {{
    {1}
}} else {{
    (%g) = pd_op.abs (%x) : (T)
    () = cf.yield (%g) : ()
}}
"""
HANDS_ON, COPIES = "() = cf.yield (%h) : ()", "(%k) = pd_op.assign (%h) : (T)\n() = cf.yield (%k) : ()"


def in_pir(middle):
    return parsed((HEAD + middle + TAIL).replace("(T)", "(tensor<2x3xf32>)"))


@EACH_FORM
def test_a_write_shows_through_the_result_of_the_arm_that_ran(suffix, tmp_path):
    source = saved(
        in_pir(BRANCH.format("r", HANDS_ON) + "(%1) = pd_op.sqrt_ (%h) : (T)\n"), tmp_path / f"m{suffix}"
    )
    for condition in (True, False):
        np.testing.assert_allclose(pirtool.run(source, {"x": X, "c": np.array(condition)})["y"], 2 * X)


@pytest.mark.parametrize(
    ("shared", "copied"),
    [
        (BRANCH.format("d", HANDS_ON), BRANCH.format("d", COPIES)),
        ("(%d) = pd_op.share_data (%h) : (T)\n", "(%d) = pd_op.assign (%h) : (T)\n"),
    ],
    ids=["if", "detach"],
)
def test_what_paddles_executor_may_overwrite_is_no_pass(shared, copied, tmp_path):
    risky, safe = (in_pir(text + "(%r) = pd_op.relu (%d) : (T)\n") for text in (shared, copied))
    assert verdicts(risky, safe) == ("unchecked", "unchecked")
    assert "pd_op.relu" in pirtool.diff(safe, risky).reason
    assert verdicts(risky, risky) == ("same", "same")
    assert pirtool.diff(risky).evidence == "proof"
    for suffix in (".json", ".pdmodel"):
        assert verdicts(saved(risky, tmp_path / f"m{suffix}"), safe) == ("same", "same")


def test_an_op_may_not_be_safe_on_its_own_operand(tmp_path):
    def turned(name):
        return program(
            [op("tanh", "h", X="x"), op("transpose2", name, X="h", axis=[1, 0]), op("relu", "y", X=name)],
            x=[3, 3],
        )

    assert verdicts(turned("h"), turned("t")) == ("unchecked", "unchecked")
    assert verdicts(saved(turned("h"), tmp_path / "m.pdmodel"), turned("t")) == ("same", "same")


# Attributes and refusals


def resized(**attrs):
    settings = {"interp_method": "bilinear", "out_h": 5, "out_w": 7} | attrs
    return program([op("bilinear_interp_v2", "y", X="x", **settings)], x=[1, 1, 3, 4])


def test_onednn_resizes_from_the_centres_of_pixels():
    assert verdicts(resized(), resized(use_mkldnn=True)) == TOLD_APART
    assert verdicts(resized(align_corners=False, align_mode=0), resized(use_mkldnn=True)) == ("same", "same")


@pytest.mark.parametrize(
    "step",
    [
        op("round", "y", X="x"),
        op("elementwise_div", "y", X="one", Y="x"),
        op("pool2d", "y", X="x", pooling_type="avg", ksize=[3, 3], ceil_mode=True, exclusive=False),
        op("relu", "y", X="x", mkldnn_data_type="bfloat16"),
    ],
    ids=lambda step: step["type"],
)
def test_what_onednn_computes_otherwise_is_refused(step, command):
    step = step | {"attrs": step["attrs"] | {"use_mkldnn": True}}
    variables = {"x": {"shape": [1, 1, 4, 4], "dtype": "float32"}, "one": {"shape": [1], "value": [1]}}
    with open("m.yaml", "w", encoding="utf-8") as file:
        json.dump({"vars": variables, "ops": [step]}, file)
    assert "--ignore-attr use_mkldnn" in command("diff m.yaml --prove", 3).stderr
    command("diff m.yaml --ignore-attr use_mkldnn")


def test_a_gradient_op_with_swapped_statistics_is_no_pass():
    def backward(mean, variance):
        forward = {
            "type": "layer_norm",
            "inputs": {"X": "x"},
            "outputs": {"Y": "y", "Mean": "m", "Variance": "v"},
        }
        inputs = {"X": "x", "Mean": mean, "Variance": variance, "Y@GRAD": "g"}
        step = {"type": "layer_norm_grad", "inputs": inputs, "outputs": {"X@GRAD": "dx"}}
        return program([forward, step], ["dx"], x=[2, 3], g=[2, 3])

    assert verdicts(backward("m", "v"), backward("m", "v")) == ("same", "same")
    assert verdicts(backward("m", "v"), backward("v", "m")) == ("unchecked", "unchecked")


def test_what_cannot_run_is_not_proved():
    text = """pir 1
    (%x) = pd_op.data () {name: "x", shape: [1, 1, 4, 4], dtype: "float32"} : (tensor<1x1x4x4xf32>)
    (%y) = pd_op.lp_pool2d (%x) {KERNEL, pooling_type: "lp", norm_type: 2.0} : (tensor<1x1x3x3xf32>)
    (%0) = pd_op.fetch (%y) {name: "y", col: 0} : (tensor<1x1x3x3xf32>)"""
    text = text.replace("KERNEL", "kernel_size: [2, 2]")
    assert verdicts(parsed(text), parsed(text)) == ("same", "same")
    assert verdicts(parsed(text), parsed(text.replace('"lp"', '"max"'))) == TOLD_APART


def test_the_sign_of_a_zero_counts_where_an_op_reads_it():
    def negated(then, after):
        return program(
            [op("scale", "h", X="x", scale=-1.0, bias_after_scale=after), op(then, "y", X="h")], x=[3]
        )

    assert verdicts(negated("reciprocal", True), negated("reciprocal", False)) == TOLD_APART
    assert pirtool.run(negated("reciprocal", True), {"x": np.zeros(3, np.float32)})["y"][0] == np.inf
    assert "-0" in " ".join(pirtool.diff(negated("tanh", True), negated("tanh", False)).bounds)


def test_a_difference_between_releases_is_not_proved_away():
    def quotient(release):
        ops = [op("elementwise_floordiv", "y", X="a", Y="b")]
        variables = {name: {"shape": [4], "dtype": "int64"} for name in "ab"}
        return parsed(json.dumps({"paddle": release, "vars": variables, "ops": ops}))

    assert verdicts(quotient("2.4"), quotient("2.6")) == TOLD_APART


def test_outputs_in_another_order_get_a_note_under_prove():
    ops = [op("sin", "a", X="x"), op("cos", "b", X="x")]
    report = pirtool.diff(program(ops, ["a", "b"], x=[2]), program(ops, ["b", "a"], x=[2]), prove=True)
    assert "in another order" in " ".join(report.notes)


# What tests must vary


def test_state_is_tried_at_other_values():
    def decaying(rate):
        ops = [
            op("scale", "h", X="s", scale=rate),
            op("elementwise_add", "s", X="h", Y="x"),
            op("relu", "y", X="s"),
        ]
        return program(ops, x=[2], s={"value": [0, 0]})

    assert verdicts(decaying(0.9), decaying(0.1)) == TOLD_APART
    assert (
        pirtool.diff(decaying(0.9), decaying(0.1), feeds={"x": np.ones(2, np.float32)}).verdict == "different"
    )


@pytest.mark.parametrize("narrow", ["int8", "int16", "int32", "float32", "float64"])
def test_integers_reach_the_limits_of_a_cast(narrow):
    there_and_back = [op("cast", "h", X="x", out_dtype=narrow), op("cast", "y", X="h", out_dtype="int64")]
    plain = program([op("assign", "y", X="x")], dtype="int64", x=[3])
    assert verdicts(plain, program(there_and_back, dtype="int64", x=[3])) == TOLD_APART


def test_a_position_never_reaches_them():
    found = op("arg_max", "at", X="x", axis=0)
    there_and_back = [op("cast", "h", X="at", out_dtype="int32"), op("cast", "y", X="h", out_dtype="int64")]
    assert pirtool.diff(program([found], x=[4, 20]), program([found, *there_and_back], x=[4, 20]))


def cut_at(rows, *more):
    padding = op("sequence_pad", "padded", X="x", PadValue="zero")
    padding["outputs"]["Length"] = "lengths"
    cutting = {"axes": [1], "starts": [0], "ends": [rows]}
    ops = [padding, op("slice", "part", Input="padded", **cutting), op("reduce_sum", "y", X="part", dim=[1])]
    variables = {
        "x": {"shape": [-1, 2], "dtype": "float32", "lod_level": 1},
        "zero": {"shape": [1], "value": [0]},
    }
    return {"vars": variables, "ops": [*ops, *more], "fetch": ["y"]}


def test_sequences_grow_past_the_constants():
    short, long = (parsed(json.dumps(cut_at(rows))) for rows in (40, 128))
    feeds = {"x": np.ones((50, 2), np.float32), "x.lod0": np.array([0, 50])}
    assert [pirtool.run(each, feeds)["y"][0, 0] for each in (short, long)] == [40, 50]
    assert verdicts(short, long) == TOLD_APART


@pytest.mark.parametrize("rows", [5, -1])
def test_a_sequence_is_also_empty(rows):
    def padded_with(value):
        pooling = op("sequence_pool", "y", X="x", pooltype="SUM", pad_value=value)
        declared = {"x": {"shape": [rows, 2], "dtype": "float32", "lod_level": 1}}
        return parsed(json.dumps({"vars": declared, "feed": ["x"], "ops": [pooling], "fetch": ["y"]}))

    assert verdicts(padded_with(0.0), padded_with(0.25)) == TOLD_APART


def test_a_region_beside_a_branch_is_tested_in_a_program_with_sequences():
    def hidden(threshold):
        late = [
            op("clip", "h", X="y", min=-threshold, max=threshold),
            *[op("scale", "h", X="h", scale=1e-4)] * 4,
        ]
        late.append(op("elementwise_add", "y", X="y", Y="h"))
        branch = {"type": "conditional_block", "inputs": {"Cond": "c"}, "outputs": {"Out": "y"}}
        main = cut_at(8, branch | {"attrs": {"sub_block": 1, "is_scalar_condition": True}}, *late)
        main["vars"]["c"] = {"shape": [1], "dtype": "bool"}
        body = {"parent": 0, "ops": [op("tanh", "y", X="y")]}
        return parsed(
            json.dumps({"blocks": [{"vars": main["vars"], "ops": main["ops"]}, body], "fetch": ["y"]})
        )

    assert pirtool.diff(hidden(0.5), hidden(0.5)).verdict == "same"
    assert "differ at pd_op.clip" in pirtool.diff(hidden(0.5), hidden(0.7)).reason


def counting(limit, *steps):
    """y gains sin(min(i, limit)) in each of n iterations."""
    more = op("less_than", "more", X="i", Y="n")
    loop = {
        "type": "while",
        "inputs": {"Condition": "more"},
        "outputs": {"Out": ["y"]},
        "attrs": {"sub_block": 1},
    }
    body = [
        op("fill_constant", "k", shape=[1], value=limit, dtype="int64"),
        op("elementwise_min", "p", X="i", Y="k"),
        op("cast", "f", X="p", out_dtype="float32"),
        op("sin", "s", X="f"),
        *(steps or [op("elementwise_add", "y", X="y", Y="s")]),
        op("increment", "i", X="i"),
        more,
    ]
    variables = {"x": {"shape": [4], "dtype": "float32"}, "n": {"shape": [1], "dtype": "int64"}}
    first = [
        op("assign", "y", X="x"),
        op("fill_constant", "i", shape=[1], value=0, dtype="int64"),
        more,
        loop,
    ]
    blocks = [{"vars": variables, "ops": first}, {"parent": 0, "ops": body}]
    return parsed(json.dumps({"blocks": blocks, "feed": ["x", "n"], "fetch": ["y"]}))


def test_a_loops_body_is_tested_with_its_variables_free():
    report = pirtool.diff(counting(10**6), counting(2 * 10**6), max_iterations=200)
    assert report.verdict == "unchecked"
    assert any("in the body of a loop" in region.reason for region in report.regions)
    subtracting = op("scale", "minus", X="s", scale=-1.0), op("elementwise_sub", "y", X="y", Y="minus")
    assert pirtool.diff(counting(10**6), counting(10**6, *subtracting), max_iterations=200).evidence == "test"


def test_a_limit_of_nms_that_no_input_shows_is_no_pass():
    def keeping(count):
        limits = {"score_threshold": 0.1, "nms_top_k": count, "keep_top_k": 2, "background_label": -1}
        return program(
            [op("multiclass_nms", "y", BBoxes="b", Scores="s", **limits)], b=[1, 50, 4], s=[1, 1, 50]
        )

    assert "nms_top_k 40 in A and 41 in B" in pirtool.diff(keeping(40), keeping(41)).reason


def test_a_setting_of_a_metric_is_no_pass():
    def with_kinds(count):
        step = op("chunk_eval", "y", Inference="a", Label="b", SeqLength="n", num_chunk_types=count)
        step["outputs"] = {"Precision": "y"}
        labels = {"shape": [1, 4], "dtype": "int64"}
        declared = {"a": labels, "b": labels, "n": {"shape": [1], "dtype": "int64"}}
        return parsed(json.dumps({"vars": declared, "ops": [step], "fetch": ["y"]}))

    assert pirtool.diff(with_kinds(30), with_kinds(31)).verdict != "same"


# Reach and time


@pytest.mark.parametrize(
    "name",
    ["adam_legacy/ckpt.pdmodel", "adam_pir/ckpt.json", "lazy_adam/ckpt.pdmodel", "pylayer/ckpt.pdmodel"],
)
def test_a_training_program_is_proved(name):
    assert pirtool.diff(FIXTURES / "training" / name, prove=True)


def test_a_proved_program_is_spared_a_costly_run(command):
    large = program([op("relu", "y", X="x")], x=[64, 1024, 1024, 3])
    report = pirtool.diff(large, max_memory=2**20)
    assert (report.evidence, report.trials) == ("proof", 0)
    pirtool.save(large, "m.yaml")
    assert "by proof" in command("translate m.yaml -o m.json --verify").stderr

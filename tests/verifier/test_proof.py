"""What `diff` proves, what it must never prove, and what its region tests find where a proof stops."""

import json

import numpy as np
import pytest

import pirtool
from pirtool.verifier.testing import limits
from tests.programs import FIXTURES, chain, op, parsed, program, write
from tests.sampling import floats, given
from tests.scripts import script_case

IMAGE = [-1, 2, -1, -1]


def weights(**arrays):
    return {n: {"shape": list(a.shape), "persistable": True, "value": a.tolist()} for n, a in arrays.items()}


def cast(output, x, dtype):
    return op("cast", output, X=x, out_dtype=dtype)


def reshape(output, x, *shape):
    return op("reshape2", output, X=x, shape=list(shape))


def sliced(end):
    return [op("slice", "y", Input="x", axes=[1], starts=[0], ends=[end])]


def uniform(output):
    return op("uniform_random", output, shape=[3], dtype="float32")


def conv(output, x, filter, **attrs):
    return {
        "type": "conv2d",
        "inputs": {"Input": x, "Filter": filter},
        "outputs": {"Output": output},
        "attrs": attrs,
    }


EQUAL = {
    "swapped operands": (
        [op("elementwise_add", "y", X="x", Y="z")],
        [op("elementwise_add", "y", X="z", Y="x")],
        {"x": [-1, 3], "z": [3]},
    ),
    "reshapes": (
        [reshape("h", "x", 0, 6), reshape("y", "h", -1, 2)],
        [reshape("y", "x", -1, 2)],
        {"x": [-1, 2, 3]},
    ),
    "negative axis": (
        [op("softmax", "y", X="x", axis=-1)],
        [op("softmax", "y", X="x", axis=1)],
        {"x": [-1, 3]},
    ),
    "two spellings of the end": (sliced(2**31 - 1), sliced(7), {"x": [-1, 5]}),
    "an op that nothing reads": ([op("exp", "idle", X="x"), *chain("tanh")], chain("tanh"), {"x": [3]}),
}
UNEQUAL = {
    "swapped operands": (
        [op("elementwise_sub", "y", X="x", Y="z")],
        [op("elementwise_sub", "y", X="z", Y="x")],
        {"x": [3], "z": [3]},
    ),
    "a bound that only a long input passes": (sliced(2**31 - 1), sliced(5000), {"x": [2, -1]}),
    "a cast that wraps": (
        [cast("h", "x", "int32"), cast("y", "h", "int64")],
        chain("assign"),
        {"x": {"shape": [2], "dtype": "int64"}},
    ),
    "a cast that rounds": (
        [cast("h", "x", "float16"), cast("y", "h", "float32")],
        chain("assign"),
        {"x": [3]},
    ),
    "a size that is built in": (
        chain("assign"),
        [reshape("h", "x", 2, 3), reshape("y", "h", -1, 3)],
        {"x": [-1, 3]},
    ),
    "a size that only an idle op has built in": (
        chain("relu"),
        [reshape("idle", "x", 2, 3), *chain("relu")],
        {"x": [-1, 3]},
    ),
    "a rank that a batch of 1 changes": (
        [op("squeeze2", "y", X="x", axes=[2])],
        [op("squeeze2", "y", X="x", axes=[])],
        {"x": [-1, 3, 1]},
    ),
    "two draws or one": (
        [uniform("a"), uniform("b"), op("elementwise_sub", "y", X="a", Y="b")],
        [uniform("a"), op("elementwise_sub", "y", X="a", Y="a")],
        {},
    ),
    "the sign of zero": (
        [op("fill_any_like", "y", X="x", value=0.0)],
        [op("fill_any_like", "y", X="x", value=-0.0)],
        {"x": [-1]},
    ),
}


@pytest.mark.parametrize("name", EQUAL)
def test_equal_programs_are_proved(name):
    a, b, variables = EQUAL[name]
    report = pirtool.diff(program(a, **variables), program(b, **variables), prove=True)
    assert (report.verdict, report.evidence, report.trials) == ("same", "proof", 0)


@pytest.mark.parametrize("name", UNEQUAL)
def test_unequal_programs_are_not_proved_in_either_ir(name):
    a, b, variables = UNEQUAL[name]
    a, b = program(a, **variables), program(b, **variables)
    for pair in ((a, b), (a, pirtool.translate(b)), (pirtool.translate(a), b)):
        report = pirtool.diff(*pair, prove=True)
        assert (report.verdict, report.evidence) == ("unchecked", None)
        assert any(region.status == "untested" for region in report.regions)


@pytest.mark.parametrize("name", ["cnn.yaml", "loop.yaml", "branch.yaml", "prog.json"])
def test_a_program_is_proved_against_its_translations_and_its_optimised_form(name):
    source = pirtool.load(FIXTURES / name)
    pir = pirtool.translate(source)
    optimised = pirtool.optimize(source, ["decompose", "fold", "cse", "dce"])
    for a, b in ((source, None), (pir, None), (source, optimised)):
        assert pirtool.diff(a, b, prove=True).evidence == "proof"


def looping(first="tanh", rare="sin", swap=False, trips=3):
    def script(s, x, limit):
        a, b = s("assign", x), s("assign", x)
        with s.repeat(s.constant(trips)):
            is_rare = s("greater_than", s("reduce_sum", a, reduce_all=True), limit)
            chosen = s.if_else(is_rare, lambda: s(rare, a), lambda: s(first, a))
            s.set(b, s("elementwise_add", a, b))
            s.set(a, chosen)
        return b if swap else a

    return pirtool.Program(script_case(script, x=floats(3), limit=given(1e30)).model())


@pytest.mark.parametrize("change", [{"first": "sigmoid"}, {"rare": "cos"}, {"swap": True}, {"trips": 4}])
def test_loops_that_differ_anywhere_are_never_the_same(change):
    assert pirtool.diff(looping(), pirtool.translate(looping()), prove=True).evidence == "proof"
    assert not pirtool.diff(looping(), looping(**change), prove=True)
    feeds = {"x": np.ones(3, "float32"), "limit": np.float32(1e30)}  # the rare arm is not taken
    assert not pirtool.diff(looping(), looping(**change), feeds=feeds)


def test_parameters_are_equal_by_their_bytes_and_not_by_their_names():
    w = np.arange(3, dtype="float32")

    def scaled(name, values):
        return program([op("elementwise_mul", "y", X="x", Y=name)], x=[3], **weights(**{name: values}))

    assert pirtool.diff(scaled("w", w), scaled("renamed", w), prove=True)
    report = pirtool.diff(scaled("w", w), scaled("w", np.nextafter(w, 9, dtype="float32")), prove=True)
    assert (report.verdict, [each.name for each in report.parameters]) == ("unchecked", ["w"])


def saturating(activation):
    """The last layers hide the first: whatever comes in, a 1 goes out."""
    ops = [op(activation, "h", X="x"), op("tanh", "t", X="h"), op("scale", "s", X="t", bias=200.0)]
    return program([*ops, op("sigmoid", "one", X="s"), op("elementwise_mul", "y", X="one", Y="x")], x=[-1, 4])


def test_a_region_that_differs_is_named_although_no_output_shows_it():
    report = pirtool.diff(saturating("relu"), saturating("sin"))
    (region,) = (region for region in report.regions if region.status == "differs")
    assert (report.verdict, [o.op for o in region.a], [o.op for o in region.b]) == (
        "unchecked",
        ["relu"],
        ["sin"],
    )


def test_a_region_grows_where_both_sides_reach_one_result_by_other_steps():
    shifted = [op("scale", "h", X="x", bias=1.0), op("softmax", "y", X="h")]
    report = pirtool.diff(program([op("softmax", "y", X="x")], x=[-1, 4]), program(shifted, x=[-1, 4]))
    assert (report.verdict, report.evidence) == ("same", "test")


def layers(folded, damage=1.0):
    """Three convolutions, each scaled by channel. The second shrinks one channel, the third restores it."""
    rng, ops, arrays, x = np.random.RandomState(0), [], {}, "x"
    for n, gain in enumerate([[0.5, 2.0], [1.0, 1e-6], [3.0, 0.3]]):
        w, gain = rng.randn(2, 2, 3, 3).astype("float32"), np.float32(gain)
        w[:, 1] *= 1e6 if n == 2 else 1
        w[1] *= damage if n == 1 else 1
        arrays |= {f"w{n}": w * gain[:, None, None, None]} if folded else {f"w{n}": w, f"g{n}": gain}
        ops.append(conv(f"c{n}", x, f"w{n}", paddings=[1, 1]))
        ops += [] if folded else [op("elementwise_mul", f"m{n}", X=f"c{n}", Y=f"g{n}", axis=1)]
        ops.append(op("leaky_relu", x := f"r{n}", X=f"{'c' if folded else 'm'}{n}"))
    return program(ops, x=IMAGE, **weights(**arrays))


def test_each_folded_layer_is_a_region_of_its_own():
    report = pirtool.diff(layers(folded=False), layers(folded=True))
    tested = [[place.op for place in region.a] for region in report.regions if region.status == "tested"]
    assert (report.verdict, tested) == ("same", [["conv2d", "elementwise_mul"]] * 3)


def test_a_small_channel_is_held_to_its_own_scale():
    report = pirtool.diff(layers(folded=False), layers(folded=True, damage=1.01))
    differing = [place.index for region in report.regions if region.status == "differs" for place in region.b]
    assert report.verdict == "different"
    assert 2 in differing


def test_the_command_proves_without_weights_and_lists_the_regions_left(command):
    w = {"shape": [3], "persistable": True}
    write("a.json", [op("elementwise_mul", "h", X="x", Y="w"), op("relu", "y", X="h")], x=[-1, 3], w=w)
    write("b.json", [op("elementwise_mul", "h", X="x", Y="w"), op("relu6", "y", X="h")], x=[-1, 3], w=w)
    assert "by proof" in command("diff a.json --prove --json report.json").output.splitlines()[-1]
    with open("report.json") as file:
        assert json.load(file)["evidence"] == "proof"
    assert "B: block 0, op 1 (relu6)" in command("diff a.json b.json --prove", 3).output
    command("diff a.json b.json --prove --trials 3", 2)


def test_a_write_at_a_position_that_is_data_is_proved():
    """A decoder stores each step's result so, and its loop is slow to test."""
    write_step = op(
        "set_value",
        "y",
        Input="x",
        ValueTensor="row",
        StartsTensorList="step",
        EndsTensorList="next",
        axes=[1],
        steps=[1],
        decrease_axes=[1],
    )
    inputs = {"x": [-1, 501, 4], "row": [-1, 4], "step": {"shape": [1], "dtype": "int64"}}
    decoder = program([op("scale", "next", X="step", bias=1.0), write_step], **inputs)
    assert pirtool.diff(decoder, prove=True).verdict == "same"


@pytest.mark.parametrize(
    ("declared_by_b", "shapes", "scope"),
    [
        ([-1, 3], None, "all inputs and sizes"),
        ([2, 3], None, "all inputs of the shapes x [2, 3]"),
        ([-1, 3], {"x": [5, 3]}, "all inputs of the shapes x [5, 3]"),
    ],
)
@pytest.mark.parametrize("prove", [False, True])
def test_a_proof_says_which_sizes_it_covers(declared_by_b, shapes, scope, prove):
    a, b = (program([op("tanh", "y", X="x")], x=shape) for shape in ([-1, 3], declared_by_b))
    assert pirtool.diff(a, b, shapes=shapes, prove=prove).reason.endswith(f"by proof for {scope}")


def backward_chain(layers, changed=None):
    """Gradient ops, each beside the forward op that it belongs to."""
    ops, gradient = [op("tanh", "h0", X="x")], "g"
    for n in range(layers):
        inputs = {"Out": "h0", "Out@GRAD": gradient}
        type = "sigmoid_grad" if n == changed else "tanh_grad"
        ops.append({"type": type, "inputs": inputs, "outputs": {"X@GRAD": (gradient := f"g{n}")}})
    return program(ops, [gradient], x=[-1, 3], g=[-1, 3])


def test_an_untraced_op_is_a_region_without_the_untraced_ops_before_it():
    """The order in which `top_k` gives equal elements of a short row cannot be run on symbols."""
    ops = [op("top_k", f"v{n + 1}", X=f"v{n}", k=6 - n) for n in range(3)]
    for n, each in enumerate(ops):
        each["outputs"]["Indices"] = f"at{n}"
    report = pirtool.diff(program(ops, ["v3"], v0=[-1, 8]))
    assert report.verdict == "same"
    assert [len(region.a) for region in report.regions if region.status == "tested"] == [1] * 3


def test_a_wrong_gradient_op_is_found_among_others():
    report = pirtool.diff(backward_chain(6), pirtool.translate(backward_chain(6, changed=3)))
    assert (report.verdict, report.first_divergence.a.index) == ("different", 4)


@pytest.mark.parametrize("wrong", range(3))
def test_a_region_like_another_but_for_a_constant_is_tested_anew(wrong):
    def limited(type, limits, **attrs):
        name = "max" if type == "clip" else "t_max"
        ops = [op("scale", f"h{n}", X="x", scale=1e-4 * (n + 1)) for n in range(3)]
        ops += [op(type, f"y{n}", X=f"h{n}", **{name: limit}, **attrs) for n, limit in enumerate(limits)]
        return program(ops, ["y0", "y1", "y2"], x=[-1, 4])

    changed = limited("brelu", [7.0 if n == wrong else 6.0 for n in range(3)])
    report = pirtool.diff(limited("clip", [6.0] * 3, min=0.0), changed, trials=1)
    assert [region.b[0].index for region in report.regions if region.status == "differs"] == [3 + wrong]


def long_loop(activation, trips=60):
    body = [op(activation, "r", X="h"), op("elementwise_add", "t", X="y", Y="r"), op("sin", "y", X="t")]
    again = op("less_than", "more", X="i", Y="n")
    loop = {"type": "while", "inputs": {"Condition": "more"}, "outputs": {"Out": ["y", "i", "more"]}}
    counters = [
        op("fill_constant", name, shape=[1], dtype="int64", value=n) for name, n in (("i", 0), ("n", trips))
    ]
    main = [op("scale", "h", X="x", scale=1e-4), op("assign", "y", X="h"), *counters, again]
    blocks = [
        {
            "vars": {"x": {"shape": [4], "dtype": "float64"}},
            "ops": [*main, loop | {"attrs": {"sub_block": 1}}],
        },
        {"parent": 0, "ops": [*body, op("increment", "i", X="i"), again]},
    ]
    return parsed(json.dumps({"blocks": blocks, "feed": ["x"], "fetch": ["y"]}))


def test_a_costly_loop_still_meets_the_values_at_which_it_differs(monkeypatch):
    monkeypatch.setattr(limits, "MOST_VALUES", 100)
    report = pirtool.diff(long_loop("relu"), long_loop("relu6"), trials=1)
    assert report.verdict != "same"
    assert "differs" in [region.status for region in report.regions]


@pytest.mark.parametrize("count", [2, 3])
def test_a_size_that_only_happens_to_equal_the_batch_raises_no_alarm(count):
    mask = op("assign_value", "m", shape=[6], dtype="bool", bool_values=[1] * count + [0] * (6 - count))
    select = {"type": "masked_select", "inputs": {"X": "s", "Mask": "m"}, "outputs": {"Y": "picked"}}
    start = [mask, op("reduce_sum", "s", X="x", dim=[0]), select]
    mean = [op("reduce_mean", "y", X="picked", dim=[0])]
    share = [op("reduce_sum", "t", X="picked", dim=[0]), op("scale", "y", X="t", scale=1 / count)]
    assert pirtool.diff(*(program(start + end, x=[-1, 6]) for end in (mean, share))).verdict == "same"

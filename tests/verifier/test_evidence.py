"""Programs that differ only slyly are told apart, equal ones raise no alarm, and nothing passes unseen."""

import errno
import re
import tempfile

import numpy as np
import pytest

import pirtool
from pirtool.translator.translation import as_pir
from pirtool.verifier.diff import divergence
from pirtool.verifier.testing.first_sizes import candidate_shapes
from pirtool.verifier.testing.rounding import scrambled
from pirtool.verifier.testing.sizes import varied_shapes
from pirtool.verifier.testing.weights import random_weights
from tests.programs import chain, op, program

IMAGE = [-1, 3, -1, -1]
IDS = {"shape": [-1, 4], "dtype": "int64"}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def stored(array):
    return {"shape": list(array.shape), "value": array.ravel().tolist(), "persistable": True}


def scale(output, x, factor=1.0, bias=0.0):
    return op("scale", output, X=x, scale=factor, bias=bias)


def conv(output, x, weight, **attrs):
    return op("conv2d", output, Input=x, Filter=weight, **attrs) | {"outputs": {"Output": output}}


def pool(output, x, **attrs):
    return op("pool2d", output, X=x, ksize=[2, 2], strides=[2, 2], pooling_type="max", **attrs)


def cut(end):
    return [op("slice", "y", Input="x", axes=[1], starts=[0], ends=[end])]


SLY = {
    "tiny outputs": (
        [*chain("sin"), scale("y", "v0", 1e-9)],
        [*chain("tanh"), scale("y", "v0", 1e-9)],
        [-1, 4],
    ),
    "an odd side": ([pool("y", "x")], [pool("y", "x", ceil_mode=True)], IMAGE),
    "an odd side further in": (
        [pool("h", "x"), pool("i", "h"), pool("y", "i")],
        [pool("h", "x"), pool("i", "h"), pool("y", "i", ceil_mode=True)],
        IMAGE,
    ),
    "a batch of 1": ([op("squeeze2", "y", X="x", axes=[2])], [op("squeeze2", "y", X="x")], [-1, 4, 1]),
    "a length of 1": ([op("squeeze2", "y", X="x", axes=[2])], [op("squeeze2", "y", X="x")], [3, -1, 1]),
    "a long sequence": (cut(1000), cut(2**31 - 1), [-1, -1]),
    "a large input": (chain("relu6"), chain("relu"), [1, 3, 320, 320]),
    "a far threshold": ([op("clip", "y", X="x", min=-5e4, max=7e4)], chain("assign"), [3]),
}


@pytest.mark.parametrize("name", SLY)
def test_a_sly_difference_is_found(name):
    a, b, shape = SLY[name]
    assert pirtool.diff(program(a, x=shape), program(b, x=shape)).verdict == "different"


def test_integers_reach_the_programs_constants():
    def equals(number):
        constant = op("fill_constant", "c", shape=[1], value=number, dtype="int64")
        return program([constant, op("equal", "y", X="x", Y="c")], dtype="int64", x=[-1, 8])

    assert pirtool.diff(equals(700), equals(701)).verdict == "different"


def test_classes_that_are_all_unlikely_are_told_apart():
    a, b = (
        program(
            [
                op("roll", "h", X="x", shifts=[shift], axis=[1]),
                scale("s", "h", 0.01),
                op("softmax", "y", X="s"),
            ],
            x=[1, 50_000],
        )
        for shift in (0, 1)
    )
    assert pirtool.diff(a, b, feeds={"x": normal(1, 50_000)}).verdict == "different"


def test_sizes_include_one_an_odd_and_a_large_one_on_every_open_axis():
    tried = [shapes["x"] for shapes in shapes_to_try(as_pir(program(chain("relu"), x=[-1, 5, -1])._model))]
    assert {shape[1] for shape in tried} == {5}
    for axis in (0, 2):
        sizes = {shape[axis] for shape in tried}
        assert (min(sizes), max(sizes) > 256, {size % 2 for size in sizes - {1}}) == (1, True, {0, 1})


def folded(factor):
    """A product and a scale for each column, against the product with the scales folded in."""
    w, g = normal(64, 32) * np.float32(factor), normal(32, seed=1)
    product = op("matmul_v2", "h", X="x", Y="w")
    a = program([product, op("elementwise_mul", "y", X="h", Y="g")], x=[-1, 64], w=stored(w), g=stored(g))
    return a, program([op("matmul_v2", "y", X="x", Y="w")], x=[-1, 64], w=stored(w * g))


@pytest.mark.parametrize("factor", [1e-8, 1.0, 1e4])
def test_folded_weights_are_the_same_at_any_scale(factor):
    report = pirtool.diff(*folded(factor))
    assert (report.verdict, report.evidence) == ("same", "test")
    assert [parameter.name for parameter in report.parameters] == ["w"]


def test_terms_that_cancel_raise_no_alarm():
    around = [scale("h", "x", 1e-3, 1.0), scale("y", "h", 1.0, -1.0)]
    a, b = program(around, x=[-1, 4]), program([scale("y", "x", 1e-3)], x=[-1, 4])
    feeds = {"x": normal(5, 4)}
    assert [pirtool.diff(*sides, feeds=feeds).verdict for sides in ((a, b), (b, a))] == ["same"] * 2


def test_an_unstable_program_excuses_no_large_difference():
    a, b = (program([scale("h", "x", 1e7), op(last, "y", X="h")], x=[9]) for last in ("sin", "cos"))
    assert pirtool.diff(a, b, feeds={"x": normal(9)}).verdict == "different"


def test_a_large_mask_excuses_no_other_element():
    mask = np.where(np.arange(40) < 36, np.float32(-1e9), np.float32(0))
    a, b = (
        program([*chain(type), op("elementwise_add", "y", X="v0", Y="m")], x=[40], m=stored(mask))
        for type in ("sin", "tanh")
    )
    assert pirtool.diff(a, b, feeds={"x": normal(40)}).verdict == "different"


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_scrambling_moves_only_last_bits_and_only_once(dtype):
    values = np.random.default_rng(0).standard_normal((20, 30)).astype(dtype).T
    once = scrambled(values, 2)
    assert (once != values).mean() > 0.6
    assert (np.abs(once - values) <= 8 * np.spacing(np.abs(values))).all()
    assert np.array_equal(scrambled(once, 2), once)
    exact = np.array([0, 1, -64, 0.5, np.inf], dtype)
    assert np.array_equal(scrambled(exact, 2), exact)


def table(weights, name="w"):
    return program([op("lookup_table_v2", "y", Ids="ids", W=name)], ids=IDS, **{name: stored(weights)})


@pytest.mark.parametrize("name", ["w", "renamed"])
def test_the_rows_that_differ_are_named_and_looked_up(name):
    weights = normal(20_000, 1)
    other = weights.copy()
    other[[12_345, 12_346]] += 1
    report = pirtool.diff(table(weights), table(other, name))
    (found,) = report.to_json()["parameters"]
    assert (report.verdict, found["name"], found["rows"], found["elements"]) == (
        "different",
        "w",
        [12_345, 12_346],
        2,
    )
    assert "rows 12345 to 12346" in found["reason"]


@pytest.mark.parametrize("padding", [0, 1, 777, 19_999])
@pytest.mark.parametrize("lod_level", [0, 1])
def test_an_id_that_only_one_side_treats_apart_is_looked_up(padding, lod_level):
    def padded(padding):
        lookup = op("lookup_table_v2", "h", Ids="ids", W="w", padding_idx=padding)
        last = op("sequence_pool" if lod_level else "tanh", "y", X="h")
        ids = {"shape": [-1], "dtype": "int64", "lod_level": lod_level}
        return program([lookup, last], ids=ids, w=stored(normal(20_000, 1)))

    sides = padded(-1), padded(padding)
    assert pirtool.diff(*sides).verdict == "different"
    assert pirtool.diff(*sides, feeds={"ids": [5, 6, 7, 8], "ids.lod0": [0, 4]}).verdict == "unchecked"


def closeness(type, **attrs):
    return program([op(type, "y", Input="x", Other="z", **attrs)], x=[2], z=[2])


def sharding(count):
    ids = {"shape": [2, 1], "dtype": "int64"}
    return program([op("shard_index", "y", X="x", index_num=2000, nshards=count, shard_id=0)], x=ids)


def ignoring(label):
    loss = op("sigmoid_cross_entropy_with_logits", "y", X="x", Label="z", ignore_index=label)
    return program([loss], x=[1], z=[1])


def dropping(low):
    ops = [
        op("uniform_random", "u", shape=[2], dtype="float32", min=low, max=1.0),
        op("round", "kept", X="u"),
    ]
    return program([*ops, op("elementwise_mul", "y", X="x", Y="kept")], x=[2])


RARELY_DIFFERENT = {
    "a tolerance": lambda: (closeness("isclose", rtol="1e-5"), closeness("isclose", rtol="5e-6")),
    "whether NaN equals NaN": lambda: (closeness("allclose"), closeness("allclose", equal_nan=True)),
    "a divisor of a few integers": lambda: (sharding(1), sharding(2)),
    "one float that is passed over": lambda: (ignoring(-100), ignoring(-99)),
    "the range of a few draws": lambda: (dropping(0.0), dropping(0.25)),
}


@pytest.mark.parametrize("name", RARELY_DIFFERENT)
@pytest.mark.parametrize("seed", range(3))
def test_programs_that_differ_on_few_values_are_never_the_same(name, seed):
    report = pirtool.diff(*RARELY_DIFFERENT[name](), seed=seed)
    assert report.verdict != "same"
    assert any(region.status == "differs" for region in report.regions)


def test_a_length_beyond_a_constant_is_tried_only_where_it_takes_little_memory():
    def longest(op):
        candidate = pirtool.translate(program([op], x=[-1, 2]))._model.program
        return max(shapes["x"][0] for shapes in shapes_to_try(candidate, [10_000]))

    assert longest(op("tanh", "y", X="x")) == 10_001
    assert longest(op("matmul_v2", "y", X="x", Y="x", trans_y=True)) == 300


def test_each_feed_is_tried_and_rows_that_none_reads_are_no_pass():
    weights = normal(9, 2)
    sides = table(weights), table(np.where(np.arange(9)[:, None] == 7, 0, weights))
    hit, miss = ({"ids": np.array([[0, 1, 2, last]])} for last in (7, 3))
    assert [pirtool.diff(*sides, feeds=feeds).exit_code for feeds in ([hit, miss], [miss, hit], miss)] == [
        1,
        1,
        3,
    ]


def test_weights_that_no_input_shows_are_no_pass():
    def gated(factor):
        ops = [*chain("sigmoid"), op("elementwise_mul", "h", X="v0", Y="w"), op("relu", "y", X="h")]
        return program(ops, x=[2], w=stored(np.float32([1, factor])))

    report = pirtool.diff(gated(-1), gated(-2))
    assert (report.verdict, report.evidence, report.parameters[0].first_index) == ("unchecked", None, [1])


@pytest.mark.parametrize("feeds", [None, {"x": normal(3)}], ids=["generated", "given"])
@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ([scale("y", "v1", 0.0)], "constant or saturated"),
        ([scale("h", "v1", 1.0, 50.0), op("sigmoid", "y", X="h")], "constant or saturated"),
        ([scale("h", "v1", 1.0, 500.0), op("exp", "y", X="h")], "all infinite"),
    ],
)
def test_an_output_that_cannot_move_is_no_evidence(last, reason, feeds):
    doubled = (op("elementwise_add", "v0", X="x", Y="x"), scale("v0", "x", 2.0))
    a, b = (program([first, op("sin", "v1", X="v0"), *last], x=[3]) for first in doubled)
    report = pirtool.diff(a, b, feeds=feeds)
    assert report.verdict == "unchecked"
    assert reason in report.reason


def test_an_output_that_no_input_reaches_is_known_from_a_run():
    ones = [op("fill_any_like", "y", X="x", value=1)]
    halves = [op("fill_any_like", "h", X="x", value=0.5), scale("y", "h", 2.0)]
    assert pirtool.diff(program(ones, x=[-1]), program(halves, x=[-1])).verdict == "same"


def test_random_weights_keep_a_signal_alive_in_a_deep_network():
    ops, weights = [], {}
    for layer in range(40):
        ops += [conv(f"c{layer}", f"v{layer - 1}" if layer else "x", f"w{layer}")]
        ops += [op("elementwise_add", f"s{layer}", X=f"c{layer}", Y=f"b{layer}", axis=1)]
        ops += [op("hard_swish", f"v{layer}", X=f"s{layer}")]
        weights |= {f"w{layer}": [16, 16, 1, 1], f"b{layer}": [16]}
    declared = {name: {"shape": shape, "persistable": True} for name, shape in weights.items()}
    model = program(ops, x=[2, 16, 8, 8], **declared)._model
    alive = pirtool.Program(model.with_weights(random_weights(as_pir(model), list(weights), 0, 2**30)))
    first, second = (pirtool.run(alive, {"x": normal(2, 16, 8, 8, seed=seed)})["v39"] for seed in (1, 2))
    assert np.abs(first - second).mean() > 0.05 * np.abs(first).mean() > 0.001


@pytest.mark.parametrize(
    ("a", "b", "blamed"),
    [
        (["sin", "cumsum", "exp"], ["sin", "assign", "exp"], ("cumsum", "assign")),
        (["sin", "assign", "exp"], ["sin", "cumsum", "exp"], ("assign", "cumsum")),
        (["cumsum", "exp"], ["assign", "exp"], ("cumsum", "assign")),
        (["sin", "cumsum"], ["sin", "assign"], ("cumsum", "assign")),
        (["sin", "cumsum", "exp"], ["sin", "exp"], ("cumsum", "exp")),
        (["sin", "exp"], ["sin", "cumsum", "exp"], ("exp", "cumsum")),
    ],
)
@pytest.mark.parametrize("translated", [False, True])
def test_an_op_without_a_partner_is_blamed_itself(a, b, blamed, translated):
    other = program(chain(*b), x=[4])
    first = pirtool.diff(
        program(chain(*a), x=[4]), pirtool.translate(other) if translated else other
    ).first_divergence
    assert (first.a.op, first.b.op.removeprefix("pd_op.")) == blamed


@pytest.mark.parametrize(("room", "named"), [(2**20, "exp"), (20, None)])
def test_a_full_temporary_folder_leaves_the_verdict(room, named, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    monkeypatch.setattr(divergence, "_MOST_IN_MEMORY", room)
    report = pirtool.diff(*(program(chain("sin", last), x=[4]) for last in ("exp", "cos")))
    assert (report.verdict, report.first_divergence and report.first_divergence.a.op) == ("different", named)
    assert any("No space left" in note for note in report.notes) == (named is None)


def test_the_page_and_the_last_line_say_what_the_verdict_rests_on(tmp_path):
    def page(a, b):
        report = pirtool.diff(a, b, html=tmp_path / "page.html")
        text = (tmp_path / "page.html").read_text()
        return report, set(re.findall(r'class="mark (\w+)".*?= (?:pd_op.)?(\w+) ', text)), text

    def ending(*middle):
        return program([*chain("sin"), *middle, op("exp", "y", X="h")], x=[3])

    doubled = ending(op("elementwise_add", "h", X="v0", Y="v0"))
    report, marks, text = page(doubled, None)
    assert (report.evidence, {status for status, _ in marks}) == ("proof", {"proved"})
    assert "by proof" in report.reason
    assert "rests on a proof" in text
    report, marks, _ = page(doubled, ending(scale("h", "v0", 2.0)))
    assert (report.to_json()["evidence"], "by test" in report.reason) == ("test", True)
    assert marks >= {("proved", "sin"), ("tested", "scale"), ("proved", "exp")}
    report, marks, _ = page(doubled, ending(scale("h", "v0", 3.0)))
    assert report.evidence is None
    assert marks >= {("proved", "sin"), ("differs", "scale")}


def test_ragged_inputs_are_generated():
    ragged = {"shape": [-1, 3], "lod_level": 1}
    a, b = (program([op("sequence_pool", "y", X="x", pooltype=how)], x=ragged) for how in ("SUM", "LAST"))
    assert [pirtool.diff(a, other).verdict for other in (None, b)] == ["same", "different"]


@pytest.mark.filterwarnings("ignore:.*custom op")
def test_a_custom_op_is_proved_though_it_cannot_run():
    a, b = (
        program([op("my_own_op", "h", X="x"), op(last, "y", X="h")], x=[3], h=[3]) for last in ("sin", "cos")
    )
    assert [pirtool.diff(a, other).exit_code for other in (None, b)] == [0, 3]


def shapes_to_try(program, sizes=()):
    declared = {name: value.shape for name, value in program.inputs().items()}
    first = next(candidate_shapes(program, declared))
    return [first, *varied_shapes(program, declared, first, sizes)]

"""Proofs and region tests of programs that read a LoD. The executors say which programs differ."""

import random

import numpy as np
import pytest

import pirtool
from pirtool.ops.formulas.sequence_rows import filled
from pirtool.ops.lod.offsets import lod_of
from pirtool.ops.notation.algebra import cast, constant, dim
from pirtool.ops.notation.terms import pd
from pirtool.ops.running.ragged import flattened
from tests.programs import FIXTURES, op, program
from tests.sampling import floats, pir_program_case
from tests.sequence_samples import divided

RAGGED = {"shape": [-1, 2], "lod_level": 1}


def results(candidate, feeds):
    """The rows and the offsets, or None if it refuses these feeds."""
    try:
        outputs = pirtool.run(candidate, feeds, keep_lod=True)
    except pirtool.PirtoolError:
        return None
    return [np.round(array.astype(float), 4).tolist() for array in outputs.values()]


@pytest.mark.parametrize("suffix", [".json", ".pdmodel"])
def test_a_recurrent_network_is_proved_against_the_file_written_for_it(tmp_path, suffix):
    source, written = FIXTURES / "sentences.yaml", tmp_path / f"m{suffix}"
    pirtool.save(pirtool.translate(source), written)
    assert pirtool.diff(source, written, prove=True).evidence == "proof"


def counting(pooltype="SUM", each=1, first=0, through="int64", width=1, pad_value=0.0, **scan):
    """By default, how a written file gets the innermost offsets of x."""

    def body(_, x):
        ones = pd.lod_reset(filled([dim(x, 0), width], each, "float32"), x)
        counts = pd.reshape(pd.sequence_pool(ones, pooltype=pooltype, pad_value=pad_value), [-1])
        parts = [constant(first, through, [1]), cast(counts, through)]
        return cast(pd.cumsum(pd.concat(parts, 0), 0, **scan), "int64")

    return body


NEAR_MISSES = [
    {"pooltype": "AVERAGE"},
    {"each": 2},
    {"first": 1},
    {"through": "int8"},
    {"width": 2},
    {"pad_value": 1.0},
    {"exclusive": True},
    {"reverse": True},
]


@pytest.mark.parametrize("levels", [[[2, 0, 200]], [[1, 2], [2, 0, 200]]], ids=["one level", "two levels"])
@pytest.mark.parametrize("change", [{}, *NEAR_MISSES], ids=str)
def test_only_a_true_count_of_rows_is_taken_for_the_offsets(change, levels):
    samples = [
        pir_program_case("offsets", body, x=divided(floats(202, 2), *levels))
        for body in (lambda _, x: lod_of(x)[-1], counting(**change))
    ]
    read, counted = (pirtool.Program(sample.model(unknown=True)) for sample in samples)
    is_right = results(counted, flattened(samples[0].feeds)) == [[0, 2, 2, 202]]
    assert is_right == (not change)
    assert bool(pirtool.diff(read, counted, prove=True)) == is_right


def step(name, x, other, rng):
    """Ops that hand a LoD on, take another's, drop it or read it. Many leave the rows as they are."""
    return rng.choice(
        [
            op("assign", name, X=x),
            op("scale", name, X=x),
            op("tanh", name, X=x),
            op("transpose2", name, X=x, axis=[0, 1]),
            op("reshape2", name, X=x, shape=[-1, 2]),
            op("elementwise_add", name, X=x, Y=other),
            op("elementwise_add", name, X=other, Y=x),
            op("lod_reset", name, X=x, Y=other),
            op("sequence_reverse", name, X=x) | {"outputs": {"Y": name}},
            op("sequence_expand", name, X=x, Y=other),
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_programs_that_are_proved_equal_give_the_same_rows_and_offsets(seed):
    rng, proved, apart = random.Random(seed), 0, 0
    x, y = np.random.default_rng(seed).standard_normal((2, 5, 2)).astype("float32")
    feeds = {"x": x, "x.lod0": [0, 2, 5], "y": y, "y.lod0": [0, 4, 5]}

    def drawn():
        ops = [step("u", "x", "y", rng), step("v", "u", rng.choice("xy"), rng)]
        ops.append(op("sequence_pool", "z", X=rng.choice("xuv"), pooltype="SUM"))
        return program([*ops, op("sin", "w", X="y")], fetch=["v", "z", "w"], x=RAGGED, y=RAGGED)

    runnable = [(each, want) for each in (drawn() for _ in range(14)) if (want := results(each, feeds))]
    for at, (a, want) in enumerate(runnable):
        for b, _ in runnable[at:]:
            b = pirtool.translate(b)
            is_equal = results(b, feeds) == want
            if pirtool.diff(a, b, prove=True):
                assert is_equal
                proved += 1
            apart += not is_equal
    assert proved >= len(runnable) // 2
    assert apart


def test_a_constant_keeps_its_lod():
    def pooled(offsets):
        ops = [
            op("fill_constant", "c", shape=[4, 1], dtype="int64", value=1),
            op("lod_reset", "r", X="c", target_lod=offsets),
            op("cast", "f", X="r", out_dtype="float32"),
            op("sequence_pool", "z", X="f", pooltype="SUM"),
        ]
        return program(ops)

    assert pirtool.diff(pooled([0, 1, 4]), prove=True)
    assert not pirtool.diff(pooled([0, 1, 4]), pooled([0, 2, 4]), prove=True)


def test_a_lod_that_only_the_feed_has_is_followed():
    def expanded(first):
        return program([first, op("sequence_expand", "z", X="h", Y="y")], x=[-1, 2], y=RAGGED)

    keeping, dropping = (
        expanded(op("assign", "h", X="x")),
        expanded(op("transpose2", "h", X="x", axis=[0, 1])),
    )
    feeds = {"x": np.ones((2, 2), "float32"), "y": np.ones((3, 2), "float32"), "y.lod0": [0, 1, 3]}
    assert pirtool.diff(keeping, dropping, feeds=feeds).evidence == "proof"
    assert pirtool.diff(keeping, dropping, feeds=feeds | {"x.lod0": [0, 1, 2]}).regions[0].status != "proved"


@pytest.mark.parametrize(
    ("first", "other"),
    [
        (op("relu", "h", X="x"), op("sin", "h", X="x")),
        (op("sequence_pool", "h", X="x", pooltype="SUM"), op("sequence_pool", "h", X="x", pooltype="SQRT")),
    ],
    ids=["an ordinary op", "a sequence op"],
)
def test_a_difference_that_a_later_layer_hides_is_named(first, other):
    def saturating(start):
        ops = [
            start,
            op("tanh", "t", X="h"),
            op("scale", "s", X="t", bias=200.0),
            op("sigmoid", "one", X="s"),
        ]
        ops += [op("reduce_min", "k", X="one", reduce_all=True), op("sequence_pool", "p", X="x")]
        return program([*ops, op("elementwise_mul", "y", X="p", Y="k")], x=RAGGED)

    report = pirtool.diff(saturating(first), saturating(other))
    named = [place.index for region in report.regions if region.status == "differs" for place in region.b]
    assert (report.verdict, named) == ("unchecked", [0])


def test_other_steps_to_one_result_are_tested_between_sequence_ops():
    def pooled(*ops):
        return program([*ops, op("sequence_pool", "y", X="h", pooltype="MAX")], x=RAGGED)

    report = pirtool.diff(
        pooled(op("scale", "h", X="x", scale=2.0)), pooled(op("elementwise_add", "h", X="x", Y="x"))
    )
    tested = [place.op for region in report.regions if region.status == "tested" for place in region.a]
    assert (report.verdict, report.evidence, tested) == ("same", "test", ["scale"])


def test_a_sequence_op_is_tested_on_values_beyond_those_that_were_fed():
    first, largest = (
        program([op("sequence_pool", "y", X="x", pooltype=p)], x=RAGGED) for p in ("FIRST", "MAX")
    )
    falling = {"x": -np.arange(8, dtype="float32").reshape(4, 2), "x.lod0": [0, 1, 4]}
    assert results(first, falling) == results(largest, falling)
    assert pirtool.diff(first, largest, feeds=falling).regions[0].status == "differs"


def test_a_legacy_op_hands_on_a_lod_that_its_pir_op_drops():
    ops = [op("cumsum", "h", X="x", axis=1), op("sequence_pool", "y", X="h")]
    assert pirtool.diff(program(ops, x=RAGGED), prove=True)

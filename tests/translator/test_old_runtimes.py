"""What is written for Paddle-Lite and FastDeploy keeps its meaning, with no 0-D tensor and no bool output."""

import random
from pathlib import Path

import numpy as np
import pytest

import pirtool
from pirtool.ops.core.errors import UnsupportedError
from pirtool.translator.export import encode
from pirtool.translator.targets import target_named
from pirtool.translator.targets.file_check import table_problems
from pirtool.verifier.runtimes.scalars import with_scalars_restored
from tests.sample_checks import assert_same, own_answer, reread, run, variants
from tests.sampling import family_module, fixed, floats, pir_case, recorded_answers

TARGETS = ("lite", "fastdeploy")
FAMILIES = "creation logic control_flow math indexing manipulation linalg reduction search"


def answered(family):
    """The samples that have a 0-D tensor, and a few others."""
    found = [
        (sample, own_answer(sample) if "recorded" in sample.skips else recorded_answers(family)[sample.key])
        for sample in family_module(family).SAMPLES
        if sample.error is None
    ]
    scalar = [pair for pair in found if any(not a.ndim for a in [*pair[0].arrays.values(), *pair[1]])]
    return [*scalar, *random.Random(family).sample(found, 6)]


def holds(target, sample, want):
    """False if the sample is refused."""
    *_, (_, model) = variants(sample)
    try:
        written = reread(model, encode(model, "pdmodel", target))
    except UnsupportedError:
        return False
    variables = [v for block in written.program.blocks for v in block.vars.values() if not v.persistable]
    assert [v.name for v in variables if v.tensor_type and v.shape == () and v.name in reads(written)] == []
    assert table_problems(written, target_named(target).table).lines() == []
    assert_same(run(with_scalars_restored(model, written, target)[0], sample), want, str(sample))
    return True


def reads(model):
    return {*model.program.fetches, *(name for _, op in model.program.all_ops() for name in op.reads())}


@pytest.mark.parametrize("family", FAMILIES.split())
@pytest.mark.parametrize("target", TARGETS)
def test_a_written_sample_gives_paddles_answer(target, family):
    outcomes = [holds(target, sample, want) for sample, want in answered(family)]
    assert sum(outcomes) >= 2, "nearly all were refused"


@pytest.mark.parametrize(
    ("sample", "formula"),
    [
        (pir_case("max", floats(2, 3, 2, 2, 3), [1, -2]), lambda x: x.max((1, 3))),
        (pir_case("matmul", floats(4), floats(2, 4, 3)), np.matmul),
        (pir_case("matmul", floats(2, 1, 3, 4), floats(3, 4, 2)), np.matmul),
        (pir_case("less_than", floats(3, 1), floats(2, 1, 4)), np.less),
        (pir_case("numel", fixed(floats(2, 3))), lambda x: np.array(6)),
        (pir_case("floor_divide", floats(6), floats(6)), np.floor_divide),
        (pir_case("strided_slice", floats(7), [5], [0], [-2], axes=[0]), lambda x: x[5:0:-2]),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
@pytest.mark.parametrize("target", TARGETS)
def test_what_their_kernels_get_wrong_is_written_otherwise(target, sample, formula):
    assert holds(target, sample, [formula(*sample.arrays.values())])


FUSABLE = """
feed: [x, y]
fetch: [d, out]
vars: {x: {shape: [2, 3, 3], dtype: float32}, y: {shape: [3], dtype: float32}}
ops:
  - {type: matmul_v2, inputs: {X: x, Y: x}, outputs: {Out: a}}
  - {type: elementwise_add, inputs: {X: a, Y: y}, outputs: {Out: b}}
  - {type: abs, inputs: {X: b}, outputs: {Out: c}}
  - {type: reduce_max, inputs: {X: c}, outputs: {Out: d}, attrs: {reduce_all: true}}
  - {type: greater_than, inputs: {X: b, Y: y}, outputs: {Out: out}}
"""


@pytest.mark.parametrize(("target", "kept_apart"), [("lite", "abs"), ("fastdeploy", "elementwise_add")])
def test_verify_passes_and_says_how_the_outputs_changed(command, target, kept_apart):
    Path("fusable.yaml").write_text(FUSABLE)
    said = command(f"translate fusable.yaml -o out.pdmodel --target {target} --verify").stderr
    assert "a scalar output has the shape [1]: d" in said
    assert "a bool output is int32: out" in said
    types = pirtool.load("out.pdmodel")._model.op_types()
    assert types[types.index(kept_apart) - 1] == "assign"

"""Recurrent layers, random ops, float16, transforms and small matrices, as they are written for runtimes."""

from dataclasses import replace

import numpy as np
import pytest

import pirtool
from pirtool.ops.core.errors import CheckError, UnsupportedError
from pirtool.ops.notation.algebra import shape_of
from pirtool.ops.notation.terms import pd
from pirtool.ops.running.runtime import Runtime
from pirtool.translator.export import encode, save
from pirtool.translator.targets import runtime_names, target_named
from pirtool.translator.targets.file_check import table_problems
from pirtool.verifier.diff.comparison import Tolerance
from pirtool.verifier.diff.runtime_draws import DrawJudge
from pirtool.verifier.executors.execution import run_steps
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.runtimes.known import RUNTIMES
from pirtool.verifier.runtimes.scalars import with_scalars_restored
from tests.half_samples import HALF_SAMPLES
from tests.sample_checks import assert_same, own_answer, reread, run
from tests.samples.rnn import rnn
from tests.sampling import (
    family_module,
    fixed,
    floats,
    given,
    pir_case,
    pir_program_case,
    recorded_answers,
)

DRAWING = ("lite", "fastdeploy", "paddle2onnx")


def written_for(target, sample, want=None, unknown=False):
    """Return the op types that are written, after checking the table and the answer."""
    model = sample.model(unknown)
    written = reread(model, encode(model, RUNTIMES[target].formats[0], target))
    assert table_problems(written, target_named(target).table).lines() == []
    got = run(with_scalars_restored(model, written, target)[0], sample)
    assert_same(got, own_answer(sample) if want is None else want, str(sample))
    return written


def op_types(model):
    return {type.removeprefix("pd_op.") for type in model.op_types()}


def named(family, name):
    return next(sample for sample in family_module(family).SAMPLES if sample.name == name)


@pytest.mark.parametrize(
    ("target", "sample"),
    [
        ("paddle2onnx", rnn("LSTM", 9, layers=2, both_ways=True)),
        ("paddle2onnx", rnn("GRU", 9, layers=3, states=0)),
        ("lite", rnn("GRU", 9, layers=2, both_ways=True)),
        ("lite", rnn("LSTM", 9, layers=2, states=1)),
        ("lite", rnn("LSTM", 9, layers=2, states=0)),
        ("openvino", rnn("LSTM", 9, lengths=[9, 2], states=0)),
    ],
)
def test_rnn_stays_native_where_the_runtime_gets_it_right(target, sample):
    types = op_types(written_for(target, sample))
    assert "rnn" in types and not types & {"while", "sigmoid"}


def test_layers_whose_states_are_unused_stay_one_op():
    written = written_for("paddle2onnx", rnn("LSTM", 9, layers=2, states=0), unknown=True)
    assert [op.attrs["num_layers"] for op in written.program.walk() if op.name == "pd_op.rnn"] == [2]


def test_lite_is_never_asked_for_a_cell_state():
    assert "rnn" not in op_types(written_for("lite", rnn("LSTM", 3)))


@pytest.mark.parametrize("target", DRAWING)
@pytest.mark.parametrize("name", ["many_draws", "noise_like", "noise_rows", "uniform_between"])
def test_a_written_program_draws_what_its_source_draws(target, name):
    written_for(target, named("random", name), unknown=True)


def test_fastdeploy_cannot_fold_a_draw_into_a_constant():
    program = written_for("fastdeploy", named("random", "many_draws")).program
    varying = set(program.feeds)
    for op in program.blocks[0].ops:
        varying.update(op.writes() if varying.intersection(op.reads()) else ())
    draws = [op for op in program.blocks[0].ops if "rand" in op.type and not op.attrs["seed"]]
    assert len(draws) == 4 and all(varying.issuperset(op.writes()) for op in draws)


def test_check_finds_a_draw_that_fastdeploy_would_fold(tmp_path):
    save(named("random", "many_draws").model(), path := tmp_path / "plain.pdmodel")
    assert "by drawing only once" in pirtool.check(path, target="fastdeploy").problems[0]


def two_noises(_, x):
    return x + pd.gaussian(shape_of(x)) * pd.gaussian(shape_of(x))


def test_paddle2onnx_never_gets_two_gaussians_without_a_seed(tmp_path):
    sample = pir_program_case("two", two_noises, x=floats(8, 9))
    assert "gaussian" not in op_types(written_for("paddle2onnx", sample))
    with pytest.raises(UnsupportedError, match="a second gaussian without a seed"):
        encode(sample.model(unknown=True), "json", "paddle2onnx")
    save(sample.model(unknown=True), path := tmp_path / "plain.json")
    assert "a second gaussian" in pirtool.check(path, target="paddle2onnx").problems[0]


def judged(format, change):
    """The runtime is pirtool with other seeds. `change` may spoil [output, first draw, second draw]."""
    sample, seeds = pir_program_case("two", two_noises, x=floats(30, 40)), iter(range(100, 200))
    model = reread(sample.model(), encode(sample.model(), format))

    def in_runtime(copy, feeds):
        return change(feeds["x"], *run_steps(copy, feeds, Runtime(next(seeds))).outputs.values())

    def difference(theirs, ours):
        return None if np.allclose(theirs, ours, atol=1e-5) else "they differ"

    return DrawJudge(model, in_runtime, difference, Runtime()).outputs(sample.feeds), own_answer(sample)


@pytest.mark.parametrize("format", ["json", "pdmodel"])
def test_a_runtime_may_draw_other_numbers(format):
    outputs, want = judged(format, lambda x, *fetched: list(fetched))
    assert_same(list(outputs.values()), want, format)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda x, out, a, b: [out + 0.001, a, b], "on the same random numbers, they differ"),
        (lambda x, out, a, b: [x + (a + 0.3) * b, a + 0.3, b], "another distribution"),
        (lambda x, out, a, b: [x + a * a, a, a], "draw the same numbers"),
        (lambda x, out, a, b: [x + a[0] * b, a[0], b], r"draws the shape \[40\]"),
    ],
)
@pytest.mark.parametrize("format", ["json", "pdmodel"])
def test_noise_hides_no_fault_of_a_runtime(format, change, complaint):
    with pytest.raises(CheckError, match=complaint):
        judged(format, change)


@pytest.mark.parametrize("sample", HALF_SAMPLES, ids=lambda sample: sample.name)
@pytest.mark.parametrize("target", ["openvino", "paddle2onnx"])
def test_float16_is_accepted(target, sample):
    written_for(target, sample)


def test_a_result_that_came_through_float16_has_its_tolerance():
    through_half = Tolerance(outside=True, through_half=True)
    assert through_half.for_dtype("float32") == Tolerance(outside=True).for_dtype("float16")
    assert through_half.for_dtype("int32") == (0, 0)


@pytest.mark.parametrize("name", ["magnitudes", "parts_of_spectra", "filtered", "spectrogram"])
@pytest.mark.parametrize("target", runtime_names())
def test_a_transform_between_real_values_reaches_every_runtime(target, name):
    sample = named("fft", name)
    written_for(target, sample, recorded_answers("fft")[sample.key])


def test_paddle2onnx_keeps_a_transform_of_unknown_length():
    sample = named("fft", "magnitudes")
    want = recorded_answers("fft")[sample.key]
    assert "fft_r2c" in op_types(written_for("paddle2onnx", sample, want, unknown=True))


def test_a_long_transform_keeps_its_digits():
    def body(_, x):
        return pd.as_real(pd.fft_r2c(x, axes=[1], normalization="ortho", forward=True, onesided=True))

    sample = pir_program_case("long", body, x=floats(1, 1000))
    spectrum = np.fft.rfft(sample.arrays["x"].astype("float64"), norm="ortho")
    written_for("openvino", sample, [np.stack([spectrum.real, spectrum.imag], -1).astype("float32")])


def badly_scaled():
    rng = np.random.RandomState(0)
    matrices = np.eye(5)[[3, 0, 4, 2, 1]] + rng.uniform(-0.2, 0.2, (2, 3, 5, 5))
    return matrices * 10.0 ** np.array([[-15], [12], [0], [15], [-9]]) * 10.0 ** np.array([4, 0, -4, 2, 0])


@pytest.mark.parametrize("matrices", [np.eye(4)[[1, 2, 3, 0]], [[1e-9, 1], [1, 1]], [[3.0]], badly_scaled()])
@pytest.mark.parametrize(("name", "formula"), [("inverse", np.linalg.inv), ("det", np.linalg.det)])
@pytest.mark.parametrize("target", ["openvino", "paddle2onnx"])
def test_each_element_of_an_inverse_or_a_determinant_is_right(target, name, formula, matrices):
    sample = pir_case(name, fixed(given(matrices)))
    model = reread(sample.model(), encode(sample.model(), RUNTIMES[target].formats[0], target))
    exact = sample.arrays["x0"].astype("float64")
    want = formula(exact)
    # How far each element moves when the matrix is rounded, whatever the scales of its rows and columns.
    sensitivity = np.abs(want) @ np.abs(exact) @ np.abs(want) if name == "inverse" else np.abs(want)
    assert (np.abs(run(model, sample)[0] - want) <= 1e-5 * sensitivity).all()


@pytest.mark.parametrize(
    "sample",
    [
        pir_case("einsum", [floats(1, 2, 3), floats(2, 3, 2)], equation="bij,bjk->bik"),
        pir_case("solve", given([[[0, 2], [1, 1]]]), floats(3, 2, 4)),
    ],
)
@pytest.mark.parametrize("target", ["lite", "fastdeploy"])
def test_old_runtimes_multiply_only_batches_of_one_size(target, sample):
    class Batches(Observer):
        def before(self, op, inputs):
            if op.type == "matmul_v2":
                sizes.append({inputs[op.inputs[slot][0]].shape[0] for slot in "XY"})

    def build(feeds, weights):
        return sample.build({k: t.with_shape((None, *t.shape[1:])) for k, t in feeds.items()}, weights)

    sizes = []
    run_steps(written_for(target, replace(sample, build=build)), sample.feeds, Runtime(), observer=Batches())
    assert all(len(each) == 1 for each in sizes)
    assert sizes or (target, sample.name) == ("fastdeploy", "solve")


def test_openvino_selects_one_element_along_one_axis():
    written = written_for("openvino", pir_case("p_norm", floats(2, 3), asvector=True, keepdim=True)).program
    chosen = [op.outputs["Out"][0] for _, op in written.all_ops() if op.type == "where"]
    assert {written.blocks[0].vars[name].shape for name in chosen} == {(1,)}


def test_a_transposed_vector_does_not_reach_paddle2onnx():
    written = written_for("paddle2onnx", pir_case("matmul", floats(2, 3), floats(3), transpose_y=True))
    assert [op.attrs["transpose_y"] for op in written.program.walk() if op.name == "pd_op.matmul"] == [False]


@pytest.mark.parametrize(
    ("sample", "advice"),
    [
        (pir_case("inverse", floats(17, 17)), "use --target lite or fastdeploy, which takes"),
        (pir_case("eigvalsh", floats(2, 2)), "serve it with Paddle itself"),
    ],
)
def test_a_refusal_says_what_to_do_next(sample, advice):
    with pytest.raises(UnsupportedError, match=f"outside the model and export it again, or {advice}"):
        encode(sample.model(), "pdmodel", "openvino")

"""What is written for a runtime keeps its meaning, and is what the runtime's table allows.

Whether the tables are true is for tools/check_targets.py, which needs the runtimes.
"""

import random
from pathlib import Path

import pytest

import pirtool
from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.notation.terms import pd
from pirtool.translator.export import encode, save
from pirtool.translator.targets import target_named
from pirtool.translator.targets.file_check import table_problems
from tests.sample_checks import assert_same, own_answer, reread, run
from tests.sampling import case, family_module, floats, given, pir_program_case, recorded_answers

FORMATS = {"openvino": "pdmodel", "paddle2onnx": "json"}
WITH_BODIES = ("control_flow",)
DRAWN_FROM = "activation conv indexing vision manipulation norm pooling rnn"


def samples(target, family):
    valid = [sample for sample in family_module(family).SAMPLES if sample.error is None]
    return random.Random(target + family).sample(valid, min(len(valid), 40 if family in WITH_BODIES else 8))


@pytest.mark.parametrize("family", [*WITH_BODIES, *DRAWN_FROM.split()])
@pytest.mark.parametrize("target", FORMATS)
def test_a_written_sample_gives_paddles_answer_and_passes_the_table(target, family):
    outcomes = []
    for index, sample in enumerate(samples(target, family)):
        want = own_answer(sample) if "recorded" in sample.skips else recorded_answers(family)[sample.key]
        model = sample.model(unknown=index % 2 == 0 and "unknown" not in sample.skips)
        try:
            written = reread(model, encode(model, FORMATS[target], target))
        except UnsupportedError:
            outcomes.append(False)
            continue
        assert_same(run(written, sample), want, f"{sample.name}: {sample}")
        assert table_problems(written, target_named(target).table).lines() == []
        outcomes.append(True)
    assert any(outcomes), "all were refused"


def saved(sample, path, target=None, unknown=False):
    save(sample.model(unknown), path, target=target)
    return path


def without_a_kernel(_, x):
    return [pd.cholesky(x), pd.lgamma(x), pd.square(x)]


@pytest.mark.parametrize(("target", "format"), FORMATS.items())
def test_a_refusal_names_every_op_and_writes_nothing(target, format, tmp_path, command):
    source = saved(pir_program_case("odd", without_a_kernel, x=floats(2, 2)), tmp_path / "source.json")
    output = tmp_path / f"out.{format}"
    said = command(["translate", str(source), "-o", str(output), "--target", target], 3).stderr
    assert ("cholesky" in said, "lgamma" in said, "square" in said, output.exists()) == (
        True,
        True,
        False,
        False,
    )


@pytest.mark.parametrize(("target", "format"), FORMATS.items())
def test_check_judges_a_file_as_it_is_and_says_that_translating_helps(target, format, tmp_path):
    sample = case("instance_norm", {"X": floats(1, 2, 3, 3)})
    with pytest.warns(pirtool.PirtoolWarning, match=f"translate --target {target}"):
        report = pirtool.check(saved(sample, tmp_path / f"plain.{format}"), target=target)
    assert (report.exit_code, len(report.problems), "instance_norm" in report.problems[0]) == (3, 1, True)
    assert pirtool.check(saved(sample, tmp_path / f"fitted.{format}", target), target=target).ok


def test_check_fails_on_what_goes_wrong_on_some_inputs(tmp_path):
    sample = case(
        "nearest_interp_v2",
        {"X": floats(1, 1, 4, 4)},
        out_h=8,
        out_w=8,
        interp_method="nearest",
        align_corners=False,
    )
    report = pirtool.check(saved(sample, tmp_path / "m.pdmodel", unknown=True), target="openvino")
    assert report.exit_code == 3
    assert "OpenVINO may get nearest_interp_v2 wrong" in report.problems[0]


def test_check_of_another_format_judges_the_translation(tmp_path):
    source = saved(pir_program_case("odd", without_a_kernel, x=floats(2, 2)), tmp_path / "source.json")
    assert len(pirtool.check(source, target="openvino").problems) == 2
    assert pirtool.check(source, target="2.6").ok


@pytest.mark.parametrize("target", ["2.6", *FORMATS])
def test_verify_checks_a_legacy_source_that_is_rewritten(target, folder, command):
    output = f"out.{FORMATS.get(target, 'pdmodel')}"
    source = str(
        saved(case("instance_norm", {"X": floats(1, 2, 3, 3)}), Path("source.pdmodel"), unknown=True)
    )
    assert (
        "verified" in command(["translate", source, "-o", output, "--target", target, "--verify"], 0).stderr
    )


def test_paddle_2_gets_no_scalar_to_reduce(tmp_path):
    sample = pir_program_case("scalar", lambda _, x: [pd.argmax(x, 0), pd.p_norm(x)], x=given(-1.5))
    written = pirtool.load(saved(sample, tmp_path / "m.pdmodel"))
    assert "arg_max" not in written.op_counts
    assert [value.tolist() for value in pirtool.run(written, sample.feeds).values()] == [0, 1.5]

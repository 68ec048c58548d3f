"""`--feed FOLDER`, `--min-cosine` and `--min-top1`. The measures are held against NumPy."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import pirtool
from tests.programs import op, program, write

RNG = np.random.default_rng(0)
INPUTS = RNG.standard_normal((12, 5, 3)).astype("float32")
GAINS = np.array([1, 1.5, 0.75])


def layers(gains):
    ops = [
        op("tanh", "first", X="x"),
        op("elementwise_mul", "second", X="first", Y="w"),
        op("sin", "y", X="second"),
    ]
    return ops, {"x": [-1, 3], "w": {"value": list(map(float, gains))}}


@pytest.fixture
def models(folder):
    for path, gains in (("a/m.json", [1, 1, 1]), ("b/m.json", GAINS)):
        ops, variables = layers(gains)
        write(path, ops, **variables)
    Path("feeds").mkdir()
    Path("feeds/notes.txt").write_text("no input")
    for number, x in enumerate(INPUTS):
        np.savez(f"feeds/{number:02}.npz", x=x)
    a, b = (np.sin(np.tanh(INPUTS.astype(float)) * gains) for gains in (1, GAINS))
    cosines = (a * b).sum((1, 2)) / np.sqrt((a * a).sum((1, 2)) * (b * b).sum((1, 2)))
    return cosines, (a.argmax(-1) == b.argmax(-1)).mean()


def test_the_report_has_each_measure_the_worst_input_and_the_layer(models, command):
    cosines, top1 = models
    said = command(
        "diff a b --feed feeds --min-cosine 0.999 --json r.json --html r.html --save-inputs w.npz", 1
    )
    report, worst = json.loads(Path("r.json").read_text()), str(Path(f"feeds/{cosines.argmin():02}.npz"))
    (found,) = report["similarity"]["outputs"]
    measured = [found[key] for key in ("lowest_cosine", "mean_cosine", "top1")]
    np.testing.assert_allclose(measured, [cosines.min(), cosines.mean(), top1], 1e-6)
    assert (report["trials"], found["worst_by_cosine"][0]["input"]) == (12, worst)
    assert worst in said.stdout
    assert "First drop: variable second" in said.stdout
    assert "Largest drop: variable second" in said.stdout
    assert Path("r.html").read_text(encoding="utf-8").count("<circle") == 3
    np.testing.assert_array_equal(np.load("w.npz")["x"], INPUTS[cosines.argmin()])


def test_each_bound_decides(models):
    def verdict(**least):
        report = pirtool.diff("a", "b", feeds="feeds", **least)
        return report.verdict, report.evidence

    cosine, top1 = models[0].min(), models[1]
    assert verdict(min_cosine=cosine - 1e-4, min_top1=top1) == ("same", "metric")
    assert verdict(min_cosine=cosine + 1e-4, min_top1=top1) == ("different", None)
    assert verdict(min_cosine=cosine - 1e-4, min_top1=top1 + 1e-4) == ("different", None)


def test_tolerances_name_the_file_that_differs(models, command):
    np.savez("feeds/00.npz", x=np.zeros((2, 3), "float32"))
    assert "01.npz" in command("diff a b --feed feeds", 1).stdout
    assert "on 12 inputs" in command("translate a --verify --feed feeds --min-top1 1 -o new.pir").stderr


@pytest.mark.parametrize(
    ("a", "b", "least", "verdict"),
    [
        (op("abs", "y", X="x"), op("sqrt", "y", X="x"), {"min_cosine": 0}, "different"),
        (op("abs", "y", X="x"), op("scale", "y", X="x", scale=0.0), {"min_cosine": 0.1}, "different"),
        (op("scale", "y", X="x", scale=0.0),) * 2 + ({"min_cosine": 0.9}, "unchecked"),
        (op("mean", "y", X="x"),) * 2 + ({"min_top1": 0.9}, "unchecked"),
        (op("abs", "y", X="x"), op("mean", "y", X="x"), {"min_cosine": 0}, "different"),
        (
            op("arg_max", "y", X="x", axis=1),
            op("arg_min", "y", X="x", axis=1),
            {"min_cosine": 0},
            "different",
        ),
        (
            op("scale", "y", X="x", scale=1e30),
            op("scale", "y", X="x", scale=1e-30),
            {"min_cosine": 0.99},
            "same",
        ),
    ],
    ids=["NaN", "zeros", "both zeros", "no classes", "shapes", "integers", "magnitudes"],
)
def test_special_outputs(a, b, least, verdict):
    sides = [program([each], x=[-1, 3]) for each in (a, b)]
    assert pirtool.diff(*sides, feeds={"x": INPUTS[0]}, **least).verdict == verdict


def test_quantisers_and_folded_norms_do_not_show_as_drops(folder):
    feeds = {"image": RNG.standard_normal((2, 1, 8, 8)).astype("float32")}
    small = pirtool.optimize("fixtures/cnn.yaml", "fold-weights")
    found = pirtool.diff("fixtures/cnn.yaml", small, feeds=feeds, min_cosine=0.9999).similarity
    assert (len(found.layers) >= 5, found.first_drop) == (True, None)
    ops, variables = layers(GAINS)
    rounding = [
        op("fake_quantize_dequantize_abs_max", "q", X="first"),
        op("elementwise_mul", "second", X="q", Y="w"),
    ]
    sides = program(ops, **variables), program([ops[0], *rounding, ops[2]], **variables)
    found = pirtool.diff(*sides, feeds={"x": INPUTS[0]}, min_cosine=0.999).similarity
    assert [(layer.a.op, layer.cosine > 0.999) for layer in found.layers] == [(o["type"], True) for o in ops]


@pytest.mark.parametrize("least", [{}, {"min_cosine": 0.9}])
def test_memory_does_not_grow_with_the_files(folder, least):
    source = program([op("tanh", "y", X="x")], x=[-1])

    def peak(count):
        Path(f"of{count}").mkdir()
        for number in range(count):
            np.savez(f"of{count}/{number}.npz", x=RNG.standard_normal(25_000 + number).astype("float32"))
        tracemalloc.start()
        assert pirtool.diff(source, source, feeds=f"of{count}", **least).trials == count
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(20) + 1_000_000 > peak(80)


def test_the_settings_file_takes_a_folder_and_the_measures(models, command):
    settings = "version: 1\nmodels:\n  '*': {rtol: 1e-3}\n  m.json: {inputs: feeds, min_cosine: %s}\n"
    Path("s.yaml").write_text(settings % 0.9)
    command("diff --all a b --settings s.yaml --cache cache")
    np.savez("feeds/more.npz", x=np.zeros((1, 2), "float32"))
    command("diff --all a b --settings s.yaml --cache cache", 2)
    Path("s.yaml").write_text(settings % 2)
    assert "min_cosine: 0.99" in command("diff --all a b --settings s.yaml", 2).stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--feed a", "holds no .npz"),
        ("--feed feeds --save-inputs feeds/03.npz", "one of the inputs"),
        ("--min-cosine 0.9 --atol 1", "not with --atol"),
        ("--min-top1 0.9 --prove", "not with --prove"),
        ("--min-cosine nan", "0 to 1"),
    ],
)
def test_slips(models, command, options, said):
    assert said in command(f"diff a b {options}", 2).stderr

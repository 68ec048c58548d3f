"""Warnings are grouped, reach every report, and say where an older Paddle's meaning was kept."""

import json
from pathlib import Path

import numpy as np

import pirtool
from tests.programs import document, op, program, write


def with_stale_shapes(path, count):
    """Saves a `.pdmodel` in which each of these many results is declared with another shape than it has."""
    ops = [op("tanh", f"v{at + 1}", X=f"v{at}") for at in range(count)]
    stale = {f"v{at + 1}": [7 + at] for at in range(count)}
    pirtool.save(program(ops, v0=[2], **stale), path)


def test_warnings_that_are_nearly_alike_are_grouped(command):
    with_stale_shapes("m/model.pdmodel", 10)
    lines = [line for line in command("check m/model.pdmodel").stderr.splitlines() if "warning" in line]
    assert len(lines) == 3
    assert lines[-1].endswith("(and 7 more like it)")
    command("check --all m --json report.json")
    (notes,) = (model["notes"] for model in json.loads(Path("report.json").read_text())["models"])
    assert len(notes) == 2
    assert notes[-1].endswith("(and 8 more like it)")


def test_a_models_page_shows_its_warnings(command):
    with_stale_shapes("m/model.pdmodel", 1)
    command("diff m/model.pdmodel --html one.html")
    command("diff --all m --html all")
    pirtool.diff("m/model.pdmodel", html="api.html")
    (page,) = (path for path in Path("all").rglob("*.html") if path.name != "index.html")
    for path in (Path("one.html"), Path("api.html"), page):
        assert "is declared float32[7]" in path.read_text()


def test_a_translation_says_when_it_keeps_an_older_meaning(command):
    write("floor.json", [op("elementwise_floordiv", "z", X="x", Y="y")], dtype="int64", x=[1], y=[1])
    assert "--written-by 2.6" in command("translate floor.json --written-by 1.8 -o old.json").stderr
    assert "warning" not in command("translate floor.json -o new.json").stderr
    feeds = {"x": np.array([-3]), "y": np.array([2])}
    assert [pirtool.run(path, feeds)["z"].item() for path in ("old.json", "new.json")] == [-1, -2]


def test_written_by_settles_whether_a_fused_bias_is_added(command):
    conv = op("conv2d", "y", Input="x", Filter="w", Bias="b", use_mkldnn=True) | {"outputs": {"Output": "y"}}
    variables = {"x": [1, 1, 1, 1], "w": {"value": [[[[2.0]]]]}, "b": {"value": [1.0]}}
    Path("conv.json").write_text(json.dumps(document([conv], "y", **variables)))
    assert "Bias of conv2d" in command("translate conv.json -o old.json").stderr
    assert "warning" not in command("translate conv.json --written-by 2.6 -o new.json").stderr
    feeds = {"x": np.full((1, 1, 1, 1), 3, "float32")}
    assert [pirtool.run(path, feeds)["y"].item() for path in ("old.json", "new.json")] == [7, 6]


def test_diff_accepts_what_a_target_needs_only_if_it_is_named(command):
    write("m.json", [op("reduce_sum", "y", X="x", reduce_all=True)], x=[-1, 3])
    command("translate m.json -o lite.pdmodel --target lite")
    command("diff m.json lite.pdmodel", 1)
    assert "a scalar output has the shape [1]" in command("diff m.json lite.pdmodel --target lite").stdout
    assert "for lite" in command("diff m.json --target lite").stdout
    write("other.json", [op("reduce_max", "y", X="x", reduce_all=True)], x=[-1, 3])
    command("diff other.json lite.pdmodel --target lite", 1)
    command("diff m.json --target litte", 2)

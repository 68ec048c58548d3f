"""The scaffold's drafts lack only the rule."""

import os
import shutil
import subprocess
import sys

import pytest

from pirtool.translator.formats.documents import parse_yaml
from tests.programs import op, write
from tools import new_op
from tools.new_op import ROOT, Declaration
from tools.paddle_facts import draft

LEGACY = Declaration(
    "amplify_v2", {"inputs": ["Input"], "outputs": ["Out"], "attrs": {"gain": ["float", 2.0]}}
)
PIR = Declaration("amplify", {"operands": ["x"], "results": ["out"], "attrs": {"gain": ["f32", "2.0"]}})


@pytest.mark.parametrize(
    ("family", "pir", "rule", "body"),
    [
        ("louder", PIR, "ops/pir/louder.py", 'pd.sin(x) * attrs["gain"]'),
        ("math", PIR, "ops/pir/math/amplify.py", 'pd.sin(x) * attrs["gain"]'),
        ("louder", None, "ops/shared/louder.py", 'pd.sin(op.input("Input")) * op.attr("gain")'),
    ],
)
def test_the_scaffold_lacks_only_the_rule(family, pir, rule, body, tmp_path):
    package = tmp_path / "pirtool"
    shutil.copytree(ROOT / "api", package)
    for folder in ("cli", "ops", "translator", "verifier", "yaml"):
        shutil.copytree(ROOT / folder, package / folder)
    (package / "tests/samples").mkdir(parents=True)
    new_op.start(package, family, new_op.drafts(LEGACY, pir), "amplify")
    (package / rule).write_text((package / rule).read_text().replace(new_op.TO_BE_WRITTEN, f"return {body}"))
    source = write(tmp_path / "a.json", [op("amplify_v2", "y", Input="x", gain=3.0)], x=[-1])
    same = write(tmp_path / "b.json", [op("sin", "h", X="x"), op("scale", "y", X="h", scale=3.0)], x=[-1])
    for others in ([], [same]):
        line = [sys.executable, "-m", "pirtool", "diff", source, *others, "--prove"]
        subprocess.run(line, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True, cwd=tmp_path)


def test_results_are_paired_with_outputs_whatever_the_number_of_inputs():
    legacy = Declaration("a", {"inputs": ["Bias?", "W", "X"], "outputs": ["Out"], "attrs": {}})
    pir = Declaration("a", {"operands": ["x", "weight"], "results": ["y"], "attrs": {}})
    texts = new_op.drafts(legacy, pir)
    assert parse_yaml(texts["yaml/families"])["a"]["names"] == {"weight": "W", "y": "Out"}
    assert 'emit("a", op.input("X"), op.input("W"))' in texts["ops/legacy"]


def test_an_op_of_pir_alone_gets_a_pir_sample_and_warnings():
    pir = PIR._replace(facts=PIR.facts | {"has_cpu_kernel": False})
    texts = new_op.drafts(None, pir)
    assert list(texts) == ["yaml/families", "ops/pir", "tests/samples"]
    assert 'pir_case("amplify", floats(2, 3))' in texts["tests/samples"]
    no_kernel, redeclared = new_op.warnings(None, pir, PIR.facts | {"operands": ["x", "bias"]})
    assert "no CPU kernel" in no_kernel
    assert "operands: x bias" in redeclared


@pytest.mark.parametrize(
    ("name", "default", "want"),
    [
        ("a", 1e-5, 1e-5),
        ("a", "1e5", "1e5"),
        ("pd_op.a", "1e-5", 1e-5),
        ("pd_op.a", "[1.5f, -1e3, 2]", [1.5, -1000.0, 2]),
        ("pd_op.a", "phi::DataType::FLOAT32", "float32"),
    ],
)
def test_a_drafted_default_loads_as_its_value(name, default, want):
    assert parse_yaml(draft(name, {"attrs": {"b": ["kind", default]}}))[name]["attrs"]["b"][1] == want

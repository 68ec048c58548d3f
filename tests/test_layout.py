"""The rules of the architecture, and what a built wheel holds."""

import ast
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from graphlib import TopologicalSorter

import pytest

import pirtool
from pirtool.ops.core.tables import ADDED, OPAQUE
from tests.programs import FIXTURES, ROOT

LAYERS = ["ops", "translator", "verifier", "api", "cli"]
SOURCES = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


@cache
def imports(path):
    return list(_imports(path))


def _imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer_of(module):
    part = [*module.split("."), ""][1]
    return part if part in LAYERS else "api"


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_below(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    upward = [
        (path.name, name)
        for path in (ROOT / layer).rglob("*.py")
        for name in imports(path)
        if name.split(".")[0] == "pirtool" and layer_of(name) not in allowed and path.name != "__main__.py"
    ]
    assert upward == []


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(["pirtool", *(part for part in parts if part not in ("api", "__init__"))])


@cache
def import_graph():
    """Each module with those that it imports, wherever in the file and if only for annotations."""
    modules = {module_name(path): path for path in SOURCES}
    return {
        module: {name if name in modules else name.rpartition(".")[0] for name in imports(path)}
        & modules.keys()
        for module, path in modules.items()
    }


# A folder, and what it must not import although the layers would allow it.
APART = {
    "ops.core": "ops.pir ops.legacy ops.numerics ops.autodiff",
    "ops.numerics": "ops.legacy",
    "ops.pir": "ops.legacy",
    "translator.ir": "translator.formats translator.op_translator translator.passes translator.targets",
    "translator.formats": "translator.op_translator translator.passes translator.targets translator.backward",
    "translator.passes": "translator.formats translator.op_translator translator.targets",
    "translator.op_translator": "translator.formats translator.targets",
    "translator.backward": "translator.formats translator.targets",
    "verifier.executors": "verifier.diff verifier.proof verifier.reports verifier.runtimes",
    "verifier.proof": "translator.op_translator translator.passes translator.targets verifier.diff",
    "verifier.inputs": "verifier.diff verifier.proof verifier.reports",
}


@pytest.mark.parametrize("folder", APART)
def test_a_folder_keeps_to_its_job(folder):
    forbidden = tuple(f"pirtool.{other}." for other in APART[folder].split())
    inside = {m: names for m, names in import_graph().items() if m.startswith(f"pirtool.{folder}.")}
    assert len(inside) > 3
    assert [
        (m, name) for m, names in inside.items() for name in names if f"{name}.".startswith(forbidden)
    ] == []


@pytest.mark.parametrize("folder", ["ops", "translator.op_translator", "translator.passes", "verifier"])
def test_no_modules_import_each_other_in_a_circle(folder):
    inside = {m: names for m, names in import_graph().items() if m.startswith(f"pirtool.{folder}.")}
    assert len(list(TopologicalSorter(inside).static_order())) >= len(inside) > 3


@pytest.mark.parametrize("folder", ["ops/pir", "ops/legacy"])
def test_each_module_of_rules_is_a_family(folder):
    families = {path.stem for path in (ROOT / "yaml/families").glob("*.yaml")}
    assert {path.stem for path in (ROOT / folder).glob("*.py")} - families <= {"__init__", ADDED, OPAQUE}


def test_the_legacy_side_imports_nothing_of_the_translation():
    paths = [ROOT / "verifier/executors/legacy.py", *(ROOT / "ops/legacy").glob("*.py")]
    forbidden = (
        "op_translator",
        "translator.ir",
        "translator.backward",
        "translator.passes",
        "executors.pir",
    )
    assert len(paths) > 20
    assert [(p.name, name) for p in paths for name in imports(p) if any(f in name for f in forbidden)] == []


def modules_loaded_by(code):
    script = f"import sys, pirtool\n{code}\nprint(*sys.modules)"
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()


def test_running_a_legacy_program_never_loads_the_translator():
    loaded = modules_loaded_by(f"pirtool.run({str(FIXTURES / 'loop.yaml')!r}, {{'x': [1., 2, 3], 'n': [2]}})")
    assert "pirtool.ops.legacy.control_flow" in loaded
    assert [name for name in loaded if "op_translator" in name] == []


def test_start_up_loads_only_what_is_needed():
    assert not {"numpy", "yaml", "rich", "google.protobuf"} & set(modules_loaded_by("import pirtool.cli"))
    loaded = modules_loaded_by(f"str(pirtool.translate({str(FIXTURES / 'prog.json')!r}))")
    assert not {
        "scipy",
        "rich",
        "google.protobuf",
        "pirtool.ops.pir.detection",
        "pirtool.verifier",
    } & set(loaded)


def test_a_network_is_translated_without_numpy(tmp_path):
    pirtool.save(FIXTURES / "cnn.yaml", tmp_path / "m.pdmodel")
    code = f"pirtool.save({str(tmp_path / 'm.pdmodel')!r}, {str(tmp_path / 'new.json')!r})"
    assert "numpy" not in modules_loaded_by(code)


def test_no_family_imports_numpy_before_one_of_its_kernels_runs():
    folders = {"ops.pir": "ops/pir", "translator.op_translator.handlers": "translator/op_translator/handlers"}
    names = [
        f"pirtool.{package}.{path.stem}"
        for package, at in folders.items()
        for path in (ROOT / at).glob("[a-z]*.py")
    ]
    assert "numpy" not in modules_loaded_by(f"import {', '.join(names)}")


def test_only_the_worker_imports_paddle():
    assert [
        path.name for path in SOURCES if any(name.split(".")[0] == "paddle" for name in imports(path))
    ] == []


def test_every_public_name_can_be_imported():
    assert all(getattr(pirtool, name).__name__ == name for name in pirtool.__all__)


def test_a_wheel_holds_every_file_under_the_one_name(tmp_path):
    for name in [*LAYERS, "yaml"]:
        shutil.copytree(
            ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__", "compiled.json")
        )
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    wanted = {
        "pirtool/" + path.relative_to(tmp_path).as_posix().removeprefix("api/")
        for name in [*LAYERS, "yaml"]
        for path in (tmp_path / name).rglob("*")
        if path.is_file()
    }
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == {
            *wanted,
            "pirtool/yaml/compiled.json",
        }
    assert not list((ROOT / "yaml").rglob("*.py")), "a Python file there would shadow PyYAML"

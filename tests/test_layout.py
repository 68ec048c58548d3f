"""The rules of the architecture, and what a built wheel holds."""

import shutil
import subprocess
import sys
import zipfile
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

import pirtool
from pirtool.ops.definitions.tables import ADDED, OPAQUE
from tests.imports import LAYERS, SOURCES, import_graph, imports, is_under
from tests.programs import FIXTURES, ROOT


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


# The folders of ops/, each of which imports only from those before it.
OPS = "core definitions symbols notation inference running lod autodiff numerics formulas pir shared legacy"
# A folder, and what it must not import although that would make no circle.
APART = {
    "ops.numerics": "ops.notation",
    "translator.ir": "translator.lod translator.formats translator.op_translator translator.passes",
    "translator.model": "translator.op_translator translator.targets",
    "translator.formats": "translator.op_translator translator.targets translator.backward",
    "translator.passes": "translator.formats translator.op_translator translator.targets",
    "translator.op_translator": "translator.formats translator.targets",
    "translator.backward": "translator.formats translator.targets",
    "verifier.executors": "translator.op_translator verifier.proof",
    "verifier.proof": "translator.op_translator translator.passes translator.targets verifier.testing",
} | {
    f"ops.{a}": " ".join(f"ops.{b}" for b in OPS.split()[at:])
    for at, a in enumerate(OPS.split(), 1)
    if a != "numerics"
}
APART["ops.numerics"] += " ops.formulas ops.pir ops.shared ops.legacy"


@pytest.mark.parametrize("folder", APART)
def test_a_folder_keeps_to_its_job(folder):
    inside = {module: names for module, names in import_graph().items() if is_under(module, folder)}
    assert inside
    assert [(m, name) for m, names in inside.items() for name in names if is_under(name, APART[folder])] == []


def test_no_files_or_folders_import_each_other_in_a_circle():
    siblings = defaultdict(set)
    for module, names in import_graph().items():
        for name in names - {module, "pirtool"}:
            ours, theirs = [*module.split("."), ""], [*name.split("."), ""]
            depth = next(at for at, part in enumerate(ours) if part != theirs[at]) + 1
            siblings[".".join(ours[:depth])].add(".".join(theirs[:depth]))
    assert len(list(TopologicalSorter(siblings).static_order())) > 300


def test_the_command_line_reaches_into_no_program():
    assert [path.name for path in (ROOT / "cli").glob("*.py") if "._model" in path.read_text("utf-8")] == []


@pytest.mark.parametrize(
    "folder", ["ops/pir", "ops/shared", "ops/legacy", "translator/op_translator/handlers", "tests/samples"]
)
def test_each_module_of_rules_is_a_family(folder):
    families = {path.stem for path in (ROOT / "yaml/families").glob("*.yaml")}
    assert {path.stem for path in (ROOT / folder).glob("[a-z]*")} - families <= {ADDED, OPAQUE, "releases"}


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
        "pirtool.ops.pir.detection.boxes",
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

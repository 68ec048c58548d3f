"""Which modules of the source import which."""

import ast
from functools import cache

from tests.programs import ROOT

LAYERS = ["ops", "translator", "verifier", "api", "cli"]
SOURCES = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


@cache
def imports(path):
    found = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            found += (f"{node.module}.{alias.name}" for alias in node.names)
    return found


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


def is_under(module, folders):
    """`folders` is a string such as "ops.pir translator"."""
    return f"{module}.".startswith(tuple(f"pirtool.{folder}." for folder in folders.split()))

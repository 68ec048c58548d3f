"""Records what a release promises, from that release itself, for tests/test_promises.py to hold.

    PYTHON_OF_THE_RELEASE tools/record_release.py fixtures/releases/VERSION

Run it once for each release, and never edit what it wrote.
"""

import dataclasses
import inspect
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import click
import numpy as np
from click.testing import CliRunner

import pirtool
from pirtool.cli import pirtool as group

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
PROGRAMS = ("branch", "cnn", "loop", "train")

# Each command writes the files that it names. Those without one are there for their exit code.
COMMANDS = (
    "diff branch.yaml --json same.report.json",
    "diff loop.yaml --json loop.report.json",
    "diff sum.yaml sum_by_paddle.json --isolate --json different.report.json",
    "diff --all folder --json folder.report.json",
    "grad cnn.yaml --wrt-params --order 2 -o gradients.pir --map gradients.map.json",
    "check cnn.yaml",
    "check folder/undefined.yaml",
    "check folder/unknown.yaml",
    "check missing.yaml",
    "diff folder/unknown.yaml",
    "ops no_such_op",
    "opt cnn.yaml --pass no_such_pass",
    "run cnn.yaml",
    "show folder/unknown.yaml",
    "translate cnn.yaml -o cnn.yaml",
    "translate folder/undefined.yaml",
    "translate folder/unknown.yaml",
    "translate --no-such-flag",
)


def surface() -> dict[str, Any]:
    """The public names and the flags of the pirtool that is imported."""
    context = click.Context(group)
    commands = {name: group.get_command(context, name) for name in group.list_commands(context)}
    return {
        "names": {name: _described(getattr(pirtool, name)) for name in pirtool.__all__},
        "flags": {name: _flags(command) for name, command in commands.items() if command},
    }


def _described(thing: Any) -> dict[str, Any]:
    if not inspect.isclass(thing):
        return _arguments(thing) if callable(thing) else {}
    if issubclass(thing, BaseException):
        bases = {base.__name__: True for base in thing.__mro__}
        return {"bases": bases, "exit_code": getattr(thing, "exit_code", None)}
    fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
    members = {name: {} for name in [*fields, *dir(thing)] if not name.startswith("_")}
    methods = {name: getattr(thing, name, None) for name in members}
    described = members | {name: _arguments(m) for name, m in methods.items() if inspect.isfunction(m)}
    return {"members": described, **_arguments(thing)}


def _arguments(function: Any) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {
        "required": [p.name for p in parameters if p.default is p.empty],
        "positions": {p.name: at for at, p in enumerate(parameters) if p.kind is p.POSITIONAL_OR_KEYWORD},
        "defaults": {p.name: repr(p.default) for p in parameters if p.default is not p.empty},
    }


def _flags(command: click.Command) -> dict[str, Any]:
    flags: dict[str, Any] = {}
    for option in command.params:
        if isinstance(option, click.Option):
            choices = dict.fromkeys(getattr(option.type, "choices", ()), True)
            entry = {"takes_value": not option.is_flag, "choices": choices}
            flags |= dict.fromkeys(option.opts, entry | ({"repeats": True} if option.multiple else {}))
    return flags


def _store_programs() -> None:
    random = np.random.default_rng(0)
    for name in PROGRAMS:
        program = pirtool.load(FIXTURES / f"{name}.yaml")
        pirtool.save(program, f"{name}.yaml")
        pirtool.save(program, f"{name}.pir")
        pirtool.save(program, f"{name}.json", format="legacy-json")
        feeds = {
            input: random.uniform(1, 3, [size or 8 for size in spec.shape]).astype(spec.dtype)
            for input, spec in program.inputs.items()
        }
        np.savez(f"{name}.inputs.npz", **feeds)
        np.savez(f"{name}.outputs.npz", **pirtool.run(program, feeds))


def _store_faulty_programs() -> None:
    shutil.copy(FIXTURES / "reduce_all.yaml", "sum.yaml")
    shutil.copy(FIXTURES / "reduce_all_by_paddle.json", "sum_by_paddle.json")
    Path("folder").mkdir()
    for name, type, read in (("good", "relu", "x"), ("undefined", "relu", "z"), ("unknown", "my_op", "x")):
        op = f"{{type: {type}, inputs: {{X: {read}}}, outputs: {{Out: y}}}}"
        Path(f"folder/{name}.yaml").write_text(f"vars: {{x: {{shape: [2], dtype: float32}}}}\nops: [{op}]\n")


def record(folder: Path) -> None:
    folder.mkdir(parents=True)
    os.chdir(folder)
    _store_programs()
    _store_faulty_programs()
    exit_codes = {line: CliRunner().invoke(group, line.split()).exit_code for line in COMMANDS}
    np.savez("gradients.outputs.npz", **pirtool.run("gradients.pir", "cnn.inputs.npz"))
    Path("promises.json").write_text(json.dumps(surface() | {"exit_codes": exit_codes}, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))

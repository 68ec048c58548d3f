"""Writing a program only after the very bytes to be written were seen to agree with their source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pirtool._programs import Program, load
from pirtool.translator import export, progress
from pirtool.translator.formats import loading, saving

if TYPE_CHECKING:
    from pirtool.verifier.diff.result import DiffReport


@dataclass(frozen=True)
class Destination:
    format: str
    target: str | None = None
    force: bool = False


def encoded(program: Program, destination: Destination) -> bytes:
    with progress.stage(f"translating {program._model.source}"):
        return export.encode(program._model, destination.format, destination.target)


def verify(source: Program, data: bytes, label: str, feeds: Path | None = None) -> "DiffReport":
    """Diff a program against a file's contents. A model without weights is verified on random ones."""
    from pirtool._comparing import diff

    written = loading.parse_model(data, label)
    loading.check_structure(written)
    return diff(source, Program(source._model.holding(written.program)), feeds=feeds, random_params=True)


def write(program: Program, data: bytes, path: Path, destination: Destination) -> None:
    with progress.stage(f"writing {path}"):
        saving.write_model(program._model, data, path, destination.force)


def translate_one(
    path: Path,
    outputs: dict[Path, Path],
    destination: Destination,
    verified: bool,
    ignore_attrs: Sequence[str],
) -> "DiffReport":
    """One model of a folder. Without `verified`, "same" only says that it was written."""
    from pirtool.verifier.diff.result import DiffReport

    program, output = load(path, ignore_attrs=ignore_attrs), outputs[path]
    data = encoded(program, destination)
    report = (
        verify(program, data, str(output))
        if verified
        else DiffReport("same", f"wrote {output}", str(path), str(output))
    )
    if report.verdict == "same":
        write(program, data, output, destination)
    return report


def output_paths(models: Sequence[Path], folder: Path, output: Path, format: str) -> dict[Path, Path]:
    """Where each model's translation goes: the same place under `output`, with the format's suffix."""
    suffix = saving.SUFFIXES[format]
    paths: dict[Path, Path] = {}
    taken = {model.resolve() for model in models}
    for model in models:
        place = output / model.relative_to(folder)
        wanted = place.with_name("model" + suffix) if model.name == "__model__" else place.with_suffix(suffix)
        # model.pdmodel and model.yaml in one folder must not both become model.json, nor replace a third.
        name = place.name.replace(".", "_")
        while wanted.resolve() in taken and wanted.resolve() != model.resolve():
            wanted, name = place.with_name(name + suffix), name + "_"
        paths[model] = wanted
        taken.add(wanted.resolve())
    return paths

"""Which file of a new tree stands for which model of an old one."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from pirtool._folders.tree import Tree
from pirtool.translator.formats.frozen_flags import flags_path
from pirtool.translator.formats.recognition import PROGRAM_SUFFIXES
from pirtool.translator.formats.saving import SUFFIXES


def _stem(model: Path) -> str:
    """Return a model's name without its format's suffix, and with Paddle 1.x's `__model__` as `model`."""
    stem = model.stem if model.suffix.lower() in PROGRAM_SUFFIXES else model.name
    return "model" + stem.removeprefix("__model__") if stem.startswith("__model__") else stem


def _longer_stem(model: Path) -> str:
    """For model.pdmodel and model.yaml in one folder, which cannot both become model.json."""
    return model.name.replace(".", "_")


def _entry(file: Path) -> Path:
    """Return where a file's name is, which for a link is not where it leads."""
    return Path(os.path.realpath(file.parent), file.name)


def siblings(tree: Tree, outputs: Mapping[Path, Path]) -> dict[Path, list[Path]]:
    """For each model, list where a run for another format would have left files that are now unwanted."""
    wanted = {_entry(path) for path in (*tree.models, *outputs.values())}
    found = {}
    for model, output in outputs.items():
        others = [output.with_suffix(suffix) for suffix in dict.fromkeys(SUFFIXES.values())]
        found[model] = [other for other in others if _entry(other) not in wanted]
        if output.with_suffix(".pdmodel") in found[model]:
            found[model].append(flags_path(output))
    return found


def output_paths(tree: Tree, output: Path, suffixes: Mapping[Path, str]) -> dict[Path, Path]:
    """Where each model's translation goes: the same place under `output`, unless another file needs it."""
    taken = {_entry(model) for model in tree.models}
    taken |= {_entry(output / tree.place(file)) for file in tree.other_files}
    paths = {}
    for model, suffix in suffixes.items():
        folder, stem = (output / tree.place(model)).parent, _longer_stem(model)
        wanted = folder / (_stem(model) + suffix)
        while (real := _entry(wanted)) in taken and real != _entry(model):
            wanted, stem = folder / (stem + suffix), stem + "_"
        paths[model] = wanted
        taken.add(real)
    return paths


def paired(old: Tree, new: Tree) -> list[tuple[Path | None, Path | None]]:
    """Every model of both trees, with the one at its place in the other, whatever the suffix, or None."""
    renamed = {_beside(old, model, _longer_stem(model)): model for model in old.models}
    pairs: list[tuple[Path | None, Path | None]] = []
    groups: dict[str, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
    old_places = {_beside(old, model, _stem(model)) for model in old.models}
    for model in new.models:
        place = _beside(new, model, _stem(model))
        if place in renamed and place not in old_places:
            pairs.append((renamed[place], model))
        else:
            groups[place][1].append(model)
    settled = {model for model, _ in pairs}
    for model in old.models:
        if model not in settled:
            groups[_beside(old, model, _stem(model))][0].append(model)
    for place, (olds, news) in groups.items():
        # What is a folder in one tree may be a link to another folder in the other.
        nothing: tuple[list[Path], list[Path]] = ([], [])
        pairs += _within_place(
            olds or groups.get(old.without_aliases(place), nothing)[0],
            news or groups.get(new.without_aliases(place), nothing)[1],
        )
    return sorted(pairs, key=lambda pair: old.place(pair[0]) if pair[0] else new.place(pair[1] or new.root))


def _beside(tree: Tree, model: Path, stem: str) -> str:
    return tree.place(model if model in tree.faults and not model.suffix else model.with_name(stem))


def _within_place(olds: list[Path], news: list[Path]) -> list[tuple[Path | None, Path | None]]:
    """A place may hold one model in two formats. Each is compared, with its namesake if it has one."""

    def partner(model: Path, others: list[Path]) -> Path | None:
        return min(others, key=lambda other: other.name != model.name, default=None)

    pairs = [(old, partner(old, news)) for old in olds]
    matched = {new for _, new in pairs}
    return [*pairs, *((partner(new, olds), new) for new in news if new not in matched)]

"""Which file of a new tree stands for which model of an old one."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from pirtool._folders.tree import Tree


def _stem(model: Path) -> str:
    return "model" if model.name == "__model__" else model.stem


def _longer_stem(model: Path) -> str:
    """For model.pdmodel and model.yaml in one folder, which cannot both become model.json."""
    return model.name.replace(".", "_")


def output_paths(tree: Tree, output: Path, suffixes: Mapping[Path, str]) -> dict[Path, Path]:
    """Where each model's translation goes: the same place under `output`, unless another file needs it."""
    taken = {os.path.realpath(model) for model in tree.models}
    taken |= {os.path.realpath(output / tree.place(file)) for file in tree.other_files}
    paths = {}
    for model, suffix in suffixes.items():
        folder, stem = (output / tree.place(model)).parent, _longer_stem(model)
        wanted = folder / (_stem(model) + suffix)
        while (real := os.path.realpath(wanted)) in taken and real != os.path.realpath(model):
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
    for olds, news in groups.values():
        pairs += _within_place(olds, news)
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

"""The files that a command is going to write, named before it does any work.

None may be an input, a part of another model, or another of the outputs.
"""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from pirtool.ops.core.errors import InputError, PirtoolError
from pirtool.ops.core.notices import without_warnings
from pirtool.ops.definitions import plugins
from pirtool.translator.formats.atomic import is_among, is_stream, real_path
from pirtool.translator.formats.listings import listing
from pirtool.translator.formats.loading import read_model
from pirtool.translator.formats.recognition import WEIGHTS_SUFFIXES, is_program, starts_like_records
from pirtool.translator.formats.weight_search import weights_files

_WEIGHTS_SUFFIXES = (*WEIGHTS_SUFFIXES, ".pdiparams.info")


class OutputPlan:
    def __init__(
        self, inputs: Iterable[Path | None] = (), force: bool | None = None, outdated: Collection[Path] = ()
    ) -> None:
        """`force` allows all but two outputs in one place. It is None for a command without the option.

        `outdated` are an earlier run's outputs, which are going to be replaced or removed.
        """
        self._outdated = outdated
        self._force = force
        self._inputs = list(plugins.loaded_files())
        self._outputs: dict[Path, Path] = {}
        self.add_inputs(inputs)

    def add_inputs(self, inputs: Iterable[Path | None]) -> None:
        """A model's files are known only once it is read, so they may come after the outputs."""
        self._inputs += filter(None, inputs)
        self.check_inputs()

    def check_inputs(self) -> None:
        for path in self._outputs.values():
            self._spare_inputs(path)

    def add_files(self, *paths: Path | None) -> None:
        """Reports and arrays. They may replace older files, but none of a model's."""
        for path in filter(None, paths):
            self._claim(path)
            if is_program(path) or _is_weights(path) or _is_configuration(path):
                self.refuse(path, "this file is part of a model")
            if path.name.lower().endswith((*_WEIGHTS_SUFFIXES, ".pdmodel")):
                self.refuse(path, "a file of this name would be taken for part of a model")

    def add_program(self, path: Path) -> None:
        """It may replace an older program."""
        if path.name.lower().endswith(_WEIGHTS_SUFFIXES):
            raise InputError(f"{path}: this name is for the weights; choose another for the program")
        self._claim(path)
        if _is_weights(path):
            self.refuse(path, "this file holds weights")
        if _is_configuration(path):
            self.refuse(path, "this is a model's configuration")

    def add_weights(self, path: Path, program: Path | None = None) -> None:
        """The weights of a new `program`, which may replace only those of the program that it replaces.

        Without a program the user named the file, and it may replace any weights that no model reads.
        """
        self._claim(path)
        if is_program(path) or _is_configuration(path):
            self.refuse(path, "this file is part of a model")
        for reader in _readers_of(path):
            is_replaced = is_among(reader, [*filter(None, [program]), *self._outdated])
            # A source whose weights were named with --params is not harmed by finding them beside it.
            if not is_replaced and (path.exists() or not is_among(reader, self._inputs)):
                how = "holds" if path.exists() else "would be taken for"
                self.refuse(path, f"this {how} the weights of {reader.name}, and the new ones differ")
        if program is not None and path.exists() and not is_program(program) and path not in self._outdated:
            self.refuse(path, f"this holds other weights than those of the new {program.name}")

    def reserve(self, path: Path) -> None:
        """A place that is not written, but that no other output may take."""
        self.check_distinct(path)
        self._outputs[Path(os.path.realpath(path))] = Path(os.devnull)

    def refuse(self, path: Path, reason: str) -> None:
        if not self._force:
            remedy = "" if self._force is None else ", or pass --force"
            raise InputError(f"{path}: {reason}; choose another name for the output{remedy}")

    def _claim(self, path: Path) -> None:
        if str(path) == "-":
            raise InputError("this output cannot go to standard output; name a file")
        place = real_path(path)
        if path.is_dir():
            raise InputError(f"{path}: this is a folder; name a file in it")
        if not is_stream(path):
            self.check_distinct(path)
            self._spare_inputs(path)
            self._outputs[place] = path

    def check_distinct(self, path: Path) -> None:
        place = Path(os.path.realpath(path))
        if place in self._outputs or (is_among(path, _twins(place, self._outputs))):
            raise InputError(f"{path}: this is one of the other outputs; choose another name")
        for other in self._outputs:
            if other in place.parents or place in other.parents:
                raise InputError(f"{path}: this and one of the other outputs would be one inside the other")

    def _spare_inputs(self, path: Path) -> None:
        if path.is_file() and is_among(path, self._inputs):
            self.refuse(path, "this is one of the inputs")


def _twins(place: Path, others: Iterable[Path]) -> list[Path]:
    """The paths that are the same one where a file system ignores case."""
    return [other for other in others if str(other).casefold() == str(place).casefold()]


def _is_weights(path: Path) -> bool:
    return path.is_file() and (path.name.lower().endswith(_WEIGHTS_SUFFIXES) or starts_like_records(path))


def _is_configuration(path: Path) -> bool:
    """Such as the inference.yml that is published beside a program."""
    if path.suffix.lower() not in (".yml", ".yaml") or not path.is_file() or is_program(path):
        return False
    return b":" in path.read_bytes() and bool(listing(path.parent).programs)


def _readers_of(weights: Path) -> list[Path]:
    """The programs that read this file, or would: those beside it, and beside what it links to."""
    place = real_path(weights)
    found = set[Path]()
    for files in map(listing, {real_path(weights.parent), place.parent}):
        for name in (place, *files.links_by_target.get(str(place), ())):
            found.update(file for file in files.alike(name.name) if _is_named_after(name, file))
        if place.exists() and place.suffix not in _WEIGHTS_SUFFIXES:
            found.update(files.bare_programs)
    return [file for file in sorted(found) if is_program(file) and _reads(file, place)]


def _is_named_after(weights: Path, program: Path) -> bool:
    return weights.name.casefold() in (program.with_suffix(s).name.casefold() for s in WEIGHTS_SUFFIXES)


def _reads(program: Path, place: Path) -> bool:
    try:
        with without_warnings():
            model = read_model(program)
        return bool(model.missing_weights()) and (not place.exists() or is_among(place, weights_files(model)))
    except PirtoolError:
        return True  # Paddle may read what pirtool cannot

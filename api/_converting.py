"""Writing a program only after the very bytes to be written were seen to agree with their source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pirtool._programs import Program
from pirtool.ops.core.errors import InputError, warn
from pirtool.ops.core.types import shapes_compatible, show_shape, to_paddle_dims
from pirtool.translator import export, progress
from pirtool.translator.formats import loading, saving
from pirtool.translator.formats.atomic import Content, write_files
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.provenance import older_meaning
from pirtool.translator.model import Model
from pirtool.translator.targets import target_named
from pirtool.translator.weights import check_unchanged

if TYPE_CHECKING:
    from pirtool.verifier.diff.result import DiffReport


@dataclass(frozen=True, eq=False, repr=False)
class Destination:
    format: str
    target: str | None = None

    def check(self, runtime: str | None = None, paddle: str | None = None) -> None:
        """Check that the target, the runtime and Paddle, where given, read the format."""
        export.check_target(self.format, self.target)
        if paddle is not None and self.format not in ("json", "pdmodel"):
            raise InputError(f"Paddle reads only a .json or a .pdmodel, not the format '{self.format}'")
        if runtime is not None:
            from pirtool.verifier.runtimes.known import parse_runtime

            parse_runtime(runtime, self.format)


def format_read_by(target: str | None) -> str:
    return "pdmodel" if target and target_named(target).ir == "legacy" else "json"


def encoded(program: Program, destination: Destination) -> Iterable[bytes]:
    """Return the program's file in pieces, for one reading."""
    if note := older_meaning(program._model.program):
        warn(f"{program._model.source}: {note}")
    with progress.stage(f"translating {program._model.source}"):
        return export.encoded_pieces(program._model, destination.format, destination.target)


def verify(
    source: Program,
    data: bytes,
    label: str,
    target: str | None,
    keywords: Mapping[str, Any],
    result: Program | None = None,
) -> "DiffReport":
    """Diff a program against a file's contents. A model without weights is verified on random ones.

    The file goes with the weights of `result`, if those are not the source's.
    """
    from pirtool._comparing import diff

    _refuse_other_shapes(source._model, keywords.get("shapes") or {})
    reread = loading.parse_model(data, label)
    loading.check_structure(reread)
    written = replace((result or source)._model.holding(reread.program), is_translation=True)
    keywords = {**keywords, "random_params": True, "target": target}
    outside = {name: keywords.pop(name) for name in ("runtime", "paddle") if name in keywords}
    report = _proof_alone(source, Program(written), keywords) or diff(source, Program(written), **keywords)
    for name, choice in outside.items():
        if report:
            with _on_disk(written, data) as stored:
                # A runtime is tested only by running, so an arm that never ran there is not verified.
                more = {name: choice, "require_coverage": not keywords.get("feeds")}
                again = diff(source, Program(stored), **keywords, **more)
            report = replace(again, notes=list(dict.fromkeys([*report.notes, *again.notes])))
    return report


def _refuse_other_shapes(model: Model, shapes: Mapping[str, Sequence[int | None]]) -> None:
    """Paddle runs an image of any size, but other runtimes hold a file to the shape that it declares."""
    for name, type in model.input_types().items():
        wanted = [None if size is None or size < 0 else size for size in shapes.get(name, type.shape)]
        if not shapes_compatible(wanted, type.shape):
            sizes = ",".join(map(str, to_paddle_dims(tuple(wanted))))
            raise InputError(
                f"--shape: {model.source} declares '{name}' as {show_shape(type.shape)}, and so would the "
                f"written file; to change that, use `pirtool edit --shape {name}={sizes}`"
            )


def _proof_alone(source: Program, written: Program, keywords: Mapping[str, Any]) -> "DiffReport | None":
    """Return the attempt at a proof for a large model without weights, since making some takes a run."""
    from pirtool._comparing import diff
    from pirtool.verifier.diff.cost import is_small

    is_asked = any(map(keywords.get, ("feeds", "ranges", "trials", "min_cosine", "min_top1")))
    if is_asked or is_small(source._model) or not source._model.missing_weights():
        return None
    return diff(source, written, prove=True, target=keywords["target"], shapes=keywords.get("shapes"))


@contextmanager
def _on_disk(model: Model, data: bytes) -> Iterator[Model]:
    """Yield the model as read from these very bytes, so that a runtime is given them unchanged."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="pirtool-") as folder:
        path = Path(folder, "model.json" if isinstance(model.program, PirProgram) else "model.pdmodel")
        saving.write_model(model, data, path, force=True)
        weights = [file for file in saving.weights_paths(model, path) if file.exists()]
        yield replace(model, files=(path, *weights), is_as_read=True)


def planned_files(
    program: Program, pieces: Iterable[bytes], format: str, path: Path, plan: OutputPlan
) -> dict[Path, Content]:
    """The program's file and those that go with it. The plan must have the path already."""
    plan.add_inputs(program._model.files)
    return saving.files_beside_program(program._model, path, format == "pdmodel", plan) | {path: pieces}


def weights_files(program: Program, path: Path) -> dict[Path, Content]:
    return saving.weights_contents(program._model, path)


def write(program: Program, files: Mapping[Path, Content]) -> None:
    with progress.stage(f"writing {', '.join(map(str, files))}"):
        write_files(files, partial(require_unchanged, program))


def require_unchanged(*programs: Program | None) -> None:
    check_unchanged(weight for program in programs if program for weight in program._model.weights.values())

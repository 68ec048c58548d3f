"""Loading, saving, translating and optimising programs."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import TensorType
from pirtool.translator import export, progress
from pirtool.translator.export import as_legacy
from pirtool.translator.formats import loading
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir

PathLike: TypeAlias = str | os.PathLike[str]
Ir: TypeAlias = Literal["legacy", "pir"]


@dataclass(frozen=True)
class TensorSpec:
    dtype: str
    shape: tuple[int | None, ...]
    """None is a size that is not known until the program runs."""


class Program:
    """A program in either IR, with its weights if they were found. No function changes one."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def ir(self) -> Ir:
        return "pir" if isinstance(self._model.program, PirProgram) else "legacy"

    @property
    def inputs(self) -> dict[str, TensorSpec]:
        return {name: _spec(type) for name, type in self._model.input_types().items()}

    @property
    def outputs(self) -> list[str]:
        return self._model.output_names()

    @property
    def parameters(self) -> dict[str, TensorSpec]:
        state = self._model.state_names()
        return {name: spec for name, spec in self._stored().items() if name not in state}

    @property
    def state(self) -> dict[str, TensorSpec]:
        """The stored values that are no parameters, such as an optimiser's moments."""
        state = self._model.state_names()
        return {name: spec for name, spec in self._stored().items() if name in state}

    def _stored(self) -> dict[str, TensorSpec]:
        types = self._model.parameter_types() | self._model.stored_types()
        return {name: _spec(type) for name, type in types.items() if type}

    @property
    def has_weights(self) -> bool:
        return not self._model.missing_weights()

    @property
    def op_counts(self) -> dict[str, int]:
        return dict(Counter(self._model.op_types()).most_common())

    def __str__(self) -> str:
        """PIR text, or the legacy short form in YAML."""
        return export.encode(self._model, "pir" if self.ir == "pir" else "yaml").decode()

    def __repr__(self) -> str:
        return f"<pirtool.Program {self._model.source!r}: {self.ir}, {sum(self.op_counts.values())} ops>"


def _spec(type: TensorType) -> TensorSpec:
    return TensorSpec(type.dtype, type.shape)


def model_of(program: Program | PathLike) -> Model:
    """Every function that takes a program also takes its path."""
    return (program if isinstance(program, Program) else load(program))._model


def files_of(*programs: Program | None) -> list[Path]:
    """Return the files that the programs were read from."""
    return [file for program in programs if program for file in program._model.files]


def listed(names: str | Collection[str]) -> list[str]:
    """A lone name stands for a list of one, not for its letters."""
    return [names] if isinstance(names, str) else list(names)


def load(
    path: PathLike,
    *,
    params: PathLike | None = None,
    ignore_attrs: str | Collection[str] = (),
    written_by: str | None = None,
    slots: Mapping[str, str] | None = None,
) -> Program:
    """Read a file, a folder or a path prefix in any format, and check the program's structure.

    Weights are found beside it, or read from `params`: a `.pdiparams`, a `.pdparams`, an `.npz` or a folder.
    `ignore_attrs` lets attributes through that no schema declares. `written_by` gives a legacy
    program the meaning of a Paddle release such as "1.8", whatever its file says. `slots` names a custom
    op's inputs and outputs in their order, as in `{"my_op": "X,Weight:Out"}`.
    """
    with progress.stage(f"reading {os.fspath(path)}"):
        return Program(
            loading.load(
                Path(path),
                None if params is None else Path(params),
                listed(ignore_attrs),
                written_by,
                slots=slots,
            )
        )


def load_sides(
    a: Path, b: Path | None, reading: Mapping[str, Any], needs_weights: bool
) -> tuple[Program, Program | None]:
    """The two programs of a diff. Of `reading`, the keywords of `load`, B gets `ignore_attrs` and `slots`."""

    def side(path: Path, params: Path | None, written_by: str | None) -> Program:
        with progress.stage(f"reading {path}"):
            return Program(
                loading.load(
                    path, params, reading["ignore_attrs"], written_by, needs_weights, reading["slots"]
                )
            )

    # Taking the legacy form of B might compare A with itself.
    second = b if b is None or str(b) == "-" else loading.find_program(b, must_be_alone=True)
    return side(a, reading["params"], reading["written_by"]), side(second, None, None) if second else None


def save(
    program: Program | PathLike,
    path: PathLike,
    *,
    format: str | None = None,
    target: str | None = None,
    force: bool = False,
) -> None:
    """Write the program, translated if need be, and its weights as `path`'s stem + `.pdiparams`.

    `format` is json, pdmodel, yaml, legacy-json or pir, and by default follows the suffix.
    `target` is a Paddle 3 release such as "3.1"; without it a `.json` runs on all of them.
    Only `force` allows overwriting a file that the program was read from.
    """
    with progress.stage(f"writing {os.fspath(path)}"):
        export.save(model_of(program), Path(path), format, target, force)


def translate(program: Program | PathLike, to: Ir = "pir") -> Program:
    """The program in PIR or in the legacy IR."""
    if to not in ("pir", "legacy"):
        raise InputError(f"`to` must be 'pir' or 'legacy', found {to!r}")
    model = model_of(program)
    return Program(model.holding(as_pir(model) if to == "pir" else as_legacy(model)))


def optimize(
    program: Program | PathLike, passes: str | Sequence[str], *, keep: str | Collection[str] = ()
) -> Program:
    """Run passes in order, and drop the weights that they leave unused. `keep` is for `decompose`."""
    from pirtool.translator.optimizing import run_passes

    return Program(run_passes(model_of(program), listed(passes), listed(keep)))

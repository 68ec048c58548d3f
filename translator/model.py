"""A program in either IR together with its weights: what commands load, transform and save."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import TensorType, is_image
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.state import initialisers
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.state import reads_stored_values
from pirtool.translator.names import distinct
from pirtool.translator.weights import Weights, weight_type


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    program: LegacyProgram | PirProgram
    weights: Weights = field(default_factory=dict)
    """The values found for the parameters. A program can be checked and translated without them."""
    files: tuple[Path, ...] = ()
    """What it was read from, which saving must not harm."""
    is_exported: bool = False
    """Whether the format is one that Paddle writes, as against one that a person does."""
    is_as_read: bool = True
    """Whether those files still say what this model does."""
    unfetched: tuple[bytes, ...] = ()
    """The Git LFS or git-annex pointers that stand where its weights should be."""
    is_translation: bool = False
    """Whether pirtool has just written it from the model that it is compared with."""
    is_from_checkpoint: bool = False
    """Whether its weights were in a `.pdparams` and a `.pdopt`."""

    @property
    def source(self) -> str:
        return self.program.source

    @property
    def is_pir(self) -> bool:
        return isinstance(self.program, PirProgram)

    def input_types(self) -> dict[str, TensorType]:
        if isinstance(self.program, PirProgram):
            return {name: value.tensor_type for name, value in self.program.inputs().items()}
        declared = self.program.blocks[0].vars
        return {n: type for n in self.program.feeds if n in declared and (type := declared[n].tensor_type)}

    def has_loose_sizes(self, name: str) -> bool:
        """Whether an input's declared sizes are only those it was exported with, as in PP-OCR's."""
        if isinstance(self.program, PirProgram):
            return is_image(self.program.inputs()[name].tensor_type)
        return not self.program.blocks[0].vars[name].need_check_feed

    def output_names(self) -> list[str]:
        if isinstance(self.program, PirProgram):
            return list(self.program.outputs())
        return distinct(self.program.fetches)

    def parameter_types(self) -> dict[str, TensorType | None]:
        """Return the declared types of the parameters and the state, in the order of the weights file."""
        if isinstance(self.program, PirProgram):
            return {name: value.tensor_type for name, value in self.program.parameters().items()}
        return {name: variable.tensor_type for name, variable in self.program.parameters().items()}

    def op_types(self) -> list[str]:
        if isinstance(self.program, PirProgram):
            return [op.name for op in self.program.walk()]
        return [op.type for _, op in self.program.all_ops()]

    def state_names(self) -> set[str]:
        """Return the stored values that are no parameters, which a checkpoint keeps in its `.pdopt`."""
        if isinstance(self.program, PirProgram):
            return {name for name, v in self.program.parameters().items() if v.op and v.op.attrs.get("state")}
        return {name for name, variable in self.program.parameters().items() if variable.state}

    @cached_property
    def is_startup(self) -> bool:
        """Whether the program only gives stored values their first contents, and so needs no weights."""
        program = self.program
        if isinstance(program, PirProgram):
            return bool(initialisers(program))
        has_ends = program.feeds or program.fetches
        return not has_ends and bool(program.parameters()) and not reads_stored_values(program)

    @property
    def is_checkpoint(self) -> bool:
        """Whether it is saved as `paddle.static.save` would, and not as an export for inference."""
        if not self.output_names():
            return bool(self.parameter_types())
        return self.is_from_checkpoint and bool(self.state_names())

    def missing_weights(self) -> list[str]:
        if self.is_startup:
            return []
        return [name for name in self.parameter_types() if name not in self.weights]

    def require_weights(self, remedy: str = "name their file with --params") -> None:
        if missing := self.missing_weights():
            shown = ", ".join(missing[:3]) + (", ..." if len(missing) > 3 else "")
            raise InputError(
                f"{self.source}: no weights were found for {len(missing)} parameters ({shown}); {remedy}"
            )

    def stored_types(self) -> dict[str, TensorType]:
        return {name: weight_type(weight) for name, weight in self.weights.items()}

    def holding(self, program: LegacyProgram | PirProgram) -> "Model":
        """The same weights and provenance with another program."""
        return replace(self, program=program, is_as_read=self.is_as_read and program is self.program)

    def with_weights(self, weights: Weights) -> "Model":
        """The same model with some parameters given other values."""
        return replace(self, weights=self.weights | weights, is_as_read=self.is_as_read and not weights)

"""What `pirtool check` does: structure, then infermeta on every op, reporting every mismatch."""

from collections.abc import Collection, Sequence
from typing import Any

from pirtool.ops.errors import RULE_ERRORS, Invalid, Problems, Unsupported, warn
from pirtool.ops.types import TensorType, Type, VectorType, compatible
from pirtool.translator.formats import documents, releases
from pirtool.translator.ir import verification
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.legacy import validation
from pirtool.translator.model import Model
from pirtool.translator.op_translator.to_pir import ToPir
from pirtool.translator.passes.portability import runnable_on
from pirtool.translator.release_check import release_problems


def structure_problems(model: Model, ignore_attrs: Collection[str] = ()) -> Problems:
    if isinstance(model.program, PirProgram):
        return verification.find_problems(model.program, ignore_attrs)
    return validation.find_problems(model.program, ignore_attrs)


def target_problems(model: Model, target: str) -> Problems:
    """Why the model's file will not load in a Paddle 3 release. Any other format is judged as translated."""
    release = releases.release_named(target)
    data = (
        model.files[0].read_bytes() if model.is_as_read and model.files and model.files[0].is_file() else b""
    )
    text = documents.decode(data) if isinstance(model.program, PirProgram) else None
    if isinstance(model.program, PirProgram) and text and text.lstrip().startswith("{"):
        return release_problems(documents.parse_json(text, check_keys=False), model.program, release)
    warn(
        f"{model.source} is no Paddle 3 .json, so this checks what `translate --target {release}` would write"
    )
    runnable_on(model.as_pir(), release)
    return Problems(model.source)


def type_problems(model: Model) -> Problems:
    if isinstance(model.program, PirProgram):
        return _Checker(model.program).problems()
    translator = ToPir(model.program, model.stored_types())
    translator.run()
    translator.problems.extend(translator.mismatches)
    return translator.problems


class _Checker(Rewriter):
    """After a fault it goes on with the declared types, so one mistake is reported once."""

    def __init__(self, program: PirProgram) -> None:
        super().__init__(program)
        self._faults: dict[Operation, Invalid | Unsupported] = {}

    def problems(self) -> Problems:
        self.run()
        problems = Problems(self.source.source)
        places = self.source.places() if self._faults else {}
        for op, fault in self._faults.items():
            problems.add(places[op], fault)
        return problems

    def replacement(self, op: Operation) -> Sequence[Any]:
        self._faults.pop(op, None)  # a loop's body may be inferred more than once
        try:
            results = self.copy(op)
        except RULE_ERRORS as fault:
            self._faults[op] = fault
            return self.builder.create(
                op.name, self.operands(op), op.attrs, [r.type for r in op.results]
            ).results
        if len(results) != len(op.results):
            self._faults[op] = Invalid(f"has {len(op.results)} results, but the op gives {len(results)}")
        for position, (declared, inferred) in enumerate(zip(op.results, results, strict=False)):
            if declared.uses and not _agree(declared.type, inferred.type):
                reason = f"result {position} is declared {declared.type}, but the op gives {inferred.type}"
                self._faults.setdefault(op, Invalid(reason))
        return results


def _agree(declared: Type | None, inferred: Type | None) -> bool:
    if isinstance(declared, VectorType) and isinstance(inferred, VectorType):
        return len(declared.members) == len(inferred.members) and all(
            map(_agree, declared.members, inferred.members)
        )
    if isinstance(declared, TensorType) and isinstance(inferred, TensorType) and inferred.rank == 0:
        return declared.dtype == inferred.dtype and declared.shape in ((), (1,))
    return compatible(declared, inferred)

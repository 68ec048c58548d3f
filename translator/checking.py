"""What `pirtool check` does: structure, then infermeta on every op, reporting every mismatch."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import RULE_ERRORS, Invalid, Problems, Unsupported, UnsupportedError, warn
from pirtool.ops.core.types import TensorType, Type, VectorType, compatible
from pirtool.ops.definitions.meanings import show_release
from pirtool.ops.definitions.op_desc import BASELINE
from pirtool.translator.export import legalized_for
from pirtool.translator.formats import documents
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.legacy.provenance import differing_ops, release_ambiguity
from pirtool.translator.model import Model
from pirtool.translator.op_translator.to_pir import ToPir
from pirtool.translator.targets import target_named
from pirtool.translator.targets.file_check import (
    lacking_ops,
    predictor_problems,
    release_problems,
    table_problems,
)
from pirtool.translator.targets.target import Target

# Paddle 3 declares the wrong dtype for results of these ops, and runs them all the same.
_MISDECLARED_BY_PADDLE = tuple(
    f"pd_op.{name}" for name in ("accuracy", "bincount", "equal_all", "unique", "viterbi_decode")
)


def target_problems(model: Model, name: str) -> Problems:
    """Why the model's file will not run in a target. One of another format is judged as translated."""
    target = target_named(name)
    if not _is_read_by(model, target):
        wanted = "Paddle 3 .json" if target.ir == "pir" else ".pdmodel"
        warn(f"{model.source} is no {wanted} file, so this checks what `translate --target` would write")
        return _refusal(model, target)
    problems = Problems(model.source)
    if isinstance(model.program, PirProgram):
        assert target.release is not None
        text = documents.decode(model.files[0].read_bytes()) or ""
        problems = release_problems(
            documents.parse_json(text, check_keys=False), model.program, target.release
        )
        if target.table is None:
            problems.extend(predictor_problems(model.program))
    elif target.table is None:
        for type in differing_ops(model.program, model.program.release, BASELINE):
            reason = f"it means something else in Paddle 2.6 than in {show_release(model.program.release)}"
            problems.add(f"op {type}", Unsupported(reason))
    if target.table is not None:
        problems.extend(faults := table_problems(model, target.table))
        if faults and not _refusal(model, target):
            warn(f"`pirtool translate --target {target.name}` writes this program in a form that runs there")
    return problems


def lacking_in_target(model: Model, name: str) -> Problems:
    """For a program that cannot be checked further, the ops that the target does not have at all."""
    target = target_named(name)
    return (
        lacking_ops(model, target.table)
        if target.table and _is_read_by(model, target)
        else Problems(model.source)
    )


def _is_read_by(model: Model, target: Target) -> bool:
    if isinstance(model.program, PirProgram):
        return target.ir == "pir" and model.is_exported and model.is_as_read and bool(model.files)
    return target.ir == "legacy"


def _refusal(model: Model, target: Target) -> Problems:
    try:
        return legalized_for(model, target)[1]
    except UnsupportedError as refusal:  # from a rewrite, which stops at the first
        problems = Problems(model.source)
        place, _, reason = str(refusal).removeprefix(f"{model.source}: ").partition(": ")
        problems.add(place, Unsupported(reason))
        return problems


def type_problems(model: Model, strict: bool = False) -> Problems:
    """Faults of ops, and declared types that contradict the inferred ones.

    Paddle's own exports have stale declarations and run regardless, so there those only warn.
    """
    if isinstance(model.program, PirProgram):
        faults, stale = _Checker(model.program).problems()
    else:
        translator = ToPir(model.program, model.stored_types())
        translator.run()
        faults, stale = translator.problems, translator.mismatches
        if ambiguity := release_ambiguity(model.program):
            faults.add("version", Unsupported(ambiguity))
    if strict or not model.is_exported:
        faults.extend(stale)
    else:
        for line in stale.lines():
            warn(f"{model.source}: {line}; Paddle ignores the declaration, and --strict fails on it")
    return faults


class _Checker(Rewriter):
    """After a fault it goes on with the declared types, so one mistake is reported once."""

    def __init__(self, program: PirProgram) -> None:
        super().__init__(program)
        self._faults: dict[Operation, Invalid | Unsupported] = {}
        self._stale: dict[Operation, Invalid | Unsupported] = {}

    def problems(self) -> tuple[Problems, Problems]:
        self.run()
        found = Problems(self.source.source), Problems(self.source.source)
        places = self.source.places() if self._faults or self._stale else {}
        for problems, errors in zip(found, (self._faults, self._stale), strict=True):
            for op, error in errors.items():
                problems.add(places[op], error)
        return found

    def replacement(self, op: Operation) -> Sequence[Any]:
        for errors in (self._faults, self._stale):
            errors.pop(op, None)  # a loop's body may be inferred more than once
        try:
            results = self.copy(op)
        except RULE_ERRORS as fault:
            self._faults[op] = self.fault(fault)
            declared_types = [result.type for result in op.results]
            return self.builder.create(op.name, self.operands(op), op.attrs, declared_types).results
        if len(results) != len(op.results):
            self._faults[op] = Invalid(f"has {len(op.results)} results, but the op gives {len(results)}")
        for position, (declared, inferred) in enumerate(zip(op.results, results, strict=False)):
            if declared.uses and not _is_loop_start(declared) and not _agree(declared.type, inferred.type):
                # Paddle chooses kernels by the declared dtype, and works out shapes afresh.
                same_dtype = getattr(declared.type, "dtype", None) == getattr(inferred.type, "dtype", None)
                errors = self._stale if same_dtype or op.name in _MISDECLARED_BY_PADDLE else self._faults
                reason = f"result {position} is declared {declared.type}, but the op gives {inferred.type}"
                errors.setdefault(op, Invalid(reason))
        return results


def _is_loop_start(value: Value) -> bool:
    """Return whether this is the copy that is declared with a loop variable's final type, on purpose."""
    return bool(value.made_by("pd_op.assign")) and all(user.name == "pd_op.while" for user, _ in value.uses)


def _agree(declared: Type | None, inferred: Type | None) -> bool:
    if isinstance(declared, VectorType) and isinstance(inferred, VectorType):
        members = declared.members, inferred.members
        return len(members[0]) == len(members[1]) and all(map(_agree, *members))
    if isinstance(declared, TensorType) and isinstance(inferred, TensorType) and inferred.rank == 0:
        return declared.dtype == inferred.dtype and declared.shape in ((), (1,))
    return compatible(declared, inferred)

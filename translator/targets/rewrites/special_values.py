"""Keeps Paddle 3.3's results at NaNs, poles, tiny differences and empty tensors in older releases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pirtool.ops.core.types import TensorType, shapes_compatible
from pirtool.ops.definitions.meanings import parse_release
from pirtool.ops.definitions.op_desc import BASELINE, Release
from pirtool.ops.formulas.matrix_stacks import newest_residuals, residuals_differ
from pirtool.ops.formulas.special_values import angle_keeping_nan, digamma_with_pole, nan_or_zero
from pirtool.ops.notation.algebra import as_tensor, cast, dims, size_product
from pirtool.ops.notation.terms import Term, emit, leaves, pd, simplest
from pirtool.ops.pir.logic import IN_PADDLE_3
from pirtool.ops.shared.logic import spelt_out, tolerance_can_matter
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.legacy.tool_notes import KEEPS_NAN
from pirtool.translator.op_translator.hazards import Emptiness, Nans, has_no_zeros
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass


@dataclass(frozen=True)
class _Hazards:
    nans: Nans
    emptiness: Emptiness


@dataclass(frozen=True)
class _Bridge:
    until: Release
    """The first release that needs none."""
    is_needed: Callable[[Operation, _Hazards], bool]
    build: Callable[[Rewriter, Operation], Sequence[Any]]
    since: Release = BASELINE
    """Later than 2.6 where the way back to the legacy IR has the bridge."""


def _operand(op: Operation, position: int = 0) -> Value:
    return as_value(op.operands[position])


def _source(value: Value, name: str, position: int = 0) -> Value | None:
    """An operand of the op that made the value, if it has this name. Casts are looked through."""
    while conversion := value.made_by("pd_op.cast"):
        value = _operand(conversion)
    return maker.operands[position] if (maker := value.made_by(f"pd_op.{name}")) else None


def _is_cast_of(value: Value, x: Value) -> bool:
    return (conversion := value.made_by("pd_op.cast")) is not None and conversion.operands[0] is x


def _marks_nans(value: Value | None, x: Value) -> bool:
    """Whether the value is NaN wherever x is, as `nan_or_zero(x)` is."""
    inner = value and _source(value, "hardtanh")
    return inner is not None and (inner is x or _is_cast_of(inner, x))


def _loser_first(x: Any, y: Any) -> tuple[Any, Any]:
    """At a NaN the old kernels give their second operand, and they put one of lower rank second."""
    return (y, x) if x.rank < y.rank else (x, y)


def _may_drop_nan(op: Operation, hazards: _Hazards) -> bool:
    if op.origin and op.is_from_legacy and op.origin.type not in ("elementwise_max", "elementwise_min"):
        return False
    loser, winner = _loser_first(*op.operands)
    is_bridged = _marks_nans(_source(winner, "subtract", 1), loser)
    return loser.is_float and not is_bridged and hazards.nans.reaches(loser)


def _extreme(rewriter: Rewriter, op: Operation) -> Sequence[Any]:
    loser, winner = _loser_first(*rewriter.operands(op))
    return emit(op.name, loser, winner - cast(nan_or_zero(loser), winner.dtype))


def _may_skip_nan(op: Operation, hazards: _Hazards) -> bool:
    """What Paddle 2 wrote had no definite result at a NaN."""
    x, users = _operand(op), [user for user, _ in op.results[0].uses]
    if not x.is_float or (op.origin and op.is_from_legacy and KEEPS_NAN not in op.origin.notes):
        return False
    is_bridged = all(
        user.name == "pd_op.subtract" and _marks_nans(_source(_operand(user, 1), "sum"), x) for user in users
    )
    return not is_bridged and hazards.nans.reaches(x)


def _reduced_extreme(rewriter: Rewriter, op: Operation) -> Sequence[Any]:
    x, *given = rewriter.rule_operands(op)
    marks = pd.sum(nan_or_zero(x), given[0] if given else op.attrs["axis"], keepdim=op.attrs["keepdim"])
    return [emit(op.name, x, *given, **op.attrs)[0] - cast(marks, x.dtype)]


def _constant_sizes(shape: Value) -> list[int]:
    """Empty unless every one is known."""
    members = shape.made_by("builtin.combine")
    if members is None and not isinstance(shape.type, TensorType):
        return []
    sizes = simplest(members.operands if members else shape, "ints")
    return [] if leaves(sizes) else sizes


def _zeros(sizes: Sequence[int]) -> list[int]:
    return [axis for axis, size in enumerate(sizes) if size == 0]


def _may_copy_size(op: Operation, hazards: _Hazards) -> bool:
    x, sizes = _operand(op), _constant_sizes(_operand(op, 1))
    if op.is_from_legacy or 0 not in sizes:
        return False
    unknown = [axis for axis, size in enumerate(x.shape) if size is None]
    is_alike = not unknown or (unknown == _zeros(sizes) and -1 not in sizes)
    return not is_alike and hazards.emptiness.reaches(x)


def _reshape(rewriter: Rewriter, op: Operation) -> Sequence[Any]:
    """Every size is spelt out. Paddle 2.6 copies no size from beyond the rank, so x is flattened first."""
    x, sizes = rewriter.rule_operands(op)
    if [at for at, size in enumerate(x.shape) if not size] == _zeros(sizes) and sizes.count(0) == 1:
        rest = size_product(size for size in x.shape if size is not None)
        free = rest // size_product(size for size in sizes if size > 0)
        return [pd.reshape(x, [free if size == -1 else size for size in sizes])]
    old = [as_tensor(size, "int64") for size in dims(x)]
    zeros = sum(1 - pd.minimum(size, 1) for size in old)
    is_filled = 1 - pd.minimum(zeros, 1)
    new = [old[at] * is_filled if size == 0 and at < x.rank else size for at, size in enumerate(sizes)]
    if -1 in sizes:
        # Zeros cancel in pairs, and one that is left over goes to the free size.
        others = [as_tensor(size, "int64") for at, size in enumerate(new) if sizes[at] != -1]
        have, used = (size_product(pd.maximum(size, 1) for size in side) for side in (old, others))
        new[sizes.index(-1)] = have // used * (1 - pd.minimum(pd.maximum(zeros - sizes.count(0), 0), 1))
    return [pd.reshape(pd.flatten(x), new)]


def _may_equate_more(op: Operation, _: _Hazards) -> bool:
    x, y = _operand(op), _operand(op, 1)
    is_own = not (op.origin and op.is_from_legacy) or f"pd_op.{op.origin.type}" == op.name
    can_be_equal = op.name != "pd_op.equal_all" or shapes_compatible(x.shape, y.shape)
    return is_own and can_be_equal and x.dtype == y.dtype and tolerance_can_matter(x, y)


def _equal(rewriter: Rewriter, op: Operation) -> Sequence[Any]:
    x, y = rewriter.rule_operands(op)
    return [spelt_out(op.name.removeprefix("pd_op."), x, y, IN_PADDLE_3) or rewriter.copy(op)[0]]


def _lstsq(rewriter: Rewriter, op: Operation) -> Sequence[Any]:
    x, y, _ = rewriter.rule_operands(op)
    solution, _, rank, values = rewriter.copy(op)
    return [solution, newest_residuals(x, y, solution, rank, op.attrs["driver"]), rank, values]


def _has_other_residuals(op: Operation, _: _Hazards) -> bool:
    return bool(op.results[1].uses) and residuals_differ(_operand(op), op.attrs["driver"])


def _unary(formula: Callable[[Term], Term]) -> Callable[[Rewriter, Operation], Sequence[Any]]:
    return lambda rewriter, op: [formula(*rewriter.rule_operands(op))]


_BRIDGES = {
    f"pd_op.{name}": bridge
    for names, bridge in {
        "max min amax amin": _Bridge((3, 0), _may_skip_nan, _reduced_extreme),
        "reshape": _Bridge((3, 2), _may_copy_size, _reshape),
        "maximum minimum": _Bridge((3, 1), _may_drop_nan, _extreme),
        "equal not_equal equal_all": _Bridge((3, 1), _may_equate_more, _equal, since=(3, 0)),
        "digamma": _Bridge((3, 1), lambda op, _: not has_no_zeros(_operand(op)), _unary(digamma_with_pole)),
        "angle": _Bridge((3, 1), lambda op, _: _operand(op).is_float, _unary(angle_keeping_nan)),
        "lstsq": _Bridge((3, 2), _has_other_residuals, _lstsq),
    }.items()
    for name in names.split()
}


def _bridged(program: PirProgram, release: Release) -> set[Operation]:
    hazards = _Hazards(Nans(), Emptiness())
    ops = program.ops_where(lambda name: (each := _BRIDGES.get(name)) and each.since <= release < each.until)
    return {op for op in ops if _BRIDGES[op.name].is_needed(op, hazards)}


def _run(program: PirProgram, release: Release) -> PirProgram:
    chosen = _bridged(program, release)

    def bridge(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        return _BRIDGES[op.name].build(rewriter, op) if op in chosen else None

    return remove_dead_code(rewrite(program, bridge))


def special_values_for(release: str) -> Pass:
    parsed = parse_release(release)
    return Pass(
        "keep the results at special values",
        partial(_run, release=parsed),
        needs=(PURIFY,),
        applies=lambda program: bool(_bridged(program, parsed)),
    )

"""Fuses an addition with an activation, and their gradient ops, where Paddle's fused kernels are right.

Pairs are found first. The fused op then takes the place of the addition or of its gradient op.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pirtool.ops.core.types import TensorType, fits_float32
from pirtool.ops.notation.terms import emit, simplest
from pirtool.ops.pir.incubate import ADD, always_broadcasts, paddle_fault, reads_freed_data
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.effects import overwritten_values
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.ir.symbolic_shapes import SymbolicShapes

_FORWARD = "pd_op.fused_elemwise_add_activation"
_BACKWARD = f"{_FORWARD}_grad"

# The fused kernel clamps the argument of tanh and has short constants for gelu, which float64 would show.
_DTYPES = {
    "relu": ("float32", "float64"),
    "scale": ("float32", "float64"),
    "tanh": ("float32",),
    "gelu": ("float32",),
}


@dataclass(frozen=True)
class _Activation:
    """An activation, or its gradient op. That of `scale` is `scale` again."""

    op: Operation
    name: str
    argument: Value
    """What the op is applied to: for a gradient op, the incoming gradient."""
    recorded: Value | None = None
    """The forward value that a gradient op reads."""
    scale: float = 0.0


@dataclass(frozen=True)
class _Fusion:
    activation: _Activation
    name: str
    operands: list[Value | None]
    attrs: dict[str, Any]
    replaced: list[Value | None]
    """The old value that each result of the fused op stands for."""


def fuse_add_and_activation(program: PirProgram) -> PirProgram:
    fusions = {  # a pylayer keeps its edges, which a gradient must not pass unnoticed
        op: fusion
        for op, fusion in _Finder(program).fusions().items()
        if not (op.is_in_pylayer or fusion.activation.op.is_in_pylayer)
    }
    absorbed = {op for fusion in fusions.values() for op in _absorbed(fusion.activation)}
    made: dict[Value, Value] = {}

    def fuse(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if fusion := fusions.get(op):
            operands = (value and rewriter.values[value] for value in fusion.operands)
            for old, new in zip(fusion.replaced, emit(fusion.name, *operands, **fusion.attrs), strict=True):
                if old is not None:
                    new.name, new.stop_gradient = old.name, old.stop_gradient
                    made[old] = rewriter.values[old] = new
        elif op not in absorbed:
            return None
        return [made.get(result) for result in op.results]

    return rewrite(program, fuse)


def _absorbed(activation: _Activation) -> list[Operation]:
    """The activation, and the constant that only gave it its scale."""
    factor = activation.op.operands[1] if activation.name == "scale" else None
    constant = factor.made_by("pd_op.full") if factor and len(factor.uses) == 1 else None
    return [activation.op, constant] if constant else [activation.op]


def _activation(op: Operation | None, suffix: str = "") -> _Activation | None:
    """The op as a function of the fused kernel, if that computes the same."""
    if op is None:
        return None
    name = op.name.removeprefix("pd_op.").removesuffix(suffix)
    operands = [value for value in op.operands if value is not None]
    if name not in _DTYPES or op.results[0].type is None or op.results[0].dtype not in _DTYPES[name]:
        return None
    if op.name == "pd_op.scale":
        factor = simplest(operands[1], "f32")
        is_plain = not op.attrs["bias"] and not isinstance(factor, Value) and fits_float32(factor)
        return _Activation(op, name, operands[0], scale=factor) if is_plain else None
    if name == "scale" or not op.name.endswith(suffix) or not op.attrs.get("approximate", True):
        return None
    return _Activation(op, name, operands[-1], operands[0] if suffix else None)


class _Finder:
    def __init__(self, program: PirProgram) -> None:
        self._program = program
        self._overwritten = overwritten_values(program)
        self._ops = list(program.walk())
        self._first_reader = {value: op for op in reversed(self._ops) for value in op.operands}
        blocks = [program.block, *(block for op in self._ops for block in op.blocks)]
        self._block = {op: block for block in blocks for op in block.ops}
        self._taken: set[Operation] = set()

    def fusions(self) -> dict[Operation, _Fusion]:
        """By the addition, or its gradient op, that each replaces."""
        finders = {
            "pd_op.add": (self._activation_after, self._activation_before),
            "pd_op.add_grad": (self._gradient_before, self._gradient_after),
        }
        found = {}
        for op in self._ops:
            candidates = (fusion for find in finders.get(op.name, ()) for fusion in find(op))
            if fusion := next((each for each in candidates if self._is_sound(op, each)), None):
                found[op] = fusion
                self._taken.add(fusion.activation.op)
        return found

    def _activation_after(self, add: Operation) -> Iterator[_Fusion]:
        """f(x + y)"""
        (total,) = add.results
        for user, _ in total.uses:
            if (f := _activation(user)) and f.argument is total and not _is_barrier(total):
                saved = total if len(total.uses) > 1 else None
                attrs = _attrs([f.name, ADD], f, saved)
                yield _Fusion(f, _FORWARD, list(add.operands), attrs, [user.results[0], saved])

    def _activation_before(self, add: Operation) -> Iterator[_Fusion]:
        """x + f(y). Other readers of f(y) must come later, since it is now made with the sum."""
        for x, inner in (add.operands, add.operands[::-1]):
            if inner is None or inner is x or not (f := _activation(inner.op)) or _is_barrier(inner):
                continue
            if self._first_reader[inner] is add and f.argument not in self._overwritten:
                saved = inner if len(inner.uses) > 1 else None
                attrs = _attrs([ADD, f.name], f, saved)
                yield _Fusion(f, _FORWARD, [x, f.argument], attrs, [add.results[0], saved])

    def _gradient_before(self, add: Operation) -> Iterator[_Fusion]:
        """The gradient ops of f(x + y). The fused op has no result for the gradient in between."""
        x, y, between = add.operands
        if between is None or len(between.uses) > 1 or _is_barrier(between):
            return
        if (f := _activation(between.op, "_grad")) and self._overwritten.isdisjoint([f.argument, f.recorded]):
            saved, out = (f.recorded, None) if f.name == "gelu" else (None, f.recorded)
            # Paddle wants an `out` even where it reads only the shape.
            operands = [x, y, out or f.argument, saved, f.argument]
            attrs = _attrs([f.name, ADD], f, saved, "_grad") | {"axis": add.attrs["axis"]}
            yield _Fusion(f, _BACKWARD, operands, attrs, list(add.results))
            yield _Fusion(f, _BACKWARD, [y, x, *operands[2:]], attrs, list(add.results[::-1]))

    def _gradient_after(self, add: Operation) -> Iterator[_Fusion]:
        """The gradient ops of x + f(y). Only the shape of y is read, so f(y) can stand in for it."""
        for side in (1, 0):
            inner, between, g = add.operands[side], add.results[side], add.operands[2]
            if len(between.uses) != 1 or _is_barrier(between):
                continue
            f = _activation(next(iter(between.uses))[0], "_grad")
            if (
                f
                and f.argument is between
                and f.recorded in (None, inner)
                and f.recorded not in self._overwritten
            ):
                attrs = _attrs([ADD, f.name], f, f.recorded, "_grad") | {"axis": add.attrs["axis"]}
                maker = inner.made_by("pd_op.relu") if inner else None
                operands = [add.operands[1 - side], maker.operands[0] if maker else inner, g, f.recorded, g]
                yield _Fusion(f, _BACKWARD, operands, attrs, [add.results[1 - side], f.op.results[0]])

    def _is_sound(self, add: Operation, fusion: _Fusion) -> bool:
        other, (x, y) = fusion.activation.op, fusion.operands[:2]
        if other in self._taken or self._block[other] is not self._block[add]:
            return False
        if not self._overwritten.isdisjoint([*add.results, *other.results]) or x is None or y is None:
            return False
        if not all(_is_filled(value, other.results[0].dtype) for value in (x, y)):
            return False
        if reads_freed_data([x, y], fusion.operands[2:]):
            return False
        functors = [name.removesuffix("_grad") for name in fusion.attrs["functor_list"]]
        axis = fusion.attrs.get("axis", -1)
        return not paddle_fault(x.shape, y.shape, functors, axis) and always_broadcasts(
            self._sizes(x), self._sizes(y), axis, is_gradient=fusion.name == _BACKWARD
        )

    @cached_property
    def _shapes(self) -> SymbolicShapes:
        return SymbolicShapes()

    def _sizes(self, value: Value) -> list[Hashable]:
        """The shape, with a symbol for each unknown size. Sizes that must be equal have one symbol."""
        if None not in value.shape:
            return list(value.shape)
        formulas = zip(value.shape, self._shapes.sizes(value), strict=True)
        return [size if size is not None else ("unknown", formula) for size, formula in formulas]


def _attrs(functors: list[str], f: _Activation, saved: Value | None, suffix: str = "") -> dict[str, Any]:
    names = [name + suffix for name in functors]
    return {"functor_list": names, "scale": f.scale, "save_intermediate_out": saved is not None}


def _is_barrier(value: Value) -> bool:
    """Whether gradients stop at this value though they reach an operand. Inside one op they would not."""
    operands = value.op.reads() if value.op else []
    return value.stop_gradient and not all(operand.stop_gradient for operand in operands)


def _is_filled(value: Value, dtype: str) -> bool:
    """Paddle's kernel neither promotes dtypes nor is meant for 0-D and empty tensors."""
    type = value.type
    return isinstance(type, TensorType) and type.dtype == dtype and type.rank > 0 and type.size != 0

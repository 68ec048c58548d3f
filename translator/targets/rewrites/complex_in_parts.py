"""Ops on complex numbers, written in others for a release that has no complex kernel for them.

yaml/kernels.yaml says which those are. Each function here is written like a composite.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from pirtool.ops.core.types import COMPLEX, real_dtype
from pirtool.ops.definitions.registry import Rule
from pirtool.ops.definitions.signatures import ops_where
from pirtool.ops.formulas.matrix_stacks import as_column
from pirtool.ops.notation.algebra import cast, dim, entries, select
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.translator.passes.lowering import Lowerings, decline_unless


def _each(take: Callable[[Term], Term], operand: Any) -> Any:
    if isinstance(operand, list):
        return [_each(take, member) for member in operand]
    return take(operand) if isinstance(operand, Term) and operand.dtype in COMPLEX else operand


def _on_both_parts(name: str, *operands: Any, **attrs: Any) -> list[Any]:
    return [emit(name, *_each(take, list(operands)), **attrs)[0] for take in (pd.real, pd.imag)]


def _linear(name: str, *operands: Any, **attrs: Any) -> Any:
    """For an op that only moves or adds elements."""
    real, imag = _on_both_parts(name, *operands, **attrs)
    return list(map(pd.complex, real, imag)) if isinstance(real, list) else pd.complex(real, imag)


def _put_along_axis(*operands: Term, **attrs: Any) -> Any:
    decline_unless(attrs["reduce"] in ("assign", "add"))
    return _linear("put_along_axis", *operands, **attrs)


def _in_either_part(name: str, *operands: Term) -> Term:
    return pd.logical_or(*_on_both_parts(name, *operands))


def _in_both_parts(name: str, *operands: Term) -> Term:
    return pd.logical_and(*_on_both_parts(name, *operands))


def _polar(length: Term, angle: Term) -> Term:
    return pd.complex(length * pd.cos(angle), length * pd.sin(angle))


def _power(x: Term, *, y: float) -> Term:
    return _polar(pd.elementwise_pow(pd.abs(x), y), pd.angle(x) * y)


def _log(x: Term, base: float = math.e) -> Term:
    return pd.complex(pd.log(pd.abs(x)) / math.log(base), pd.angle(x) / math.log(base))


def _elementwise_pow(x: Term, y: Term) -> Term:
    length, angle = pd.abs(x), pd.angle(x)
    turn = pd.log(select(pd.logical_not(length), 1.0, length)) * pd.imag(y)
    return _polar(
        pd.elementwise_pow(length, pd.real(y)) * pd.exp(-angle * pd.imag(y)), angle * pd.real(y) + turn
    )


def _sign(x: Term) -> Term:
    length = pd.abs(x)
    return x / cast(select(pd.logical_not(length), 1.0, length), x.dtype)


def _prod(x: Term, axis: Any, **attrs: Any) -> Term:
    every = [] if attrs["reduce_all"] else axis
    return _polar(pd.prod(pd.abs(x), axis, **attrs), pd.sum(pd.angle(x), every, keepdim=attrs["keepdim"]))


def _cross(x: Term, y: Term, *, axis: int) -> Term:
    (a, b), (c, d) = ((pd.real(side), pd.imag(side)) for side in (x, y))
    cross = partial(pd.cross, axis=axis)
    return pd.complex(cross(a, c) - cross(b, d), cross(a, d) + cross(b, c))


def _inverse(x: Term) -> Term:
    """The real matrix [[a, -b], [b, a]] multiplies as a + bi does."""
    a, b, size = pd.real(x), pd.imag(x), dim(x, -1)
    blocks = pd.concat([pd.concat([a, -b], x.rank - 1), pd.concat([b, a], x.rank - 1)], x.rank - 2)
    columns = part(pd.inverse(blocks), -1, 0, size)
    return pd.complex(part(columns, -2, 0, size), part(columns, -2, size, size * 2))


def _solve(x: Term, y: Term) -> Term:
    if pd.solve(pd.real(x), pd.real(y)).rank >= max(x.rank, y.rank):
        return pd.matmul(_inverse(x), y)
    return pd.squeeze(pd.matmul(_inverse(x), as_column(y)), [-1])  # y holds vectors


def _made_real(name: str, *operands: Any, dtype: str, **attrs: Any) -> Term:
    return cast(emit(name, *operands, dtype=real_dtype(dtype), **attrs)[0], dtype)


def _drawn_twice(name: str, *operands: Any, dtype: str, **attrs: Any) -> Term:
    """One draw for both parts, which a fixed seed would otherwise make equal. They share the variance."""
    shape, *bounds = operands
    spread = {"std": attrs["std"] * math.sqrt(0.5)} if "std" in attrs else {}
    return pd.as_complex(
        emit(name, [*entries(shape), 2], *bounds, dtype=real_dtype(dtype), **attrs | spread)[0]
    )


RULES: dict[str, Rule] = {
    **{name.removeprefix("pd_op."): partial(_linear, name) for name in ops_where(lambda op: op.linear)},
    "round": partial(_linear, "round"),
    **{name: partial(_in_either_part, name) for name in ("isnan", "isinf", "not_equal")},
    **{name: partial(_in_both_parts, name) for name in ("isfinite", "equal")},
    **{name: partial(_drawn_twice, name) for name in ("gaussian", "uniform")},
    "put_along_axis": _put_along_axis,
    "eye": partial(_made_real, "eye"),
    "any": lambda x, **attrs: pd.any(pd.cast(pd.abs(x), dtype="bool"), **attrs),
    "all": lambda x, **attrs: pd.all(pd.cast(pd.abs(x), dtype="bool"), **attrs),
    "nonzero": lambda x: pd.nonzero(pd.abs(x)),
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1.0 / x,
    "sqrt": partial(_power, y=0.5),
    "rsqrt": partial(_power, y=-0.5),
    "pow": _power,
    "elementwise_pow": _elementwise_pow,
    "log": _log,
    "log2": partial(_log, base=2),
    "log10": partial(_log, base=10),
    "log1p": lambda x: _log(x + 1.0),
    "sign": _sign,
    "prod": _prod,
    "cross": _cross,
    "inverse": _inverse,
    "solve": _solve,
}

IN_PARTS = Lowerings()
for _name, _rule in RULES.items():
    IN_PARTS.of(_name)(_rule)

"""Paddle 3's named gradient ops. Nearly all are composites derived from their layouts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pirtool.ops.autodiff.derivation import Slots, derive
from pirtool.ops.autodiff.pruning import pruned
from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType, compatible, shapes_compatible, without_values
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.registry import composite, infer, kernel, op_def
from pirtool.ops.definitions.signatures import Port, pir_layout
from pirtool.ops.inference.infermeta import TYPES_ONLY, typed
from pirtool.ops.notation.algebra import reshape_like, zeros_like
from pirtool.ops.notation.terms import Ints, Term, current_emitter, emit, pd
from pirtool.ops.symbols.shapes import expect_float, expect_inexact

_ARITHMETIC = ("pd_op.add", "pd_op.subtract", "pd_op.multiply", "pd_op.divide")


def _derived(name: str, *operands: Any, **attrs: Any) -> tuple[Term | None, ...]:
    """Return the results of a named gradient op.

    The parent is applied again for the tape's sake, and pruned where the gradient does not need it.
    """
    own, layout = op_def(name).signature, pir_layout(name)
    parent = op_def(layout.parent).signature
    slots = _filled(own.operands, operands)
    settings = {port.name: slots.pop(port.name) for port in parent.operands if port.mutable}
    ports = {port.name: port for port in parent.operands if not port.mutable}
    applied_to: Slots = {}

    def apply_parent(inputs: Slots, _: dict[str, int]) -> Slots:
        applied_to.update(inputs | settings)
        filled = [applied_to.get(port.name, [None])[0] for port in parent.operands]
        if parent.name in _ARITHMETIC:
            filled = _aligned(filled, attrs["axis"])
        results = emit(parent.name, *filled, **{n: value for n, value in attrs.items() if n in parent.attrs})
        outputs = _filled(parent.results, results)
        for slot, role in layout.cotangents.items():
            for cotangent, result in zip(slots.get(slot, ()), outputs.get(role, ()), strict=False):
                _check_cotangent(slot, cotangent.tensor_type, result.tensor_type)
        return outputs

    def gradients() -> tuple[Term | None, ...]:
        found = derive(layout, ports, slots, layout.gradients, apply_parent)
        return tuple(found.get(port.name, [None])[0] for port in own.results)

    if current_emitter() is not TYPES_ONLY:
        return pruned(gradients)
    # Each result has the type of what it is the gradient of, so infermeta needs no sweep.
    derive(layout, ports, slots, (), apply_parent)
    sources = (applied_to.get(layout.gradients[port.name], [None])[0] for port in own.results)
    return tuple(source and typed(without_values(source.type)) for source in sources)


def _filled(ports: tuple[Port, ...], values: Sequence[object]) -> Slots:
    return {port.name: [value] for port, value in zip(ports, values, strict=True) if value is not None}


def _aligned(pair: list[Term], axis: int) -> list[Term]:
    """Give trailing 1s to the operand of lower rank, which starts at `axis` of the other."""
    low, high = sorted(term.rank for term in pair)
    if axis == -1 or low in (0, high) or axis == high - low:
        return pair
    if not 0 <= axis <= high - low:
        raise Invalid(f"axis must be from -1 to {high - low}, found {axis}")
    return [pd.unsqueeze(term, list(range(low, high - axis))) if term.rank == low else term for term in pair]


def _check_cotangent(name: str, cotangent: TensorType, result: TensorType) -> None:
    expect_inexact(cotangent, name)
    is_one_number = cotangent.size == result.size == 1  # before 0-D tensors, a loss had shape [1]
    if not is_one_number and not shapes_compatible(cotangent.shape, result.shape):
        raise Invalid(f"'{name}' must have the shape of {result}, found {cotangent}")


@composite("reshape_grad", "flatten_grad")
def reshape_grad(x: Term, out_grad: Term) -> Term:
    return reshape_like(out_grad, x)


@composite("transpose_grad")
def transpose_grad(out_grad: Term, *, perm: list[int]) -> Term:
    rank = out_grad.rank
    axes = [axis + rank if axis < 0 else axis for axis in perm]
    if sorted(axes) != list(range(rank)):
        raise Invalid(f"perm must name each of {rank} axes once, found {perm}")
    return pd.transpose(out_grad, perm=[axes.index(axis) for axis in range(rank)])


def _reduction(name: str, x: Term, out_grad: Term, axis: Ints, **attrs: Any) -> tuple[Term | None, ...]:
    return _derived(name, x, out_grad, [] if attrs["reduce_all"] else axis, **attrs)


def _double_from_x(name: str, x: Term, grad_out: Term | None, grad_x_grad: Term) -> tuple[Term | None, ...]:
    """Derive a second-order op. Without `grad_out` Paddle gives no `x_grad`, rather than zeros."""

    def results() -> tuple[Term | None, ...]:
        x_grad, grad_out_grad = _derived(name, x, grad_out, grad_x_grad)
        return x_grad if grad_out else None, grad_out_grad

    return pruned(results)


def _triple_from_x(name: str, x: Term, *operands: Term | None) -> tuple[Term | None, ...]:
    """Derive a third-order op, whose absent operands count as zeros."""
    return _derived(name, x, *(term or zeros_like(x) for term in operands[:2]), *operands[2:])


_IRREGULAR: dict[str, Callable[..., tuple[Term | None, ...]]] = {
    "pd_op.sum_grad": _reduction,
    "pd_op.mean_grad": _reduction,
    "pd_op.cos_double_grad": _double_from_x,
    "pd_op.sin_double_grad": _double_from_x,
    "pd_op.cos_triple_grad": _triple_from_x,
    "pd_op.sin_triple_grad": _triple_from_x,
}

for _name in [name for name in tables.family_table("gradient") if "." in name]:
    if _name not in ("pd_op.reshape_grad", "pd_op.flatten_grad", "pd_op.transpose_grad"):
        composite(_name)(partial(_IRREGULAR.get(_name, _derived), _name))


# These three also have kernels, written from the closed forms, which the composites can be held against.


@infer("cos_double_grad", "sin_double_grad", "tanh_double_grad")
def infer_double_grad(
    x: TensorType, grad_out: TensorType | None, grad_x_grad: TensorType
) -> tuple[TensorType | None, TensorType]:
    expect_float(x)
    plain = TensorType(x.dtype, x.shape)
    for name, operand in (("grad_out", grad_out), ("grad_x_grad", grad_x_grad)):
        if operand is not None and not compatible(plain, TensorType(operand.dtype, operand.shape)):
            raise Invalid(f"'{name}' must be {plain}, found {operand}")
    return None if grad_out is None else plain, plain


@kernel("cos_double_grad")
def cos_double_grad(x: Array, grad_out: Array | None, grad_x_grad: Array) -> tuple[Array | None, Array]:
    return None if grad_out is None else -np.cos(x) * grad_out * grad_x_grad, -np.sin(x) * grad_x_grad


@kernel("sin_double_grad")
def sin_double_grad(x: Array, grad_out: Array | None, grad_x_grad: Array) -> tuple[Array | None, Array]:
    return None if grad_out is None else -np.sin(x) * grad_out * grad_x_grad, np.cos(x) * grad_x_grad


@kernel("tanh_double_grad")
def tanh_double_grad(out: Array, grad_out: Array, grad_x_grad: Array) -> tuple[Array, Array]:
    return -(out + out) * grad_out * grad_x_grad, (np.ones_like(out) - out * out) * grad_x_grad

"""Gradients through tensor arrays.

An array's adjoint is another array that holds the gradient of each element, and it is changed in
place as the sweep passes the forward ops in reverse: a read adds to an element, and a write takes
the element and leaves zeros. Those zeros have size 1 along unknown dimensions and broadcast, so no
shapes need to be remembered.
"""

from collections.abc import Callable
from functools import partial

from pirtool.ops.autodiff.array_gradients import for_each_piece
from pirtool.ops.autodiff.gradients import Cotangents
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import ArrayType
from pirtool.ops.notation.algebra import broadcast_like, constant
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running import loops
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation


def new_adjoint(array: Term, length: Term) -> Term:
    zeros = _zeros(array)
    adjoint = pd.create_array(dtype=zeros.dtype)
    loops.repeat(length, lambda position, _: loops.write(adjoint, position, zeros))
    loops.retype(adjoint, array.type)
    return adjoint


def add_array(adjoint: Term, of_copy: Term) -> None:
    """Add the adjoint of a copy. What either array gained after the copy has only zeros left by now."""
    count = pd.minimum(pd.array_length(adjoint), pd.array_length(of_copy))
    loops.repeat(count, lambda position, _: _add(adjoint, position, pd.array_read(of_copy, position)))


def pull_back_array_op(op: Operation, cotangents: Cotangents, is_active: Callable[[Term], bool]) -> None:
    """An array's entry in `cotangents` is its adjoint."""
    if op.name == "pd_op.array_pop":
        raise Unsupported(f"{op.name} has no gradient rule")
    array, *others = map(as_value, op.operands)
    adjoint = cotangents.sums[array]
    if op.name == "pd_op.array_write_":
        x, position = others
        if is_active(x):
            cotangents.add(x, broadcast_like(pd.array_read(adjoint, position), x))
        loops.write(adjoint, position, _zeros(array))
    elif (g := cotangents.get(op.results[0])) is None:
        return
    elif op.name == "pd_op.array_read":
        _add(adjoint, others[0], g)
    elif op.name == "pd_op.assign_array":
        add_array(adjoint, g)
    elif op.name == "pd_op.array_to_tensor":
        sizes = None if op.attrs["use_stack"] else op.results[1]
        for_each_piece(g, op.attrs["axis"], sizes, partial(_add, adjoint))
    else:
        raise Unsupported(f"{op.name} has no gradient rule")


def _zeros(array: Term) -> Term:
    assert isinstance(array.type, ArrayType) and array.type.shape is not None
    return constant(0.0, array.type.dtype, [1 if size is None else size for size in array.type.shape])


def _add(adjoint: Term, position: Term, g: Term) -> None:
    loops.write(adjoint, position, pd.array_read(adjoint, position) + g)

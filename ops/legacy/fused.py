"""An addition and an activation in one op, and its gradient op."""

from pirtool.ops.core.algebra import select
from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.shapes import merge_shapes
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.fused_faults import ADD, gradient_fault, paddle_fault, warn_of_fault
from pirtool.ops.numerics.legacy_broadcast import lined_up
from pirtool.ops.pir.fused import check_functors, forward_functors, pulled_back


@legacy_kernel("fused_elemwise_add_activation")
def fused_elemwise_add_activation(op: Call) -> Outputs:
    x, y, functors, axis = op.input("X"), op.input("Y"), op.attr("functor_list"), op.attr("axis")
    check_functors(functors)
    if functors[1] == ADD:
        first = _sum(x, y, axis)
        second = _activated(op, functors[0], first)
    else:
        first = _activated(op, functors[1], y)
        second = _sum(x, first, axis)
    warn_of_fault(paddle_fault(x.shape, y.shape, functors, axis))
    return {"Out": second, "IntermediateOut": first if op.attr("save_intermediate_out") else None}


@legacy_kernel("fused_elemwise_add_activation_grad")
def fused_elemwise_add_activation_grad(op: Call) -> Outputs:
    x, y, out, g = op.optional("X"), op.input("Y"), op.optional("Out"), op.input("Out@GRAD")
    functors, axis = forward_functors(op.attr("functor_list")), op.attr("axis")
    saved = op.input("IntermediateOut") if op.attr("save_intermediate_out") else None
    has = {"has_out": out is not None, "is_saved": saved is not None}
    warn_of_fault(gradient_fault((x or g).shape, y.shape, functors, axis, **has), "_grad")

    if functors[0] != ADD:
        argument = saved or (x and _sum(x, y, axis))
        between = _before_activation(op, functors[0], g, argument, out)
        dx, dy = _before_sum(between, x or g, y, axis)
    elif functors[1] == "relu" and not (x or out or saved) and op.desc.inputs.get("IntermediateOut"):
        # Paddle's fusion pass writes y + relu(b) so, and means X@GRAD for b.
        activated = op.input("IntermediateOut")
        between, dy = _before_sum(g, activated, y, axis)
        dx = _before_activation(op, "relu", between, None, activated)
    else:
        dx, between = _before_sum(g, x or g, y, axis)
        dy = _before_activation(op, functors[1], between, y, saved)
    return {"X@GRAD": dx, "Y@GRAD": dy, "IntermediateOut@GRAD": between}


def _activated(op: Call, name: str, x: Term) -> Term:
    if name == "scale":
        return x * float(op.attr("scale"))
    result: Term = pd.gelu(x, approximate=True) if name == "gelu" else emit(name, x)[0]
    return result


def _before_activation(op: Call, name: str, g: Term, x: Term | None, out: Term | None) -> Term:
    if name == "scale":
        return _activated(op, name, g)
    if out is None or name == "gelu":
        require(x, f"the gradient of {name} needs X, or a saved IntermediateOut")
        assert x is not None
        return pulled_back(g, lambda term: _activated(op, name, term), x)
    if name == "relu":
        return select(pd.greater_than(out, 0), g, 0)
    return g * (1 - out) * (1 + out if name == "tanh" else out)


def _sum(x: Term, y: Term, axis: int) -> Term:
    # Unlike elementwise_add, this op drops trailing 1s from a Y of X's rank too.
    while axis > 0 and x.sizes != y.sizes and x.rank >= y.rank > max(x.rank - axis, 0) and y.sizes[-1] == 1:
        y = pd.squeeze(y, [-1])
    return pd.add(*lined_up(x, y, axis))


def _before_sum(g: Term, x: Term, y: Term, axis: int) -> tuple[Term, Term]:
    merge_shapes(_sum(x, y, axis).shape, g.shape, "the shapes of the sum and of its gradient")
    return pulled_back(g, lambda t: _sum(t, y, axis), x), pulled_back(g, lambda t: _sum(x, t, axis), y)

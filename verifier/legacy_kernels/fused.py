"""An addition and an activation in one op."""

from pirtool.ops.families.fused import check_functors, paddle_fault, warn_of_fault
from pirtool.ops.terms import Term, emit, pd
from pirtool.verifier.legacy_call import Call, Outputs, legacy_kernel
from pirtool.verifier.legacy_kernels.axis_broadcast import lined_up


@legacy_kernel("fused_elemwise_add_activation")
def fused_elemwise_add_activation(op: Call) -> Outputs:
    x, y, functors, axis = op.input("X"), op.input("Y"), op.attr("functor_list"), op.attr("axis")
    check_functors(functors)
    if functors[1] == "elementwise_add":
        first = _sum(x, y, axis)
        second = _activated(op, functors[0], first)
    else:
        first = _activated(op, functors[1], y)
        second = _sum(x, first, axis)
    warn_of_fault(paddle_fault(x, y, functors, axis))
    return {"Out": second, "IntermediateOut": first if op.attr("save_intermediate_out") else None}


def _activated(op: Call, name: str, x: Term) -> Term:
    if name == "scale":
        return x * float(op.attr("scale"))
    result: Term = pd.gelu(x, approximate=True) if name == "gelu" else emit(name, x)[0]
    return result


def _sum(x: Term, y: Term, axis: int) -> Term:
    # Unlike elementwise_add, this op drops trailing 1s from a Y of X's rank too.
    while axis > 0 and x.sizes != y.sizes and x.rank >= y.rank > max(x.rank - axis, 0) and y.sizes[-1] == 1:
        y = pd.squeeze(y, [-1])
    return pd.add(*lined_up(x, y, axis))

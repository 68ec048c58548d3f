"""The plain ops that go with branches and loops. `if` and `while` have bodies, so they have no rules."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core import loops
from pirtool.ops.core.algebra import cast
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.terms import Term
from pirtool.ops.core.types import Array, TensorType


@infer("increment")
def infer_increment(x: TensorType, **_: Any) -> TensorType:
    require(x.size in (1, None), f"x must hold one number, found {x}")
    return x


@kernel("increment")
def increment(x: Array, *, value: float) -> Array:
    return np.asarray(x + np.asarray(value).astype(x.dtype))


@gradient("increment")
def increment_grad(g: Term, out: Term, x: Term, **_: Any) -> Gradients:
    return (g,)


@composite("select_input")
def select_input(mask: Term, x0: Term, x1: Term) -> Term:
    require(mask.tensor_type.size in (1, None), f"the mask must hold one number, found {mask.type}")
    return loops.branch(cast(mask, "bool"), lambda: [x1], lambda: [x0])[0]

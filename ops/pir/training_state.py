"""The running sums from which a model's parameters are averaged."""

from typing import Any

from pirtool.ops.core.algebra import cast, zeros_like
from pirtool.ops.core.registry import composite
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.updates import either
from pirtool.ops.pir.optimizers import check_state

_TERMS_IN_A_SUM = 16384


@composite("average_accumulates_")
def average_accumulates(
    param: Term, recent: Term, earlier: Term, last: Term, *counts: Term, **attrs: Any
) -> tuple[Term, ...]:
    check_state(param, in_sum_1=recent, in_sum_2=earlier, in_sum_3=last)
    count, last_count, updates = counts[0] + 1, counts[1], counts[2] + 1
    recent, zeros = recent + param, zeros_like(param)
    is_long = pd.equal(pd.remainder(updates, _TERMS_IN_A_SUM), 0)
    recent, earlier = either(is_long, [zeros, earlier + recent], [recent, earlier])
    share = cast(cast(updates, "float32") * attrs["average_window"], "int64")
    # Paddle holds a constant as a float, which cannot be the largest int64.
    longest = pd.minimum(share, min(attrs["max_average_window"], 2**62))
    is_full = pd.greater_equal(count, pd.maximum(longest, attrs["min_average_window"]))
    anew = zeros, zeros, recent + earlier, zeros_like(count), count
    return *either(is_full, anew, [recent, earlier, last, count, last_count]), updates

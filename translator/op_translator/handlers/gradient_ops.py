"""Named gradient ops go back as plain ops, without those that only an unused result needs."""

from typing import Any

from pirtool.ops.autodiff.pruning import pruned
from pirtool.ops.core.terms import as_results
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse.for_the_rest("gradient_ops")
def used_results(op: PirOp) -> tuple[Any, ...]:
    def results() -> tuple[Any, ...]:
        found = as_results(op.definition, op.decomposed())
        return tuple(new if old.uses else None for old, new in zip(op.op.results, found, strict=True))

    return pruned(results)

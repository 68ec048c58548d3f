"""Says whether programs that are proved equal are worth running as well."""

from pirtool.ops.core.types import TensorType
from pirtool.translator.model import Model
from pirtool.translator.weights import byte_size
from pirtool.verifier.diff.options import DiffOptions
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.testing import limits
from pirtool.verifier.testing.first_sizes import candidate_shapes, declared_shapes, with_sizes

_LOOPS = ("while", "pd_op.while", "recurrent")


def is_small(model: Model) -> bool:
    """Return whether many runs of a model would take no longer than translating it."""
    declared = model.parameter_types() | model.stored_types() | model.input_types()
    size = sum(byte_size(t.with_shape([size or 1 for size in t.shape])) for t in declared.values() if t)
    ops = model.op_types()
    return size <= limits.SMALL_BYTES and len(ops) <= limits.SMALL_OPS and set(ops).isdisjoint(_LOOPS)


def is_costly(side: OwnSide, options: DiffOptions) -> bool:
    """Return whether one run on generated inputs would take many seconds, or too long for `--verify`."""
    if options.is_verifying:
        return not is_small(side.model)
    if len(side.entries) > limits.SMALL_OPS and not set(_LOOPS).isdisjoint(side.model.op_types()):
        return True
    declared = declared_shapes(side.model.input_types(), options.inputs.shapes)
    sized = with_sizes(side.pir, next(candidate_shapes(side.pir, declared)))
    types = (value.type for op in (sized or side.pir).walk() for value in op.results)
    return sum(type.size or 0 for type in types if isinstance(type, TensorType)) > limits.COSTLY_RUN

"""Running statistics are updated in place in the legacy IR, and older layers become plain ops."""

from typing import Any

from pirtool.ops.core.types import TensorType, to_float32
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.translator.ir.core import Value
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.plain_ops import decomposed

_MAX_EPSILON = to_float32(1e-3)  # of Paddle 2.6's batch_norm


@forward("batch_norm", "sync_batch_norm")
def batch_norm(op: LegacyOp) -> None:
    op.by_table()
    if uses_running_statistics(*map(op.attr, ("is_test", "use_global_stats", "trainable_statistics"))):
        # Nothing changes, and a new value under a parameter's name would count as an update.
        op.bind("MeanOut", op.input("Mean"))
        op.bind("VarianceOut", op.input("Variance"))


@reverse("batch_norm", "sync_batch_norm")
def batch_norm_back(op: PirOp) -> Any:
    """Write the op with MeanOut and VarianceOut as the very variables that it reads, as Paddle 2.6 wants."""
    is_synchronised = op.definition.signature.traits.collective and not uses_running_statistics(**op.attrs)
    if not 0 <= op.attrs["epsilon"] <= _MAX_EPSILON and not is_synchronised:
        return op.decomposed()
    running = [op.operand("mean"), op.operand("variance")]
    if not (op.definition.signature.in_place or uses_running_statistics(**op.attrs)):
        running = [value if _may_overwrite(op, value) else pd.assign(value) for value in running]
    inputs = {"X": op.operand("x"), "Scale": op.operand("scale"), "Bias": op.operand("bias")}
    types = {"Y": op.result_type(0), "SavedMean": op.result_type(3), "SavedVariance": op.result_type(4)}
    if not (op.attrs["is_test"] and uses_running_statistics(**op.attrs)):
        # Paddle 2.6 cannot train without one, and Paddle-Lite aborts on one.
        types["ReserveSpace"] = TensorType(inputs["X"].dtype, (None,))
    results = {slot: op.writer.new_term(type, "batch_norm.tmp") for slot, type in types.items()}

    def named(slots: dict[str, Term | None], suffix: str) -> dict[str, list[str]]:
        slots = slots | {f"Mean{suffix}": running[0], f"Variance{suffix}": running[1]}
        return {slot: [op.writer.name(term)] for slot, term in slots.items() if term}

    attrs = {"data_layout" if name == "data_format" else name: value for name, value in op.attrs.items()}
    if None in inputs.values():  # the kernel for `is_test` alone needs a scale and a bias
        attrs["use_global_stats"] = uses_running_statistics(**op.attrs)
    type = "sync_batch_norm" if is_synchronised else "batch_norm"
    op.writer.append(type, named(inputs, ""), named(results, "Out"), attrs)
    return results["Y"], *running, results["SavedMean"], results["SavedVariance"]


def _may_overwrite(op: PirOp, value: Value) -> bool:
    """Whether nothing else reads the value and, if it is a parameter, the program replaces it anyway."""
    others = [(user.name, position) for user, position in value.uses if user is not op.op]
    if len(value.uses) != len(others) + 1:
        return False
    if value.made_by("builtin.parameter"):
        return others == [("pd_op.assign_out_", 1)]
    return not others and op.writer.name(value) in op.writer.block.vars  # or a loop would read it again


forward("affine_channel", "lrn")(decomposed)

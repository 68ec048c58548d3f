"""The ops of data-parallel training."""

from typing import Any

from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.plain_ops import decomposed

# The results of either IR's own op would share memory, which its executor does not know.
forward("coalesce_tensor")(decomposed)
reverse("coalesce_tensor")(PirOp.decomposed)


@forward("c_gen_nccl_id", "c_comm_init")
def join_group(op: LegacyOp) -> None:
    """Write nothing. Paddle 3 joins the group in `fleet.init`."""


@forward("c_wait_compute")
def wait_for_computation(op: LegacyOp) -> None:
    op.bind("Out", list(map(pd.sync_calc_stream, op.inputs("X"))))


@reverse("broadcast")
def broadcast(op: PirOp) -> Any:
    return op.by_table(use_calc_stream=True)  # so that no later op can start before it


@forward("depend")
def without_depend(op: LegacyOp) -> None:
    """Write nothing. Paddle 3 cannot run its own op from a file, and orders ops by their data."""
    op.inputs("Dep")
    op.bind("Out", op.input("X"))


@reverse("depend")
def depend(op: PirOp) -> Term:
    """Paddle 2.6 wants the op to write the very variable that it reads."""
    x = op.operand("x")
    copy = x if x.made_by("pd_op.assign") and len(x.uses) == 1 else pd.assign(x)
    names = [op.writer.name(copy)]
    op.writer.append(
        "depend", {"X": names, "Dep": list(map(op.writer.name, op.operand("dep")))}, {"Out": names}, {}
    )
    return copy

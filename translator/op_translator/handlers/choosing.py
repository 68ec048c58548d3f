"""Random ops that Paddle 3 dropped."""

from pirtool.ops.numerics.draws import dropout_along, sampled_columns
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("sampling_id")
def sampling_id(op: LegacyOp) -> None:
    op.bind("Out", sampled_columns(op.input("X"), op.attr("min"), op.attr("max"), op.attr("seed")))


@forward("dropout_nd")
def dropout_nd(op: LegacyOp) -> None:
    operands = op.input("X"), op.optional("Seed"), op.first_given("dropout_prob"), op.attr("axis")
    out, mask = dropout_along(
        *operands, **attrs_of(op, "is_test seed fix_seed", mode="dropout_implementation")
    )
    op.bind("Out", out)
    op.bind("Mask", mask)

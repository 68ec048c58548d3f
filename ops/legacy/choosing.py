"""Ops that choose at random."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.draws import dropout_along, sampled_columns
from pirtool.ops.numerics.legacy_attrs import attrs_of


@legacy_kernel("multinomial")
def multinomial(op: Call) -> Term:
    return pd.multinomial(op.input("X"), op.attr("num_samples"), replacement=op.attr("replacement"))


@legacy_kernel("sampling_id")
def sampling_id(op: Call) -> Term:
    return sampled_columns(op.input("X"), op.attr("min"), op.attr("max"), op.attr("seed"))


@legacy_kernel("gumbel_softmax")
def gumbel_softmax(op: Call) -> Term:
    return pd.gumbel_softmax(op.input("X"), **attrs_of(op, "temperature hard axis"))


@legacy_kernel("randperm")
def randperm(op: Call) -> Term:
    return pd.randperm(**attrs_of(op, "n dtype"))


@legacy_kernel("shuffle_batch")
def shuffle_batch(op: Call) -> Outputs:
    out, places, seed = emit(op.type, op.input("X"), op.input("Seed"), **attrs_of(op, "startup_seed"))
    return {"Out": out, "ShuffleIdx": places, "SeedOut": seed}


@legacy_kernel("class_center_sample")
def class_center_sample(op: Call) -> Outputs:
    attrs = attrs_of(op, "num_classes num_samples ring_id fix_seed seed")
    labels, classes = emit(op.type, op.input("Label"), **attrs)
    return {"RemappedLabel": labels, "SampledLocalClassCenter": classes}


@legacy_kernel("rrelu")
def rrelu(op: Call) -> Outputs:
    out, noise = emit(op.type, op.input("X"), **attrs_of(op, "lower upper is_test"))
    return {"Out": out, "Noise": noise}


@legacy_kernel("dropout_nd")
def dropout_nd(op: Call) -> Outputs:
    attrs = attrs_of(op, "is_test seed fix_seed", mode="dropout_implementation")
    out, mask = dropout_along(
        op.input("X"), op.optional("Seed"), op.attr("dropout_prob"), op.attr("axis"), **attrs
    )
    return {"Out": out, "Mask": mask}

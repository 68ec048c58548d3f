"""More distributions."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.draws import exponential
from pirtool.ops.numerics.legacy_attrs import attrs_of

_UNIFORM = "min max seed diag_num diag_step diag_val"


@legacy_kernel("bernoulli", "poisson")
def one_for_each(op: Call) -> Term:
    drawn: Term = emit(op.type, op.input("X"))[0]
    return drawn


@legacy_kernel("dirichlet")
def dirichlet(op: Call) -> Term:
    return pd.dirichlet(op.input("Alpha"))


@legacy_kernel("exponential")
def exponential_like(op: Call) -> Term:
    return exponential(op.input("X"), op.attr("lambda"))


@legacy_kernel("gaussian_inplace")
def gaussian_inplace(op: Call) -> Term:
    return pd.gaussian_inplace(op.input("x"), **attrs_of(op, "mean std seed"))


@legacy_kernel("uniform_random_inplace")
def uniform_inplace(op: Call) -> Term:
    return pd.uniform_inplace(op.input("X"), **attrs_of(op, _UNIFORM))


@legacy_kernel("uniform_random_batch_size_like")
def uniform_batch_size_like(op: Call) -> Term:
    attrs = attrs_of(op, f"shape input_dim_idx output_dim_idx dtype {_UNIFORM}")
    return pd.uniform_random_batch_size_like(op.input("Input"), **attrs)


@legacy_kernel("truncated_gaussian_random")
def truncated_gaussian(op: Call) -> Term:
    mean, reach = op.attr("mean"), 2 * op.attr("std")
    return pd.truncated_gaussian_random(
        a=mean - reach, b=mean + reach, **attrs_of(op, "shape mean std seed dtype")
    )


@legacy_kernel("seed")
def seed(op: Call) -> Term:
    return pd.seed(**attrs_of(op, "seed deterministic rng_name force_cpu"))

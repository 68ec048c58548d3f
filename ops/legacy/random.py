"""Random numbers and dropout, as in `paddle.tensor.random`."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.eager import unwrap, wrap
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.shared.random import dropout_along

# Ops that draw random numbers.


def _shape(op: Call) -> list[int]:
    """Return the shape to draw.

    Unlike in `fill_constant`, ShapeTensor counts only if nothing else is given.
    """
    return op.ints("ShapeTensorList", "shape") or op.ints("ShapeTensor")


@legacy_kernel("dropout")
def dropout(op: Call) -> Outputs:
    settings = {name: op.attr(name) for name in ("is_test", "seed", "fix_seed")}
    mode, p = op.attr("dropout_implementation"), op.attr("dropout_prob")
    out, mask = emit("dropout", op.input("X"), op.optional("Seed"), p, mode=mode, **settings)
    return {"Out": out, "Mask": mask}


@legacy_kernel("uniform_random")
def uniform_random(op: Call) -> Term:
    drawn = pd.uniform(
        _shape(op), op.attr("min"), op.attr("max"), dtype=op.attr("dtype"), seed=op.attr("seed")
    )
    if (count := op.attr("diag_num")) <= 0:
        return drawn
    data, stride = unwrap(drawn).copy(), op.attr("diag_step") + 1
    require(stride > 0 and (count - 1) * stride < data.size, f"the diagonal does not fit into {drawn.type}")
    data.flat[: count * stride : stride] = op.attr("diag_val")
    result: Term = wrap(data)
    return result


@legacy_kernel("gaussian_random")
def gaussian_random(op: Call) -> Term:
    return pd.gaussian(_shape(op), **{name: op.attr(name) for name in ("mean", "std", "seed", "dtype")})


@legacy_kernel("randint")
def randint(op: Call) -> Term:
    return pd.randint(_shape(op), low=op.attr("low"), high=op.attr("high"), dtype=op.attr("dtype"))


# More distributions.


_UNIFORM = "min max seed diag_num diag_step diag_val"


@legacy_kernel("bernoulli", "poisson")
def one_for_each(op: Call) -> Term:
    drawn: Term = emit(op.type, op.input("X"))[0]
    return drawn


@legacy_kernel("dirichlet")
def dirichlet(op: Call) -> Term:
    return pd.dirichlet(op.input("Alpha"))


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


# Ops that choose at random.


@legacy_kernel("multinomial")
def multinomial(op: Call) -> Term:
    return pd.multinomial(op.input("X"), op.attr("num_samples"), replacement=op.attr("replacement"))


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
    out, mask = dropout_along(op, op.attr("dropout_prob"))
    return {"Out": out, "Mask": mask}

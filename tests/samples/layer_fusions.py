import numpy as np

from tests.long_composites import apart
from tests.samples.attention import by_formula, in_pir, named
from tests.sampling import case, floats, ints, pir_case


def normed(x, scale, bias):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 5e-4) * scale + bias


def on_gpu(name, formula, slots, *data, **attrs):
    return by_formula(case(name, named(slots, *data), **attrs), formula), in_pir(
        formula, name, *data, **attrs
    )


def on_cpu(name, outputs, slots, *data, **attrs):
    return case(name, named(slots, *data), outputs, **attrs), pir_case(name, *data, **attrs)


def pairwise(*functors, **attrs):
    inputs = {"X": floats(2, 3, 2), "Y": floats(3)}
    return case("fused_elemwise_activation", inputs, functor_list=list(functors), axis=1, **attrs)


ROW = floats(3)

SAMPLES = apart(
    pir_case("fc", floats(2, 2, 2), floats(4, 3), ROW, activation_type="relu"),
    in_pir(
        lambda x, w: x @ w[:2, :3],
        "gemm_epilogue",
        floats(2, 2, 2),
        floats(6, 7),
        in_num_col_dims=2,
        padding_weights=True,
    ),
    *on_cpu(
        "fusion_repeated_fc_relu",
        "Out ReluOut",
        "X W Bias",
        floats(2, 2),
        [floats(2, 3), floats(3, 3)],
        [ROW, ROW],
    ),
    *on_cpu("fusion_squared_mat_sub", "Out SquaredXY", "X Y", floats(2, 3), floats(3, 2), scalar=0.5),
    *on_cpu(
        "fused_elemwise_activation",
        "Out IntermediateOut",
        "X Y",
        floats(2, 3),
        ROW,
        functor_list=["elementwise_mul", "scale"],
        scale=0.5,
        save_intermediate_out=True,
    ),
    pairwise("relu", "elementwise_add"),
    pairwise("elementwise_mul", "sigmoid"),
    pairwise("relu", "tanh").fails("and an activation"),
    *on_gpu(
        "fusion_transpose_flatten_concat",
        lambda *xs: np.hstack([x.transpose(0, 2, 1).reshape(2, -1) for x in xs]),
        "X",
        [floats(2, 2, 3), floats(2, 3, 1)],
        trans_axis=[0, 2, 1],
        flatten_axis=1,
        concat_axis=1,
    ),
    *on_gpu(
        "skip_layernorm",
        lambda x, y, *affine: normed(x + y, *affine),
        "X Y Scale Bias",
        floats(1, 2, 3),
        floats(1, 2, 3),
        ROW,
        ROW,
        epsilon=5e-4,
        begin_norm_axis=2,
    ),
    *on_gpu(
        "fused_embedding_eltwise_layernorm",
        lambda i, j, a, b, bias, scale: normed(a[i[..., 0]] + b[j[..., 0]], scale, bias),
        "Ids Embs Bias Scale",
        [ints(1, 2, 1, low=0, high=4)] * 2,
        [floats(4, 3)] * 2,
        ROW,
        ROW,
        epsilon=5e-4,
    ),
    *on_gpu(
        "fused_fc_elementwise_layernorm",
        lambda x, w, y, bias, *affine: normed(np.maximum(x @ w + bias, 0) + y, *affine),
        "X W Y Bias0 Scale Bias1",
        floats(1, 2, 2),
        floats(2, 3),
        floats(1, 2, 3),
        ROW,
        ROW,
        ROW,
        x_num_col_dims=2,
        activation_type="relu",
        epsilon=5e-4,
        begin_norm_axis=2,
    ),
)


def random_sample(rng):
    return pairwise("elementwise_mul", rng.choice(["scale", "tanh", "sigmoid"]), scale=rng.random())

"""Fused layers, attention and recommendation ops, as in `paddle.incubate`."""

from functools import partial

import numpy as np
from scipy.special import softmax

from pirtool.translator.translation import as_pir
from tests.sampling import case, fixed, floats, given, ints, pir_case, setting

# An addition and an activation in one op, and its gradient op.


ADD = "elementwise_add"
IN_PADDLE = [["relu", ADD], ["scale", ADD], ["tanh", ADD], ["gelu", ADD], [ADD, "relu"], [ADD, "scale"]]


def fused(functors, x, y, saved=True, **attrs):
    outputs = "Out IntermediateOut" if saved else "Out"
    attrs |= {"functor_list": functors, "save_intermediate_out": saved}
    return case("fused_elemwise_add_activation", {"X": x, "Y": y}, outputs, **attrs)


def gradient(functors, x, y, out, slots="X Out", outputs="X@GRAD Y@GRAD", dtype="float32", **attrs):
    """The gradient op, with those of its optional inputs that `slots` lists. The others are shapes."""
    shapes = {
        "X": x,
        "Y": y,
        "Out": out,
        "IntermediateOut": y if functors[0] == ADD else out,
        "Out@GRAD": out,
    }
    inputs = {
        slot: floats(*shape, dtype=dtype)
        for slot, shape in shapes.items()
        if slot in ("Y", "Out@GRAD", *slots.split())
    }
    attrs = {"save_intermediate_out": "IntermediateOut" in slots} | attrs
    names = [f"{name}_grad" for name in functors]
    return case("fused_elemwise_add_activation_grad", inputs, outputs, functor_list=names, **attrs)


def gelu_slope(x):
    inner = np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))
    return (1 + inner + x * (1 - inner**2) * np.sqrt(2 / np.pi) * (1 + 0.134145 * x**2)).astype(x.dtype) / 2


BIASED = (2, 3), (3,), (2, 3)
SAVED, ALL_THREE = "X Out IntermediateOut", "X@GRAD Y@GRAD IntermediateOut@GRAD"
WRONG = "Paddle's gradients are wrong here"

SAMPLES = [
    *(gradient(functors, (2, 3, 2), (3,), (2, 3, 2), SAVED, axis=1, scale=0.3) for functors in IN_PADDLE),
    gradient(["relu", ADD], *BIASED, "Out"),
    gradient(["tanh", ADD], (3,), (2, 3), (2, 3), dtype="float64"),
    gradient([ADD, "scale"], (2, 3), (2, 3), (2, 3), "Out", "Y@GRAD", scale=-2.0),
    gradient(["relu", ADD], *BIASED, SAVED, ALL_THREE),
    gradient([ADD, "relu"], *BIASED, SAVED, ALL_THREE),
    gradient([ADD, "relu"], *BIASED).expect(lambda x, y, out, g: (g, g.sum(0) * (y > 0)), why=WRONG),
    gradient(["gelu", ADD], *BIASED, outputs="X@GRAD").expect(
        lambda x, y, out, g: g * gelu_slope(x + y), why=WRONG
    ),
    gradient(["tanh", ADD], *BIASED, "X", "X@GRAD").expect(
        lambda x, y, g: g * (1 - np.tanh(x + y) ** 2), why=WRONG
    ),
    gradient([ADD, "relu"], *BIASED, "IntermediateOut", save_intermediate_out=False).fails(
        "the shapes of the sum and of its gradient"
    ),
    gradient([ADD, "relu"], (2, 3), (2, 3), (2, 3), "IntermediateOut", save_intermediate_out=False).expect(
        lambda y, activated, g: (g * (activated > 0), g), why="Paddle's own pass makes this, and mixes it up"
    ),
    gradient(["gelu", ADD], *BIASED, "Out").fails("needs X, or a saved IntermediateOut"),
    *(fused(functors, floats(2, 3, 2), floats(3), axis=1, scale=0.3) for functors in IN_PADDLE),
    fused(["relu", ADD], floats(2, 3), floats(2, 3), saved=False),
    fused([ADD, "relu"], floats(3), floats(2, 3)),
    fused(["scale", ADD], floats(2, 3, dtype="float64"), floats(1, dtype="float64"), saved=False),
    fused(["scale", ADD], floats(2, 3), floats(3), scale=2.0, bias=1.0),
    fused(["tanh", ADD], fixed(floats(4, 3)), fixed(floats(3, 1)), axis=1),
    fused([ADD, "tanh"], floats(2, 3), floats(3)).expect(
        lambda x, y: (x + np.tanh(y), np.tanh(y)), why="Paddle's fusion pass makes this op, but has no kernel"
    ),
    fused(["sigmoid", ADD], floats(3), floats(3), saved=False).expect(
        lambda x, y: 1 / (1 + np.exp(-x - y)), why="Paddle has no kernel"
    ),
    fused(["relu", ADD], floats(2, 3, 4), fixed(floats(2, 1, 4)), saved=False).expect(
        lambda x, y: np.maximum(x + y, 0), why="Paddle broadcasts this wrongly"
    ),
    fused(["relu", "tanh"], floats(2), floats(2)).fails("functor_list must be"),
    fused(["relu", ADD], floats(2, 3), floats(2)).fails("do not broadcast"),
    pir_case("fused_elemwise_add_activation", floats(2, 3), floats(2), functor_list=[ADD, "relu"], axis=0),
]


def random_fused_addition(rng):
    large = [rng.randint(1, 4) for _ in range(rng.randint(1, 4))]
    start = rng.randrange(len(large))
    axis = rng.choice([-1, start])
    run = large[start:] if axis == -1 else large[start : rng.randint(start + 1, len(large))]
    shapes = [large, [1 if rng.random() < 0.25 else size for size in run]]
    rng.shuffle(shapes)
    dtype = rng.choice(["float32", "float64"])
    x, y = (fixed(floats(*shape, dtype=dtype)) for shape in shapes)
    if rng.random() < 0.7:
        has_x = shapes[0] is not large or rng.random() < 0.5
        functors = rng.choice(IN_PADDLE)
        slots = "X " * has_x + "Out" + " IntermediateOut" * (functors[0] == "gelu" or rng.random() < 0.6)
        sample = gradient(functors, *shapes, large, slots, dtype=dtype, axis=axis, scale=rng.uniform(-2, 2))
    else:
        sample = fused(rng.choice(IN_PADDLE), x, y, rng.random() < 0.5, axis=axis, scale=rng.uniform(-2, 2))
    is_split = all("fused" not in op.name for op in as_pir(sample.model()).walk())
    return sample.skip("recorded", why="Paddle computes this wrongly") if is_split else sample


# Several layers in one op.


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


NO_KERNEL = "Paddle has no kernel for every CPU"


def by_formula(sample, formula):
    return sample.expect(lambda *arrays: np.float32(formula(*arrays)), why=NO_KERNEL)


def in_pir(formula, name, *operands, **attrs):
    sample = by_formula(pir_case(name, *operands, **attrs), formula)
    return sample.skip("paddle-3.0.0", "paddle-3.3.1", why=NO_KERNEL)


def named(slots, *data):
    return dict(zip(slots.split(), data, strict=True))


ROW = floats(3)

SAMPLES += [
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
]


def random_layer(rng):
    return pairwise("elementwise_mul", rng.choice(["scale", "tanh", "sigmoid"]), scale=rng.random())


# What Paddle's passes for oneDNN write.

ACTIVATIONS = "relu clip relu6 gelu gelu_tanh hard_sigmoid hard_swish swish abs mish sigmoid sqrt tanh"


def onednn(type, inputs, activation=None, **attrs):
    if activation:
        attrs |= {"fuse_activation": activation, "fuse_alpha": 0.3, "fuse_beta": 0.7}
    return case(f"fused_{type}", inputs, use_mkldnn=True, **attrs)


def arithmetic(name, activation):
    inputs = {"X": floats(2, 3, 2), "Y": floats(3, low=0.5)}
    return onednn(
        f"elementwise_{name}", inputs, activation, axis=1, fused_output_scale=1.5, fused_unsqueeze2_axes=[1]
    )


def convolution(rank, activation):
    inputs = {"Input": floats(1, 2, *[3] * rank), "Filter": floats(2, 1, *[2] * rank), "Bias": floats(2)}
    window = {"strides": [2] * rank, "paddings": [1] * rank, "dilations": [1] * (rank - 1) + [2], "groups": 2}
    inputs["ResidualData"] = floats(1, 2, *[2] * rank)
    return onednn(f"conv{rank}d", inputs, activation, fuse_residual_connection=True, **window)


def softplus(activation):
    return onednn("softplus", {"X": floats(2, 3)}, activation, beta=2.0)


SPLIT = {f"fused_reshape_{s}": [0, 0, 2, 2] for s in "XY"} | {
    f"fused_transpose_{s}": [0, 2, 1, 3] for s in ("X", "Y", "Out")
}
FLAT = {"strides": [1] * 3, "paddings": [0] * 3, "dilations": [1] * 3}

SAMPLES += [
    *map(arithmetic, ("add", "sub", "mul", "div"), ("relu", "relu6", "hard_swish", "swish")),
    convolution(2, "hard_sigmoid"),
    convolution(3, "abs"),
    onednn(
        "conv2d",
        {"Input": floats(1, 3, 3, 2), "Filter": floats(3, 2, 2, 2), "Bias": floats(3)},
        padding_algorithm="SAME",
        data_format="NHWC",
    ),
    onednn(
        "conv3d",
        {"Input": floats(1, 1, 2, 2, 2), "Filter": floats(1, 1, 2, 1, 2)},
        padding_algorithm="SAME",
        data_format="NCDHW",
        **FLAT,
    ),
    onednn(
        "matmul",
        {"X": floats(3, 2), "Y": floats(4, 3), "ResidualData": floats(2, 4)},
        "leaky_relu",
        trans_x=True,
        trans_y=True,
        matmul_alpha=0.5,
        fused_output_scale=1.5,
    ),
    onednn("matmul", {"X": floats(1, 3, 4), "Y": floats(1, 2, 4)}, fused_reshape_Out=[0, 0, 4], **SPLIT),
    *map(softplus, ("sqrt", "mish", "gelu_tanh")),
    onednn("transpose", {"X": floats(2, 3, 4)}, axis=[2, 0, 1], fused_unsqueeze2_axes=[1]),
    onednn("transpose", {"X": floats(2, 3, 4)}, axis=[0, 2, 1], fused_reshape2_shape=[2, 12]),
    onednn("transpose", {"X": floats(2, 1, 3)}, axis=[1, 0], fused_squeeze2_axes=[1]),
    onednn("elementwise_add", {"X": ints(2, dtype="int8"), "Y": ints(2, dtype="int8")}).fails(
        "integer kernels"
    ),
]


def random_onednn_op(rng):
    activation = rng.choice(ACTIVATIONS.split())
    return (
        softplus(activation)
        if activation == "sqrt"
        else arithmetic(rng.choice(["add", "sub", "mul", "div"]), activation)
    )


# Attention and gated activations.


def attention(q, k, v, mask=0, *_, scale=0.5, lead=9):
    k, v = (np.repeat(x, q.shape[2] // x.shape[2], 2) for x in (k, v))
    scores = np.einsum("bihd,bjhd->bhij", q, k) * scale + mask
    is_seen = np.tri(q.shape[1], k.shape[1], lead, bool)
    return np.einsum("bhij,bjhd->bihd", softmax(np.where(is_seen, scores, -np.inf), 3), v)


def causal(x):
    return softmax(np.where(np.tri(3, dtype=bool), x, -np.inf), 3)


def packed(x, mask=0):
    return attention(*np.moveaxis(x, 2, 0), mask, scale=0.3)


def multihead(x, w, bias, mask):
    return packed((np.tensordot(x, w, 1) + bias).reshape(1, 3, 3, 2, 2), mask).reshape(1, 3, 4)


def triple(heads=2):
    return floats(1, 2, 2, 4), floats(1, 3, heads, 4), floats(1, 3, heads, 4)


MASK = floats(1, 1, 2, 3)
EFFICIENT = {"causal": True, "dropout_p": 0.5, "scale": -1.0, "is_test": True}
HEADS = {"alpha": 0.3, "head_number": 2}
PROJECTED = floats(1, 3, 4), floats(4, 3, 4, low=-1, high=1), floats(3, 4), floats(1, 2, 3, 3)
FLASH = named("q k v attn_mask fixed_seed_offset", *triple(1), MASK, setting([1, 2], "int64"))

SAMPLES += [
    pir_case("swiglu", floats(2, 4)),
    pir_case("swiglu", floats(2, 3, dtype="float64"), floats(2, 3, dtype="float64")),
    by_formula(
        case("flash_attn", FLASH, causal=True, dropout=0.5, is_test=True, return_softmax=True, rng_name="x"),
        partial(attention, lead=1),
    ),
    in_pir(attention, "flash_attn", *triple()),
    by_formula(
        case(
            "memory_efficient_attention",
            named("query key value bias", *triple(), MASK),
            max_seqlen_q=-1.0,
            max_seqlen_k=-1.0,
            **EFFICIENT,
        ),
        partial(attention, lead=0),
    ),
    in_pir(
        partial(attention, scale=2),
        "memory_efficient_attention",
        *triple(),
        *[None] * 5,
        -1,
        -1,
        **EFFICIENT | {"causal": False, "scale": 2.0},
    ),
    by_formula(
        case(
            "multihead_matmul",
            named("Input W Bias BiasQK", *PROJECTED),
            transpose_Q=True,
            transpose_K=False,
            transpose_V=True,
            **HEADS,
        ),
        multihead,
    ),
    in_pir(multihead, "multihead_matmul", *PROJECTED, **HEADS),
    by_formula(case("self_dp_attention", {"X": floats(1, 3, 3, 2, 2)}, **HEADS), packed),
    in_pir(packed, "self_dp_attention", floats(1, 2, 3, 2, 2), **HEADS),
    case("fused_softmax_mask", {"X": floats(1, 2, 2, 3), "Mask": MASK}),
    pir_case("fused_softmax_mask", floats(1, 2, 2, 3), MASK),
    by_formula(case("fused_softmax_mask_upper_triangle", {"X": floats(1, 2, 3, 3)}), causal),
    in_pir(causal, "fused_softmax_mask_upper_triangle", floats(1, 1, 3, 3)),
]


def random_attention(rng):
    side = rng.randint(1, 4)
    square = floats(1, rng.randint(1, 2), side, side)
    return rng.choice(
        [
            case("fused_softmax_mask", {"X": square, "Mask": floats(1, 1, side, side)}),
            pir_case("swiglu", floats(2, 2 * side)),
        ]
    )


# The layers of recommendation models.

TREE = [[0, 0, 0, 1, 2], [0, 1, 0, 3, 4], [0, 1, 0, 5, 0], [0, 2, 1, 0, 0], [7, 2, 1, 0, 0], [9, 2, 2, 0, 0]]
SUMS = {
    "BatchSize": floats(4, low=5, high=9),
    "BatchSum": floats(4),
    "BatchSquareSum": floats(4, low=1, high=9),
}
AFFINE = {"scale_w": floats(4), "bias": floats(4)}
SLOTS = given([[0, 1, 2, 3], [4, 5, 0, 6]])
UPDATES = "X@GRAD BatchSize@GRAD BatchSum@GRAD BatchSquareSum@GRAD"
NORM_GRAD_INPUTS = {
    "X": floats(3, 4),
    "Y@GRAD": floats(3, 4),
    "Means": floats(4),
    "Scales": floats(4, low=0.5),
}


def counted(rows, columns):
    return {"X": floats(rows, columns, low=0), "CVM": floats(rows, 2)}


def partial_op(type, rows, columns, **attrs):
    return case(type, {"X": [floats(rows, columns)] * 3}, **attrs)


SAMPLES += [
    partial_op("partial_concat", 2, 5, start_index=-4, length=2),
    partial_op("partial_concat", 2, 3, start_index=1),
    partial_op("partial_sum", 2, 5, start_index=1, length=3),
    partial_op("partial_sum", 2, 3, start_index=2, length=2).fails("do not fit"),
    case("cvm", counted(3, 4)),
    case("cvm", counted(3, 4), use_cvm=False),
    case("cvm_grad", counted(3, 4) | {"Y@GRAD": floats(3, 4)}, "X@GRAD"),
    case("cvm_grad", counted(3, 4) | {"Y@GRAD": floats(3, 2)}, "X@GRAD", use_cvm=False),
    case("data_norm", {"X": floats(3, 4), **SUMS}, "Y Means Scales"),
    case("data_norm", {"X": floats(3, 4), **SUMS, **AFFINE}, enable_scale_and_shift=True),
    case("data_norm", {"X": SLOTS, **SUMS}, slot_dim=2),
    case("data_norm", {"X": SLOTS, **SUMS, **AFFINE}, slot_dim=2, enable_scale_and_shift=True),
    case("data_norm_grad", NORM_GRAD_INPUTS | SUMS, UPDATES, epsilon=0.01),
    case(
        "data_norm_grad",
        NORM_GRAD_INPUTS | SUMS | AFFINE,
        UPDATES + " scale_w@GRAD bias@GRAD",
        enable_scale_and_shift=True,
    ),
    case(
        "tdm_child",
        {"X": given([[0, 1], [2, 4]], "int64"), "TreeInfo": given(TREE, "int32")},
        "Child LeafMask",
        child_nums=2,
        dtype="int64",
    ),
]


def random_recommendation_op(rng):
    rows, columns = rng.randint(1, 4), rng.randint(3, 6)
    span = {"start_index": rng.randint(0, 1), "length": rng.choice([-1, 1, 2])}
    return rng.choice(
        [
            partial_op(rng.choice(["partial_concat", "partial_sum"]), rows, columns, **span),
            case("cvm", counted(rows, columns), use_cvm=rng.random() < 0.5),
            case("data_norm", {"X": floats(rows, 4), **SUMS}, slot_dim=rng.choice([-1, 1, 2, 4])),
        ]
    )


def random_sample(rng):
    kinds = [
        random_fused_addition,
        random_layer,
        random_onednn_op,
        random_attention,
        random_recommendation_op,
    ]
    return rng.choice(kinds)(rng)

from tests.long_composites import apart
from tests.sampling import case, floats, ints

ACTIVATIONS = "relu clip relu6 gelu gelu_tanh hard_sigmoid hard_swish swish abs mish sigmoid sqrt tanh"


def fused(type, inputs, activation=None, **attrs):
    if activation:
        attrs |= {"fuse_activation": activation, "fuse_alpha": 0.3, "fuse_beta": 0.7}
    return case(f"fused_{type}", inputs, use_mkldnn=True, **attrs)


def arithmetic(name, activation):
    inputs = {"X": floats(2, 3, 2), "Y": floats(3, low=0.5)}
    return fused(
        f"elementwise_{name}", inputs, activation, axis=1, fused_output_scale=1.5, fused_unsqueeze2_axes=[1]
    )


def convolution(rank, activation):
    inputs = {"Input": floats(1, 2, *[3] * rank), "Filter": floats(2, 1, *[2] * rank), "Bias": floats(2)}
    window = {"strides": [2] * rank, "paddings": [1] * rank, "dilations": [1] * (rank - 1) + [2], "groups": 2}
    inputs["ResidualData"] = floats(1, 2, *[2] * rank)
    return fused(f"conv{rank}d", inputs, activation, fuse_residual_connection=True, **window)


def softplus(activation):
    return fused("softplus", {"X": floats(2, 3)}, activation, beta=2.0)


SPLIT = {f"fused_reshape_{s}": [0, 0, 2, 2] for s in "XY"} | {
    f"fused_transpose_{s}": [0, 2, 1, 3] for s in ("X", "Y", "Out")
}
FLAT = {"strides": [1] * 3, "paddings": [0] * 3, "dilations": [1] * 3}

SAMPLES = apart(
    *map(arithmetic, ("add", "sub", "mul", "div"), ("relu", "relu6", "hard_swish", "swish")),
    convolution(2, "hard_sigmoid"),
    convolution(3, "abs"),
    fused(
        "conv2d",
        {"Input": floats(1, 3, 3, 2), "Filter": floats(3, 2, 2, 2), "Bias": floats(3)},
        padding_algorithm="SAME",
        data_format="NHWC",
    ),
    fused(
        "conv3d",
        {"Input": floats(1, 1, 2, 2, 2), "Filter": floats(1, 1, 2, 1, 2)},
        padding_algorithm="SAME",
        data_format="NCDHW",
        **FLAT,
    ),
    fused(
        "matmul",
        {"X": floats(3, 2), "Y": floats(4, 3), "ResidualData": floats(2, 4)},
        "leaky_relu",
        trans_x=True,
        trans_y=True,
        matmul_alpha=0.5,
        fused_output_scale=1.5,
    ),
    fused("matmul", {"X": floats(1, 3, 4), "Y": floats(1, 2, 4)}, fused_reshape_Out=[0, 0, 4], **SPLIT),
    *map(softplus, ("sqrt", "mish", "gelu_tanh")),
    fused("transpose", {"X": floats(2, 3, 4)}, axis=[2, 0, 1], fused_unsqueeze2_axes=[1]),
    fused("transpose", {"X": floats(2, 3, 4)}, axis=[0, 2, 1], fused_reshape2_shape=[2, 12]),
    fused("transpose", {"X": floats(2, 1, 3)}, axis=[1, 0], fused_squeeze2_axes=[1]).skip(
        "unknown", why="an unknown size may not be 1"
    ),
    fused("elementwise_add", {"X": ints(2, dtype="int8"), "Y": ints(2, dtype="int8")}).fails(
        "integer kernels"
    ),
)


def random_sample(rng):
    activation = rng.choice(ACTIVATIONS.split())
    return (
        softplus(activation)
        if activation == "sqrt"
        else arithmetic(rng.choice(["add", "sub", "mul", "div"]), activation)
    )

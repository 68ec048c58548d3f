from dataclasses import replace

from pirtool.ops.autodiff.gradients import Cotangents, Tape, pull_back
from pirtool.ops.core.signatures import pir_layout
from pirtool.ops.core.terms import emit, emitting, leaves, pd
from tests.sampling import Data, floats, given, ints, pir_case, pir_program_case, setting


def named(name, *operands, **attrs):
    """A named gradient op, given what its forward op and the orders below it really compute.

    `operands` and `attrs` are the forward op's. Each cotangent is a wave of its result.
    """
    chain = [f"pd_op.{name}"]
    while chain[0].endswith("_grad"):
        chain.insert(0, pir_layout(chain[0]).parent)
    data = {f"x{i}": operand for i, operand in enumerate(operands) if isinstance(operand, Data)}

    def body(builder, **values):
        with emitting(tape := Tape(builder)):
            emit(chain[0], *(values.get(f"x{i}", operand) for i, operand in enumerate(operands)), **attrs)
            for gradient_op in chain[1:]:
                step, layout, cotangents = tape.steps[-1], pir_layout(gradient_op), Cotangents()
                for port, result in zip(step.op.signature.results, step.results, strict=True):
                    if port.name in layout.cotangents.values():
                        cotangents.add(result, pd.sin(result + 1))
                pull_back(step, cotangents, lambda term: False, named_ops=True)
                assert tape.steps[-1].op.signature.name == gradient_op
        return list(leaves(tape.steps[-1].results))

    shown = ["data" if isinstance(operand, Data) else operand for operand in operands]
    return replace(pir_program_case(name, body, **data), description=f"{name} of {shown}{attrs}")


def doubles(*shape, **limits):
    return floats(*shape, dtype="float64", **limits)


def positive(*shape, dtype="float32"):
    return floats(*shape, low=0.5, high=2.0, dtype=dtype)


def normalized(*shape, channels, dtype="float32"):
    """The operands of a batch_norm."""
    vector = floats(channels, dtype=dtype)
    return floats(*shape, dtype=dtype), vector, positive(channels, dtype=dtype), vector, vector


DOMAINS = {
    (-2.0, 2.0): "abs asinh atan cos cosh elu erf exp expm1 gelu hardsigmoid hardswish leaky_relu log_softmax"
    " logsigmoid mish relu relu6 sigmoid silu sin sinh softmax softplus softsign square swish tanh"
    " tanh_shrink cos_double sin_double tanh_double sigmoid_double relu_double cos_triple sin_triple"
    " tanh_triple sigmoid_triple",
    (-0.8, 0.8): "acos asin atanh tan",
    (1.2, 3.0): "acosh log log10 log1p log2 reciprocal rsqrt sqrt",
}
UNARY = {f"{name}_grad": domain for domain, names in DOMAINS.items() for name in names.split()}
ARITHMETIC = [
    f"{name}_grad"
    for name in [
        "add",
        "subtract",
        "multiply",
        "divide",
        "add_double",
        "subtract_double",
        "multiply_double",
        "divide_double",
        "add_triple",
        "multiply_triple",
    ]
]
MATMULS = ["matmul_grad", "matmul_double_grad", "matmul_triple_grad"]
KINKS = given([-4, -3, -2.5, 0, 2.5, 3, 6, 7])
AT_KINKS = "differences do not give the slope at a kink"
THREE = [floats(2, 3)] * 3

SAMPLES = [
    *(named(name, doubles(2, 3, low=low, high=high)) for name, (low, high) in UNARY.items()),
    *(
        named(f"{name}_grad", KINKS).skip("gradient", why=AT_KINKS)
        for name in ("abs", "elu", "hardswish", "leaky_relu", "relu", "relu6")
    ),
    named("elu_grad", floats(5), alpha=-0.5),
    named("gelu_grad", floats(5), approximate=True),
    named("hardsigmoid_grad", floats(5), slope=0.5, offset=0.25),
    named("leaky_relu_grad", floats(5), negative_slope=-0.25),
    named("mish_grad", floats(5), **{"lambda": 1.0}),
    named("softplus_grad", floats(5), beta=2.0, threshold=1.0),
    named("softmax_grad", floats(2, 3, 2), axis=1),
    named("log_softmax_grad", floats(3, 2), axis=0),
    named("silu_grad", given([-200, 200])),
    named("cos_grad", floats()),
    pir_case("cos_double_grad", floats(3), None, floats(3)),
    pir_case("sin_double_grad", floats(3), None, floats(3)),
    pir_case("cos_triple_grad", floats(3), None, floats(3), floats(3), floats(3)),
    pir_case("sin_triple_grad", floats(3), floats(3), None, floats(3), None),
    pir_case("tanh_triple_grad", *THREE, None, floats(2, 3)),
    pir_case("sigmoid_triple_grad", *THREE, floats(2, 3), None),
    pir_case("cos_grad", floats(2, 3), floats(3)).fails("'out_grad' must have the shape"),
    pir_case("cos_double_grad", floats(2, 3), floats(3), floats(2, 3)).fails("'grad_out' must be"),
    *(named(name, doubles(2, 3), positive(3, dtype="float64")) for name in ARITHMETIC),
    *(named(name, floats(2, 1), positive(2, 1, 3)) for name in ARITHMETIC),
    pir_case("add_grad", floats(2, 3, 2), floats(3), floats(2, 3, 2), axis=1),
    pir_case("multiply_grad", floats(2), floats(2, 3), floats(2, 3), axis=0),
    pir_case("add_grad", floats(2, 3), floats(3), floats(2, 3), axis=2).fails("axis must be from -1 to 1"),
    pir_case("add_double_grad", floats(3), floats(2, 3), None, floats(3)),
    pir_case("multiply_double_grad", *THREE, floats(2, 3), None),
    pir_case("divide_double_grad", positive(2, 3), floats(2, 3), floats(2, 3), None, None, floats(2, 3)),
    pir_case("matmul_double_grad", floats(2, 3), floats(3, 2), floats(2, 2), None, floats(3, 2)),
    *(named(name, doubles(2, 3), doubles(2, 3), transpose_y=True) for name in MATMULS),
    *(named(name, doubles(2, 3, 2), doubles(3, 2), transpose_x=True) for name in MATMULS),
    named("matmul_grad", floats(3), floats(2, 3, 2)),
    named("matmul_grad", floats(3), floats(3, 2), transpose_x=True),
    named("matmul_grad", floats(1, 2, 3), floats(2, 1, 3, 2)),
    named("matmul_double_grad", floats(1, 2, 3), floats(2, 1, 3, 2)),
    named("sum_grad", doubles(2, 3, 2), [0, -1]),
    named("sum_grad", floats(2, 3), [], keepdim=True),
    named("mean_grad", doubles(2, 3), setting([1], "int64"), keepdim=True),
    named("mean_grad", floats(2, 3), []),
    pir_case("mean_grad", floats(2, 3), floats(), [0], reduce_all=True),
    named("reshape_grad", doubles(2, 3), [3, -1]),
    named("flatten_grad", doubles(2, 3, 2), start_axis=1),
    named("transpose_grad", doubles(2, 3, 1), perm=[1, 2, 0]),
    named("transpose_grad", floats(2, 3, 2), perm=[-1, 0, 1]),
    pir_case("transpose_grad", floats(2, 3), perm=[0, 0]).fails("perm must name each of 2 axes once"),
    named("channel_shuffle_grad", doubles(1, 6, 1, 2), groups=2),
    named("channel_shuffle_grad", floats(1, 1, 2, 6), groups=3, data_format="NHWC"),
    named("slice_grad", doubles(3, 4), [1, -3], [2, 100], axes=[0, 1], infer_flags=[1, 1], decrease_axis=[0]),
    named("slice_grad", floats(4), [-1], [4], axes=[0], infer_flags=[1], decrease_axis=[0]),
    named("embedding_grad", ints(2, 3, low=0, high=3), doubles(4, 2), padding_idx=1),
    named("embedding_grad", ints(4, low=0, high=3, dtype="int32"), floats(3, 2)),
    named("conv2d_grad", doubles(1, 2, 4, 3), doubles(2, 2, 2, 2), strides=[2, 1], paddings=[1, 0]),
    named("conv2d_grad", floats(1, 4, 3, 2), floats(2, 1, 2, 2), groups=2, data_format="NHWC"),
    named("depthwise_conv2d_grad", doubles(1, 2, 3, 3), doubles(2, 1, 2, 2), groups=2, dilations=[2, 1]),
    named("pool2d_grad", doubles(1, 2, 4, 3), [2, 2], pooling_type="max", strides=[2, 1]),
    named("pool2d_grad", floats(1, 3, 3, 2), [2, 2], pooling_type="avg", paddings=[1, 1], data_format="NHWC"),
    named("batch_norm_grad", *normalized(2, 2, 2, 2, channels=2, dtype="float64")),
    named("batch_norm_grad", *normalized(2, 2, 3, channels=3), use_global_stats=True, data_format="NHWC"),
    named("batch_norm_grad", *normalized(4, 2, channels=2), is_test=True),
    named("batch_norm_grad", *normalized(4, 2, channels=2), is_test=True, trainable_statistics=True),
    named("batch_norm_grad", *normalized(4, 2, channels=2)[:4], None),
    named("batch_norm_grad", *normalized(4, 2, channels=2)[:3], None, None),
    named("layer_norm_grad", doubles(2, 2, 3), doubles(6), doubles(6)),
    named("layer_norm_grad", floats(2, 2, 4), None, None, begin_norm_axis=2),
    named("layer_norm_grad", floats(2, 4), None, floats(4)),
    named("cross_entropy_with_softmax_grad", doubles(4, 3), ints(4, 1, low=0, high=3), ignore_index=1),
    named("cross_entropy_with_softmax_grad", floats(2, 3, 2), ints(2, 1, 2, low=0, high=3), axis=1),
    named("cross_entropy_with_softmax_grad", floats(2, 3), positive(2, 3), soft_label=True),
    named("cross_entropy_with_softmax_grad", positive(2, 3), ints(2, 1, low=0, high=3), use_softmax=False),
]


def _shape(rng, low=0, high=3):
    return [rng.randint(1, 3) for _ in range(rng.randint(low, high))]


def _broadcast_to(rng, shape):
    return [rng.choice([1, size, size]) for size in shape[rng.randint(0, len(shape)) :]]


def _unary(rng, dtype):
    name, (low, high) = rng.choice(list(UNARY.items()))
    return named(name, floats(*_shape(rng), low=low, high=high, dtype=dtype))


def _arithmetic(rng, dtype):
    shape = _shape(rng, high=4)
    x, y = rng.sample([rng.choice([shape, _broadcast_to(rng, shape)]), _broadcast_to(rng, shape)], 2)
    return named(rng.choice(ARITHMETIC), floats(*x, dtype=dtype), positive(*y, dtype=dtype))


def _matmul(rng, dtype):
    batch, inner, shapes, attrs = _shape(rng, high=2), rng.randint(1, 3), [], {}
    for flag, is_inner_last in (("transpose_x", True), ("transpose_y", False)):
        is_vector = rng.random() < 0.2
        attrs[flag] = not is_vector and rng.random() < 0.5
        matrix = [rng.randint(1, 3), inner][:: 1 if is_inner_last != attrs[flag] else -1]
        shapes.append([inner] if is_vector else _broadcast_to(rng, batch) + matrix)
    return named(rng.choice(MATMULS), *(floats(*shape, dtype=dtype) for shape in shapes), **attrs)


def _reduction(rng, dtype):
    shape = _shape(rng)
    axes = [axis - rng.choice([0, len(shape)]) for axis in range(len(shape)) if rng.random() < 0.5]
    name = rng.choice(["sum_grad", "mean_grad"])
    return named(name, floats(*shape, dtype=dtype), axes, keepdim=rng.random() < 0.5)


def _windows(rng, dtype, channels):
    """An image, and the attributes that convolutions and pools share."""
    layout, sizes = rng.choice(["NCHW", "NHWC"]), [rng.randint(4, 6), rng.randint(4, 6)]
    shape = [2, channels, *sizes] if layout == "NCHW" else [2, *sizes, channels]
    return floats(*shape, dtype=dtype), {
        "strides": [rng.randint(1, 3), rng.randint(1, 2)],
        "paddings": [rng.randint(0, 1) for _ in range(rng.choice([2, 4]))],
        "padding_algorithm": rng.choice(["EXPLICIT", "EXPLICIT", "SAME", "VALID"]),
        "data_format": layout,
    }


def _convolution(rng, dtype):
    name, groups = rng.choice([("conv2d_grad", 1), ("conv2d_grad", 2), ("depthwise_conv2d_grad", 2)])
    x, attrs = _windows(rng, dtype, 2)
    filter = floats(rng.choice([2, 4]), 2 // groups, rng.randint(1, 2), rng.randint(1, 3), dtype=dtype)
    return named(name, x, filter, groups=groups, dilations=[rng.randint(1, 2), 1], **attrs)


def _pool(rng, dtype):
    x, attrs = _windows(rng, dtype, 2)
    attrs |= {flag: rng.random() < 0.4 for flag in ("ceil_mode", "exclusive", "adaptive")}
    attrs |= {"pooling_type": rng.choice(["max", "avg"]), "global_pooling": rng.random() < 0.1}
    return named("pool2d_grad", x, [3, rng.randint(2, 3)], **attrs)


def random_sample(rng):
    draw = rng.choice([_unary, _arithmetic, _arithmetic, _matmul, _matmul, _reduction, _convolution, _pool])
    return draw(rng, rng.choice(["float32", "float64"]))

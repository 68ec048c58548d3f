"""The ops of a network in float16, which runtimes run although Paddle's CPU does not."""

from pirtool.ops.notation.terms import emit, pd
from tests.sample_checks import own_answer
from tests.sampling import PADDLES, fixed, floats, given, pir_program_case, weight

UNARY = "abs assign cos erf exp floor gelu hardswish leaky_relu log relu relu6 rsqrt sigmoid silu sin softmax"
BINARY = "add subtract multiply divide maximum minimum matmul less_than"
NO_HALF = "Paddle has few float16 kernels on the CPU"


def pointwise(_, x, w):
    return [
        *(emit(name, x)[0] for name in [*UNARY.split(), "sqrt", "swish", "tanh", "square"]),
        *(emit(name, x, w)[0] for name in BINARY.split()),
        *(emit(name, x, [2])[0] for name in ("sum", "mean", "max")),
        *(x * 2.0 + 1.0, pd.clip(x, 0.5, 1.0), pd.pow(x, y=2.0), pd.hardsigmoid(x, slope=0.2, offset=0.5)),
        x + pd.full(shape=[4], value=0.5, dtype=x.dtype),
        emit("dropout", pd.relu(x), None, 0.25, is_test=True)[0],
    ]


def moved(_, x, w):
    rows = pd.cast(pd.floor(pd.flatten(w, start_axis=0, stop_axis=1) * 0.875), dtype="int64")
    return [
        *(pd.reshape(x, [2, -1]), pd.transpose(x, perm=[0, 2, 1, 3]), pd.concat([x, x], 1), pd.stack([x, x])),
        *(pd.squeeze(pd.unsqueeze(x, [1]), [1]), pd.slice(x, [0], [2], axes=[1], infer_flags=[1])),
        *(pd.gather(x, rows, 1), pd.embedding(rows, w), pd.shape(x), *emit("split_with_num", x, 1, num=2)[0]),
    ]


def layers(_, x, w):
    vector, kernel = pd.mean(w, [0]), pd.reshape(w, [4, 1, 2, 2])
    wide = pd.cast(vector, dtype="float32")
    resize = {"scale": [2.0, 2.0], "align_corners": False, "align_mode": 0}
    return [
        pd.conv2d(x, pd.reshape(w, [1, 4, 2, 2])),
        pd.depthwise_conv2d(x, kernel, groups=4),
        pd.conv2d_transpose(x, kernel, []),
        *(pd.pool2d(x, [2, 2], pooling_type=kind, strides=[2, 2]) for kind in ("max", "avg")),
        *(pd.pool2d(x, [2, 2], pooling_type=kind, adaptive=True) for kind in ("max", "avg")),
        *(emit("batch_norm", x, *[each] * 4, is_test=True)[0] for each in (vector, wide)),
        *(emit("layer_norm", x, each, each, begin_norm_axis=3)[0] for each in (vector, wide)),
        pd.nearest_interp(x, None, None, None, interp_method="nearest", **resize),
        pd.bilinear_interp(x, None, None, None, interp_method="bilinear", **resize),
    ]


def in_half(body):
    """The answer is that of the same ops in float32. The weights are exact in either, as is their mean."""
    w = [[(3 * row + column) % 5 / 4 + 0.25 for column in range(4)] for row in range(4)]

    def in_float32(x, w):
        wide = pir_program_case(body.__name__, body, x=given(x), w=given(w))
        return tuple(out.astype("float16") if out.dtype.kind == "f" else out for out in own_answer(wide))

    data = {"x": fixed(floats(2, 4, 4, 4, low=0.25, dtype="float16")), "w": weight(given(w, "float16"))}
    sample = pir_program_case(f"half_{body.__name__}", body, **data)
    return sample.expect(in_float32, why=NO_HALF).skip(*PADDLES, why=NO_HALF)


HALF_SAMPLES = [in_half(body) for body in (pointwise, moved, layers)]

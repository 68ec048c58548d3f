"""Programs of other releases than 2.6. `python -m tools.release_sweep record` records their answers."""

import numpy as np

from tests.release_sampling import written_by
from tests.sampling import PADDLES, bools, case, fixed, floats, given, ints, program_case, setting

X, ROW, IMAGE = {"X": floats(2, 3)}, floats(5), {"X": floats(1, 2, 6, 6)}
SIGNED = {"X": given([7, -7, 7, -7, 6, 0], "int64"), "Y": given([2, 2, -2, -2, -3, 5], "int64")}
HALVES = {"X": given([-2.5, -0.5, 0.5, 1.5, 2.5, 0.125, 25.0])}
FROM_END = given([-1, 0, -3], "int64")
STEPS = "a step has no slope"
BACKWARDS = {"axes": [0], "starts": [3], "ends": [-1]}
UNEVEN = {"Input": fixed(floats(2, 2, 3)), "Index": fixed(ints(2, 1, 2, low=0, high=3))}
LP = {"x": floats(1, 2, 5, 5, low=0.5)}


def drawn(sample):
    return sample.skip("recorded", *PADDLES, why="it is random")


PADDLE_1 = [
    case("elementwise_floordiv", SIGNED),
    case("elementwise_mod", SIGNED),
    case("elementwise_mod", {"X": given([5.5, -5.5, 5.5, -5.5]), "Y": given([2, 2, -2, -2])}),
    case("elementwise_mod", {"X": ints(2, 3, low=-9, dtype="int32"), "Y": given([4, -3], "int32")}, axis=0),
    case("mean", X),
    case("reduce_sum", X, reduce_all=True),
    case("reduce_sum", {"X": ints(2, 3, dtype="int32")}),
    case("reduce_max", {"X": ROW}),
    case("slice", {"Input": ROW}, axes=[0], starts=[1], ends=[2], decrease_axis=[0]),
    case("matmul", {"X": ROW, "Y": ROW}),
    case("size", {"Input": ROW}),
    # These were 0-D even then.
    case("squeeze2", {"X": fixed(floats(1, 1))}),
    case("arg_max", {"X": ROW}, axis=0),
    case("p_norm", {"X": ROW}, axis=0),
    case("hard_swish", X, threshold=3.0, scale=5.0, offset=1.0),
    case("hard_swish", X),
    case("relu6", X, threshold=1.0),
    case("swish", X, beta=2.0),
    case("leaky_relu", X, alpha=1.5),
    case("leaky_relu", X, alpha=0.25),
    case("flip", X, dims=[1]),
    case("roll", X, shifts=[1], dims=[1]),
    case("trace", {"Input": floats(2, 3, 4)}, offset=1, dim1=1, dim2=2),
    case("pool2d", IMAGE, pooling_type="avg", ksize=[3, 3], strides=[2, 2], ceil_mode=True, exclusive=False),
    case("pool2d", IMAGE, pooling_type="avg", ksize=[3, 3], paddings=[1, 0, 0, 2], exclusive=False),
    case("pool2d", IMAGE, pooling_type="avg", ksize=[3, 3], strides=[2, 2], ceil_mode=True),
    program_case(
        "scalars_joined",
        """
        ops:
          - {type: mean, inputs: {X: x}, outputs: {Out: a}}
          - {type: reduce_min, inputs: {X: x}, outputs: {Out: b}, attrs: {reduce_all: true}}
          - {type: concat, inputs: {X: [a, b]}, outputs: {Out: y}}
        fetch: [y]
        """,
        x=X["X"],
    ),
]

# With the same meaning in each release that has them.
IN_EVERY_PADDLE_3 = [
    case("argsort", {"X": ints(40, low=0, high=3)}, "Out Indices", stable=True, descending=True),
    case("assign_value", {}, shape=[2], dtype="int64", values=[2**40 + 1, -3]),
    case("assign_value", {}, shape=[2, 1], dtype="float32", values=[0.5, 2]),
    case("cumprod", X, dim=1, exclusive=True, reverse=True),
    case("kldiv_loss", X | {"Target": floats(2, 3)}, log_target=True, reduction="none"),
    case("max_pool2d_with_index", IMAGE, "Out Mask", ksize=[3, 3], strides=[2, 2], ceil_mode=True),
    case("histogram", {"X": ROW, "Weight": floats(5, low=0.5)}, bins=3, min=-1.5, max=2.5, density=True).skip(
        "gradient", why=STEPS
    ),
    case("nanmedian", {"X": floats(2, 4)}, axis=[1], mode="min"),
    case("thresholded_relu", X, threshold=0.25, value=-3.0),
    case("round", HALVES, decimals=2).skip("gradient", why=STEPS),
    case("trace", {"Input": floats(3, 4)}, offset=1, axis1=1, axis2=0),
    case("gather_nd", {"X": ROW, "Index": fixed(given([[-1], [2]], "int64"))}),
    case("index_select", {"X": ROW, "Index": FROM_END}),
    case("strided_slice", {"Input": fixed(ROW)}, **BACKWARDS, strides=[-1], infer_flags=[1]),
    case(
        "strided_slice", {"Input": ROW}, axes=[0], starts=[-1], ends=[-(2**31)], strides=[-2], infer_flags=[1]
    ),
    case(
        "strided_slice",
        {"Input": floats(3, 4), "StartsTensor": setting([1, 3])},
        axes=[0, 1],
        ends=[2, -9],
        strides=[1, -2],
        infer_flags=[1, 1],
        decrease_axis=[0],
    ),
    case("set_value", {"Input": ROW}, axes=[0], starts=[3], ends=[-9], steps=[-2], values=[7.0], shape=[1]),
    case("take_along_axis", UNEVEN, Axis=2).skip("paddle-3.0.0", why="it pairs other elements than 3.3"),
    case("nearest_interp_v2", {"X": floats(1, 1, 10, 2)}, interp_method="nearest", scale=[0.7, 1.0]),
    case("bilinear_interp", {"X": floats(1, 1, 3, 5)}, scale=1.5, align_corners=False, align_mode=0),
    case("sigmoid_cross_entropy_with_logits", X | {"Label": floats(2, 3), "pos_weight": floats(2, 3)}),
]

# Only in the meaning of 3.3 do finite differences cross the step.
AT_A_STEP = [
    case("round", HALVES),
    case("round", HALVES, decimals=-1),
    case("hard_shrink", HALVES),
    case("elementwise_heaviside", {"X": given([0, 1]), "Y": floats(2, 2)}),
]

IN_PADDLE_33 = [
    case("gather", {"X": ROW, "Index": FROM_END}),
    case("scatter", {"X": ROW, "Ids": FROM_END, "Updates": floats(3)}),
    case("take_along_axis", {"Input": ROW, "Index": FROM_END}, Axis=0),
    case("scale", X | {"BiasTensor": setting([1.5], "float32")}, scale=2.0, bias=9.0),
    case("repeat_interleave", X, Repeats=2, dim=1, output_size=6),
    case("expand_as_v2", {"X": floats(1), "Y": fixed(floats(3))}, target_shape=[4]),
    case(
        "quantize_linear",
        {"X": ROW, "Scale": given([1.5]), "ZeroPoint": given([0], "int32")},
        quant_axis=-1,
        qmin=-8,
        qmax=7,
    ).skip("gradient", why=STEPS),
    case(
        "baddbmm", {"Input": floats(2, 2, 2), "X": floats(2, 2, 3), "Y": floats(2, 3, 2)}, Beta=0.5, Alpha=2.0
    ),
    *(
        case(
            f"bitwise_{way}_shift", {"x": ints(4, low=-20), "y": ints(4, low=0, high=3)}, is_arithmetic=False
        )
        for way in ("left", "right")
    ),
    case("copysign", {"x": ROW, "y": floats(5)}),
    *(
        case(
            f"fractional_max_pool{rank}d",
            {"x": fixed(floats(1, 1, *[5] * rank))},
            output_size=[2] * rank,
            kernel_size=[2] * rank,
            random_u=0.3,
            return_mask=False,
        )
        for rank in (2, 3)
    ),
    case("gammaincc", {"x": setting([1.0, 2.5], "float32"), "y": floats(2, low=0.5)}),
    case("gammaln", {"x": floats(3, low=0.5)}),
    case(
        "lp_pool2d", LP, kernel_size=[2, 2], strides=[2, 2], ceil_mode=True, norm_type=2.0, pooling_type="lp"
    ),
    case(
        "lp_pool2d",
        LP,
        kernel_size=[2, 2],
        paddings=[1, 1],
        exclusive=False,
        data_format="NHWC",
        global_pooling=True,
        padding_algorithm="VALID",
        norm_type=3.0,
        pooling_type="lp",
    ),
    case(
        "lu_solve",
        {"b": floats(2, 1), "lu": fixed(given([[2, 1], [0.5, 3]])), "pivots": given([2, 2], "int32")},
        trans="N",
    ),
    case("masked_fill", {"x": floats(2, 3), "mask": bools(3), "value": floats()}),
    case(
        "matrix_rank_atol_rtol",
        {"x": given([[2, 0], [0, 0.01]]), "atol": given(0.1), "rtol": given(0.0)},
        hermitian=True,
    ),
    case("median", {"x": fixed(floats(2, 4))}, axis=[1], keepdim=False, mode="min"),
    case("reduce_as", {"x": floats(2, 3), "target": floats(3)}),
    case("shape64", {"input": floats(2, 3)}),
    case("slogdet_v2", {"x": floats(2, 2)}, "sign logdet"),
    case("range_v2", {"Start": setting([1]), "End": setting([8]), "Step": setting([3])}),
    case("svdvals", {"x": floats(2, 3)}),
    drawn(case("binomial", {"count": given([3, 5]), "prob": given([0.5, 0.25])})),
    drawn(case("truncated_gaussian_random", {}, shape=[4], a=0.5, b=1.0)),
    drawn(case("standard_gamma", {"x": given([1.0, 2.0])})).skip("gradient", why="it is random"),
    # These draws are certain: a chance of 0 or 1, and a spread of a tenth of the tolerance.
    case("binomial", {"count": setting([7, 1000, 5], "float32"), "prob": setting([1, 1, 0], "float32")}),
    case("standard_gamma", {"x": setting([1e10, 2e10], "float32")}),
]

SAMPLES = [
    *(written_by("1.8", sample) for sample in PADDLE_1),
    *(written_by(release, sample) for release in ("3.0", "3.3") for sample in IN_EVERY_PADDLE_3),
    *(written_by("3.0", sample) for sample in AT_A_STEP),
    *(written_by("3.3", sample.skip("gradient", why=STEPS)) for sample in AT_A_STEP),
    *(written_by("3.3", sample) for sample in IN_PADDLE_33),
    written_by("2.4", case("elementwise_mod", SIGNED).expect(np.mod, why="no wheel of 2.4 installs")),
    case("round", X, decimals=1).fails("came with Paddle 3"),
    written_by("3.3", case("round", X, digits=1).fails("unknown attribute 'digits'")),
]


def random_sample(rng):
    x, y = (
        ints(6, low=-20, high=20),
        given([rng.choice([-1, 1]) * rng.randint(1, 6) for _ in range(6)], "int64"),
    )
    type, formula = rng.choice(
        [("elementwise_mod", np.fmod), ("elementwise_floordiv", lambda a, b: (a - np.fmod(a, b)) // b)]
    )
    return written_by("1.8", case(type, {"X": x, "Y": y}).expect(formula, why="2.6.2 means another thing"))

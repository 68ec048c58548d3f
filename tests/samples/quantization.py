from dataclasses import replace

from tests.sampling import case, fixed, floats, given, ints, pir_case, program_case, setting, weight

# A scale counts as a constant, so it gets no gradient.
X, SCALE = floats(2, 3, 2), setting([1.5], "float32")
# With a scale of 127, these lie on halves and beyond both ends.
TIES = given([-200, -127.5, -2.5, -1.5, -0.5, 0, 0.5, 1.5, 2.5, 126.5, 200])
WHOLE = {"X": TIES, "InScale": setting([127], "float32")}
TRAINING = {"X": X, "InScale": SCALE, "InAccum": weight(given([2.0])), "InState": weight(given([1.5]))}
LEARNT = "Out OutScale OutState OutAccum"
STORED = "Out OutScale=InScale"
MEASURED = ("fake_quantize_abs_max", "fake_quantize_dequantize_abs_max")
BY_CHANNEL = ("fake_channel_wise_quantize_abs_max", "fake_channel_wise_quantize_dequantize_abs_max")
AVERAGED = ("fake_quantize_moving_average_abs_max", "fake_quantize_dequantize_moving_average_abs_max")


def scales(count):
    return replace(floats(count, low=0.5), role="setting")


def linear(x, count=1, scale=None, **more):
    return {"X": x, "Scale": scale or scales(count), "ZeroPoint": weight(given([1] * count, "int32")), **more}


STATE = {"InAccum": TRAINING["InAccum"], "InState": TRAINING["InState"]}
OPERANDS = [X, SCALE, given([0], "int32")]

STRAIGHT_THROUGH = [
    *(case(type, {"X": X}, "Out OutScale") for type in MEASURED + BY_CHANNEL),
    *(case(type, {"X": X}, "Out OutScale", bit_length=4, round_type=0) for type in MEASURED),
    *(case(type, {"X": X}, "Out OutScale", bit_length=4, round_type=0, quant_axis=1) for type in BY_CHANNEL),
    *(case(type, {"X": given([[0, 0], [1, -3]])}, "Out OutScale") for type in BY_CHANNEL),
    case("fake_quantize_dequantize_abs_max", {"X": given([0, 0])}),
    program_case(
        "stored_channel_scales",
        """
        ops:
          - type: fake_channel_wise_quantize_abs_max
            inputs: {X: x}
            outputs: {Out: y, OutScale: s}
            attrs: {is_test: true}
        fetch: [y]
        """,
        x=X,
        s=scales(2),
    ),
    *(case(type, WHOLE, STORED, is_test=True, round_type=kind) for type in AVERAGED for kind in (0, 1)),
    *(case(type, TRAINING, LEARNT, moving_rate=0.5, bit_length=5) for type in AVERAGED),
    case("fake_quantize_range_abs_max", WHOLE, STORED, is_test=True),
    case(
        "fake_quantize_range_abs_max",
        {"X": X, "InScale": SCALE, "Iter": weight(given([3], "int64"))},
        is_test=True,
        window_size=5,
        bit_length=3,
        round_type=0,
    ),
    case("moving_average_abs_max_scale", {"X": X}, is_test=True),
    case(
        "moving_average_abs_max_scale", {"X": X, **STATE}, "Out OutScale OutState OutAccum", moving_rate=0.5
    ),
    case("fake_dequantize_max_abs", {"X": X, "Scale": SCALE}, max_range=127.0),
    case("dequantize_abs_max", {"X": ints(2, 3, dtype="int8"), "Scale": SCALE}, max_range=7.0),
    case("fake_channel_wise_dequantize_max_abs", {"X": X, "Scales": [scales(2)]}),
    case(
        "fake_channel_wise_dequantize_max_abs", {"X": X, "Scales": [scales(3)]}, quant_axis=1, quant_bits=[4]
    ),
    case("fake_channel_wise_dequantize_max_abs", {"X": X, "Scales": [scales(3), SCALE]}, quant_bits=[8, 4]),
    case(
        "fake_channel_wise_dequantize_max_abs",
        {"X": X, "Scales": [scales(2), SCALE]},
        quant_bits=[8, 8],
        x_num_col_dims=2,
    ),
    *(
        case("quantize_linear", linear(TIES, scale=WHOLE["InScale"]), quant_axis=-1, round_type=kind)
        for kind in (0, 1)
    ),
    case("quantize_linear", linear(X, 2), bit_length=4, moving_rate=0.5),
    case("quantize_linear", linear(X, 3), quant_axis=1, round_type=1),
    case("quantize_linear", linear(X), quant_axis=-1, only_observer=True),
    case("quantize_linear", linear(X, **STATE), "Y OutState OutAccum OutScale", quant_axis=-1, is_test=False),
    case("quantize_linear", linear(X, 2), "Y OutScale", is_test=False),
    case("dequantize_linear", linear(X, **STATE), quant_axis=-1, bit_length=4, round_type=1, is_test=False),
    case("dequantize_linear", linear(weight(ints(2, 3, low=-128, high=128, dtype="int8")), 3), quant_axis=1),
    case("dequantize_linear", linear(X, 2)),
    case("dequantize_linear", linear(X), quant_axis=-1, only_observer=True),
    pir_case("quantize_linear", *OPERANDS, quant_axis=-1, qmin=-8, qmax=7),
    pir_case("quantize_linear", *OPERANDS, quant_axis=-1, qmin=-100, qmax=100),
    pir_case("dequantize_linear", *OPERANDS, quant_axis=-1, qmin=-100, qmax=100).expect(
        lambda x, scale, _: x * scale / 100, why="Paddle 3 runs the kernel of quantize_linear"
    ),
    program_case(
        "training_in_place",
        """
        ops:
          - type: fake_quantize_dequantize_moving_average_abs_max
            inputs: {X: x, InScale: s, InAccum: a, InState: n}
            outputs: {Out: y, OutScale: s, OutAccum: a, OutState: n}
          - {type: sum, inputs: {X: [s, a, n]}, outputs: {Out: learnt}}
        fetch: [y, learnt]
        """,
        x=X,
        s=weight(SCALE),
        a=STATE["InAccum"],
        n=STATE["InState"],
    ),
]


def measures_scale(sample):
    """Such a quantiser's gradient is right only together with its dequantiser: see test_quantization.py."""
    is_training = "'is_test': False" in sample.description or "moving_rate': 0.5, 'bit" in sample.description
    is_bare = sample.name in (AVERAGED[0], "quantize_linear")
    return sample.name in (MEASURED[0], BY_CHANNEL[0], "training_in_place") or (is_bare and is_training)


SAMPLES = [
    *(
        sample.skip(
            "gradient", why="the scale that it measures counts as a constant, and differences move it"
        )
        if measures_scale(sample)
        else sample
        for sample in STRAIGHT_THROUGH
    ),
    case("stright_throuth_estimator_grad", {"Out@GRAD": X}),
    *(
        case(type, {"Out@GRAD": X}).expect(lambda g: g, why="Paddle 2.6 has another name for it")
        for type in ("straight_through_estimator_grad", "fake_quantize_dequantize_grad")
    ),
    *(pir_case(f"{type}_grad", X) for type in (MEASURED[1], BY_CHANNEL[1], AVERAGED[1])),
    case("fake_quantize_abs_max", {"X": X}, bit_length=17).fails("from 1 to 16"),
    case("fake_quantize_abs_max", {"X": X}, round_type=2).fails("round_type must be one of"),
    case("fake_channel_wise_quantize_abs_max", {"X": X}, quant_axis=2).fails("quant_axis must be"),
    case("fake_quantize_range_abs_max", WHOLE).fails("'is_test' is supported only as True"),
    case(AVERAGED[0], WHOLE).fails("training needs the accumulator"),
    case("dequantize_linear", linear(fixed(X), 3)).fails("number of scales"),
    case("quantize_linear", linear(X, 2), is_test=False, moving_rate=0.5).fails("only as 0.9"),
    pir_case("quantize_linear", *OPERANDS, quant_axis=-1, qmax=448).fails("float8"),
]


def random_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(rng.randint(2, 4))]
    x, axis = floats(*shape), rng.randrange(2)
    how = {"bit_length": rng.randint(2, 12), "round_type": rng.randrange(2)}
    sample = rng.choice(
        [
            case(rng.choice(MEASURED), {"X": x}, "Out OutScale", **how),
            case(rng.choice(BY_CHANNEL), {"X": x}, "Out OutScale", quant_axis=axis, **how),
            case(rng.choice(AVERAGED), TRAINING | {"X": x}, LEARNT, **how),
            case(rng.choice(["quantize_linear", "dequantize_linear"]), linear(x), quant_axis=-1, **how),
            case(
                rng.choice(["quantize_linear", "dequantize_linear"]),
                linear(x, shape[axis]),
                quant_axis=axis,
                **how,
            ),
        ]
    )
    return sample.skip("gradient", why="differences cannot confirm it")

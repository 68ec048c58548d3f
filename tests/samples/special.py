from tests.sampling import case, floats, given, ints, pir_case

INF = float("inf")
NO_SLOPE = "there is no slope at these values"


def shift(direction, dtype, is_arithmetic):
    bits = int(dtype.removeprefix("u").removeprefix("int"))
    values = [0, 1, 77, 255] if dtype == "uint8" else [2 ** (bits - 1) - 1, -(2 ** (bits - 1)), -77, 5]
    counts = [0, 1, 3, bits - 2, bits - 1, bits, bits + 9, 100 if dtype == "uint8" else -1]
    x, y = given([[value] for value in values], dtype), given(counts, dtype)
    return pir_case(f"bitwise_{direction}_shift", x, y, is_arithmetic=is_arithmetic)


def doubles(values):
    return given(values, "float64")


SAMPLES = [
    *(case(type, {"x": floats(2, 3, low=-9, high=9)}) for type in ("i0", "i0e", "i1", "i1e")),
    case("i1", {"x": doubles([0, 1e-4, -0.09, 0.11])}),
    case("i1e", {"x": doubles([1e-3, -0.09, 0.11, 300])}),
    case("i0", {"x": ints(2)}).fails("floating-point"),
    pir_case("gammaln", floats(2, 3, low=0.1, high=5)),
    pir_case("gammaincc", floats(2, 3, low=0.2, high=5), floats(2, 3, low=0.2, high=5)),
    pir_case(
        "gammaincc",
        doubles([0.5, 1e-3, 1e-3, 2, 40, 40, 900, 900, 3]),
        doubles([0, 1e-9, 0.9, 60, 1, 41, 880, 1000, 1e-5]),
    ).skip("gradient", why=NO_SLOPE),
    pir_case("gammaincc", given([0, -0.5, -1, 1, 2]), given([1, 2, 0, -1, INF])).skip(
        "gradient", why=NO_SLOPE
    ),
    case("nextafter", {"x": floats(2, 3), "y": floats(2, 3)}),
    pir_case("nextafter", floats(2, 1, dtype="float64"), floats(3, dtype="float64")).skip(
        "paddle-3.0.0", why="it does not broadcast"
    ),
    pir_case("copysign", floats(2, 3), floats(3)),
    pir_case("copysign", doubles([1, -2, 3, -INF]), doubles([-0.0, 0.0, -INF, 2])).skip(
        "gradient", why=NO_SLOPE
    ),
    pir_case("copysign", ints(2, 3, dtype="int32"), ints(2, 3, dtype="int32")),
    *(shift("left", dtype, flag) for dtype, flag in (("int8", True), ("int64", False), ("uint8", True))),
    *(shift("right", dtype, flag) for dtype in ("int16", "int64", "uint8") for flag in (True, False)),
    pir_case("bitwise_left_shift", floats(2), floats(2)).fails("must hold integers"),
]


def random_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(rng.randint(0, 3))]
    dtype = rng.choice(["float32", "float64"])
    x, positive = floats(*shape, low=-9, high=9, dtype=dtype), floats(*shape, low=0.1, high=30, dtype=dtype)
    return rng.choice(
        [
            case(rng.choice(["i0", "i0e", "i1", "i1e"]), {"x": x}),
            pir_case("gammaincc", positive, positive),
            pir_case("copysign", x, x),
            shift(rng.choice(["left", "right"]), f"int{rng.choice([8, 16, 32, 64])}", rng.random() < 0.5),
        ]
    )

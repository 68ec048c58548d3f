from tests.samples.elementwise import DTYPES, random_tensor
from tests.sampling import case, fixed, floats, given, ints, pir_case, setting


def range_case(*bounds, dtype):
    tensors = [fixed(given([bound], dtype)) for bound in bounds]
    return case("range", dict(zip(["Start", "End", "Step"], tensors, strict=True)))


def linspace_case(start, stop, number, **attrs):
    return case(
        "linspace", {"Start": fixed(given([start])), "Stop": given(stop), "Num": setting([number])}, **attrs
    )


def batch_like(x, **attrs):
    return case("fill_constant_batch_size_like", {"Input": x}, **attrs)


SAMPLES = [
    range_case(0.1, 1.05, 0.1, dtype="float32"),
    range_case(7, -3, -3, dtype="int32"),
    range_case(2, 2, 1, dtype="int64"),
    range_case(2**60, 2**60 + 3, 1, dtype="int64"),
    range_case(0, 3, 0, dtype="int64").fails("must not be 0"),
    pir_case("arange", 0.1, 0.4, 0.1, dtype="float32"),
    pir_case("arange", 0.5, 4.2, 1.5, dtype="int64"),
    pir_case("arange", 5, 1, 1, dtype="int64"),
    pir_case("arange", 1, setting(6, "int64"), 2, dtype="float64"),
    linspace_case(0.7, -9.6, 5),
    linspace_case(0.7, -9.6, 6, dtype="int32"),
    linspace_case(0.7, 3.0, 1, dtype="float64"),
    linspace_case(0.0, 1.0, -1).fails("must not be negative"),
    pir_case("linspace", floats(), floats(), 4),
    pir_case("linspace", setting([0.0], "float32"), setting([1.0], "float32"), 0),
    case("eye", {}, num_rows=3),
    case("eye", {}, num_rows=2, num_columns=4, dtype="int64"),
    case("eye", {}, num_rows=setting([3]), num_columns=setting(2, "int64")),
    case("eye", {}, num_rows=-2).fails("must not be negative"),
    batch_like(floats(2, 3), shape=[-1, 4], value=1.5),
    batch_like(
        ints(2, 3), shape=[2, -1], input_dim_idx=1, output_dim_idx=1, str_value="16777217", dtype="int64"
    ),
    batch_like(floats(2), shape=[1], str_value="0.1", dtype="float64"),
    batch_like(floats(2), shape=[1], input_dim_idx=1).fails("out of range"),
    case("fill_zeros_like", {"X": floats(2, 3)}),
    case("sequence_mask", {"X": ints(2, 2, low=0)}, out_dtype="float32"),
    case("sequence_mask", {"X": given([1.5, 0.0, 9.0])}, maxlen=3, out_dtype="bool"),
    case("sequence_mask", {"X": ints(3, low=0), "MaxLenTensor": setting([4])}, maxlen=2, out_dtype="int64"),
    pir_case("sequence_mask", ints(3, low=0), setting(4, "int64")),
    case("size", {"Input": floats(2, 3)}),
    case("size", {"Input": floats()}),
]


def random_sample(rng):
    dtype, shape = rng.choice(DTYPES), [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    x, start = random_tensor(rng, shape, dtype), round(rng.uniform(-9, 9), 2)
    step = rng.choice([-1, 1]) * round(rng.uniform(0.1 if "float" in dtype else 1, 3), 2)
    places = {"input_dim_idx": rng.randrange(len(shape)), "output_dim_idx": rng.randrange(2)}
    return rng.choice(
        [
            range_case(start, start + step * rng.uniform(1, 40), step, dtype=dtype),
            linspace_case(start, rng.uniform(-20, 20), rng.randint(1, 12), dtype=dtype),
            case("eye", {}, num_rows=rng.randint(0, 4), num_columns=rng.randint(-1, 4), dtype=dtype),
            batch_like(x, shape=[2, 3], value=start, dtype=rng.choice([*DTYPES, "bool"]), **places),
            case("fill_zeros_like", {"X": x}),
            case("sequence_mask", {"X": ints(*shape, low=1)}, maxlen=rng.choice([-1, 2, 7]), out_dtype=dtype),
            case("size", {"Input": x}),
        ]
    )

import numpy as np

from pirtool.ops.core.terms import pd
from tests.sampling import bools, case, floats, given, ints, pir_case, pir_program_case, setting

DTYPES = ["float32", "float64", "int32", "int64", "bool"]


def overwrite_then_read(builder, x):
    doubled = x * 2.0
    pd.assign_out_(x * 3.0, doubled)
    return doubled * 5.0


def second_member(builder, x, y):
    vector = builder.create("builtin.combine", [x, y], {}).results[0]
    return builder.create("builtin.slice", [vector], {"index": 1}).results[0] * x


def fill_in_place(builder):
    empty = pd.full(shape=[2], value=0, dtype="int64")
    return pd.assign_value_(empty, shape=[2], dtype="int64", values=[4, -1])


SAMPLES = [
    case("fill_constant", {}, shape=[2, 3], value=1.5),
    case("fill_constant", {}, shape=[], value=1.0, dtype="bool"),
    case("fill_constant", {}, shape=[0, 2], value=1.0, dtype="float16"),
    case("fill_constant", {}, shape=[1], value=16777216.0, str_value="16777217", dtype="int64"),
    case("fill_constant", {}, shape=[1], value=0.1, str_value="0.1", dtype="float64"),
    case("fill_constant", {}, shape=[2], str_value="-inf"),
    case("fill_constant", {"ShapeTensor": setting([2, 3])}, value=2.5),
    case(
        "fill_constant",
        {"ShapeTensorList": [setting(2), setting([3])]},
        shape=[-1, -1],
        str_value="7",
        dtype="int32",
    ),
    case("fill_constant", {"ValueTensor": floats(1)}, shape=[2, 2]),
    case("fill_constant", {}, shape=[-1, 2]).fails("must not be negative"),
    case("fill_any_like", {"X": floats(2, 3)}, value=0.25),
    case("fill_any_like", {"X": floats(2, 0)}, value=3.0, dtype="int64"),
    case("fill_any_like", {"X": ints(3)}, value=setting([2.5], "float32"), dtype="float32"),
    case("assign_value", {}, shape=[2, 2], dtype="float32", fp32_values=[0.1, 2, -3, 4]),
    case("assign_value", {}, shape=[2], dtype="float64", fp64_values=[0.1, 1e300]),
    case("assign_value", {}, shape=[], dtype="int32", int32_values=[-7]),
    case("assign_value", {}, shape=[2], dtype="int64", int64_values=[2**40 + 1, -1]),
    case("assign_value", {}, shape=[3], dtype="bool", bool_values=[1, 0, 1]),
    case("assign_value", {}, shape=[3], dtype="int32", int32_values=[1]).fails("do not fill shape"),
    case("assign", {"X": floats(2, 3)}),
    case("assign", {"X": bools()}),
    case("cast", {"X": floats(2, 3)}, in_dtype="float32", out_dtype="float64"),
    case("cast", {"X": floats(2, 3)}, in_dtype="float32", out_dtype="float16"),
    case("cast", {"X": given([-1.7, -0.2, 0.0, 2.9])}, in_dtype="float32", out_dtype="int32"),
    case("cast", {"X": ints(4, low=-1, high=2)}, in_dtype="int64", out_dtype="bool"),
    case("scale", {"X": floats(2, 3)}, scale=0.3, bias=-1.5),
    case("scale", {"X": floats(3, dtype="float64")}, scale=0.1, bias=0.7, bias_after_scale=False),
    case("scale", {"X": ints(4)}, scale=2.5, bias=1.5),
    case("scale", {"X": floats(2, 3), "ScaleTensor": floats(1)}, scale=9.0, bias=1.0, bias_after_scale=False),
    case("shape", {"Input": floats(2, 0, 3)}),
    pir_case("shape64", floats(2, 3)),
    pir_case("scale", floats(3, dtype="float64"), 0.1),
    pir_case("full_int_array", value=[3, -(2**40)]),
    pir_program_case("assign_out_", overwrite_then_read, x=floats(3)),
    pir_program_case("assign_value_", fill_in_place),
    pir_program_case("builtin.slice", second_member, x=floats(3), y=floats(2, 3)),
]


def random_sample(rng):
    shape = [rng.randint(0, 3) for _ in range(rng.randint(0, 3))]
    dtype = rng.choice(DTYPES[:4])
    x = floats(*shape, dtype=dtype) if np.dtype(dtype).kind == "f" else ints(*shape, dtype=dtype)
    number = round(rng.uniform(-9, 9), 2)
    return rng.choice(
        [
            case("fill_constant", {}, shape=shape, value=number, dtype=rng.choice(DTYPES)),
            case("fill_constant", {}, shape=shape, str_value=str(number), dtype=rng.choice(DTYPES)),
            case("fill_any_like", {"X": x}, value=number, dtype=rng.choice([-1, *DTYPES[:4]])),
            case("cast", {"X": x}, in_dtype=dtype, out_dtype=rng.choice(DTYPES)),
            case(
                "scale", {"X": x}, scale=number, bias=rng.uniform(-3, 3), bias_after_scale=rng.random() < 0.5
            ),
        ]
    )

"""Constants, ranges, copies and casts, as in `paddle.tensor.creation`."""

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from pirtool.ops.notation.terms import pd
from tests.half_samples import HALF_SAMPLES
from tests.samples.math import DTYPES, random_tensor
from tests.sampling import bools, case, fixed, floats, given, ints, pir_case, pir_program_case, setting

WITH_BOOL = [*DTYPES, "bool"]

COPIES = ("memcpy", "memcpy_d2h", "memcpy_h2d")
ONLY_EAGER = "Paddle runs a view only outside a program"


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


def range_case(*bounds, dtype):
    tensors = [fixed(given([bound], dtype)) for bound in bounds]
    return case("range", dict(zip(["Start", "End", "Step"], tensors, strict=True)))


def linspace_case(start, stop, number, **attrs):
    return case(
        "linspace", {"Start": fixed(given([start])), "Stop": given(stop), "Num": setting([number])}, **attrs
    )


def batch_like(x, **attrs):
    return case("fill_constant_batch_size_like", {"Input": x}, **attrs)


def logspace(start, stop, count, base, dtype):
    bounds = {"Start": fixed(given([start])), "Stop": fixed(given([stop])), "Base": fixed(given([base]))}
    return case("logspace", bounds | {"Num": setting([count])}, dtype=dtype)


def multiplex(shape, ids):
    return case("multiplex", {"X": [floats(*shape)] * 3, "Ids": given([[one] for one in ids], "int32")})


def select(x, index, axis):
    sample = case("index_select_strided", {"x": x}, index=index, axis=axis)
    return sample.expect(lambda x: np.take(x, index, axis), why=ONLY_EAGER)


def unfold(x, axis, size, step):
    every = (slice(None),) * axis + (slice(None, None, step),)
    sample = case("tensor_unfold", {"input": x}, axis=axis, size=size, step=step)
    return sample.expect(lambda x: sliding_window_view(x, size, axis)[every], why=ONLY_EAGER)


def strided(x, dims, stride, offset=0):
    def view(x):
        return as_strided(x.ravel()[offset // x.itemsize :], dims, np.multiply(stride, x.itemsize))

    return case("as_strided", {"input": x}, dims=dims, stride=stride, offset=offset).expect(
        view, why=ONLY_EAGER
    )


SAMPLES = [
    # Constants, copies, casts and shapes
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
    # Tensors made from sizes and bounds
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
    # Triangles, other ranges, and filling
    case("tril_indices", {}, rows=4, cols=3, offset=-1, dtype="int32"),
    case("tril_indices", {}, rows=2, cols=5, offset=2),
    case("triu_indices", {}, row=3, col=4, offset=1, dtype="int32"),
    case("triu_indices", {}, row=5, col=2, offset=-2),
    case("triu_indices", {}, row=-1, col=2).fails("must not be negative"),
    logspace(-1, 2.5, 5, 10, "float32"),
    logspace(1, 3, 1, 0.5, "float64"),
    logspace(0, 10, 4, 2, "int32"),
    pir_case("range_v2", 1.0, 4.0, 0.5, dtype="float32"),
    pir_case("range_v2", 0.0, 1.0, 0.1, dtype="float64"),
    pir_case("range_v2", setting([7], "int64"), setting([-3], "int64"), -3, dtype="int64"),
    case("fill_any", {"X": floats(2, 3)}, value=1.5),
    case("fill_any", {"X": ints(2)}, value=-3.0),
    case("fill_zeros_like2", {"X": floats(2, 3, dtype="float64")}, dtype="float64"),
    case("full_int_array", {}, value=[3, -1, 2**40], dtype="int64").expect(
        lambda: [3, -1, 2**40], why="Paddle 2.6 crashes on it"
    ),
    case("fill_diagonal", {"X": floats(3, 4)}, value=7.0, offset=2),
    case("fill_diagonal", {"X": floats(7, 3)}, value=7.0, offset=-1, wrap=True),
    case("fill_diagonal", {"X": ints(7, 3)}, value=7.0),
    case("fill_diagonal", {"X": floats(2, 2, 2)}, value=7.0, wrap=True),
    case("fill_diagonal_tensor", {"X": floats(3, 4), "Y": floats(1, 2)}, offset=2),
    case("fill_diagonal_tensor", {"X": floats(3, 2, 4), "Y": floats(2, 3)}, offset=-1, dim1=2, dim2=0),
    case("fill_diagonal_tensor", {"X": floats(3, 3), "Y": floats(2)}).fails("y and of the diagonal differ"),
    case(
        "shard_index", {"X": ints(6, 1, low=0, high=20)}, index_num=20, nshards=3, shard_id=1, ignore_value=-7
    ),
    case("shard_index", {"X": ints(2, 1)}, index_num=20, nshards=2, shard_id=2).fails("shard_id must be"),
    multiplex([4, 2], [2, 0, 1, 2]),
    multiplex([2, 2], [0, 3]).fails("out of range"),
    # Copies between devices, and views
    *(case(type, {"X": floats(2, 3)}) for type in COPIES),
    *(pir_case(name, floats(2, 3), dst_place_type=0) for name in COPIES),
    case("npu_identity", {"x": floats(2, 3)}),
    case("transfer_dtype", {"X": floats(2, 3)}, in_dtype="float32", out_dtype="float64"),
    case("transfer_layout", {"X": floats(1, 2, 3, 4)}, src_layout=2, dst_layout=1),
    case("transfer_layout", {"X": floats(1, 2, 3, 4)}, dst_layout=3).fails("must be 1 (NHWC) and 2"),
    case("view_shape", {"input": floats(2, 6)}, dims=[3, 4]).expect(
        lambda x: x.reshape(3, 4), why=ONLY_EAGER
    ),
    select(floats(2, 3, 2), -2, 1),
    select(ints(2, 3), 2, 0).fails("out of range"),
    unfold(floats(2, 7, 2), 1, 3, 2),
    unfold(floats(3), 0, 4, 1).fails("do not fit"),
    strided(ints(3, 4), [2, 3], [1, 3], offset=16),
    strided(floats(3, 4), [2, 3], [2, 0]),
    strided(floats(3), [2], [3]).fails("out of range"),
]


def random_constant_sample(rng):
    shape = [rng.randint(0, 3) for _ in range(rng.randint(0, 3))]
    dtype = rng.choice(DTYPES)
    x = random_tensor(rng, shape, dtype)
    number = round(rng.uniform(-9, 9), 2)
    return rng.choice(
        [
            case("fill_constant", {}, shape=shape, value=number, dtype=rng.choice(WITH_BOOL)),
            case("fill_constant", {}, shape=shape, str_value=str(number), dtype=rng.choice(WITH_BOOL)),
            case("fill_any_like", {"X": x}, value=number, dtype=rng.choice([-1, *DTYPES])),
            case("cast", {"X": x}, in_dtype=dtype, out_dtype=rng.choice(WITH_BOOL)),
            case(
                "scale", {"X": x}, scale=number, bias=rng.uniform(-3, 3), bias_after_scale=rng.random() < 0.5
            ),
        ]
    )


def random_range_sample(rng):
    dtype, shape = rng.choice(DTYPES), [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    x, start = random_tensor(rng, shape, dtype), round(rng.uniform(-9, 9), 2)
    step = rng.choice([-1, 1]) * round(rng.uniform(0.1 if "float" in dtype else 1, 3), 2)
    places = {"input_dim_idx": rng.randrange(len(shape)), "output_dim_idx": rng.randrange(2)}
    return rng.choice(
        [
            range_case(start, start + step * rng.uniform(1, 40), step, dtype=dtype),
            linspace_case(start, rng.uniform(-20, 20), rng.randint(1, 12), dtype=dtype),
            case("eye", {}, num_rows=rng.randint(0, 4), num_columns=rng.randint(-1, 4), dtype=dtype),
            batch_like(x, shape=[2, 3], value=start, dtype=rng.choice(WITH_BOOL), **places),
            case("fill_zeros_like", {"X": x}),
            case("sequence_mask", {"X": ints(*shape, low=1)}, maxlen=rng.choice([-1, 2, 7]), out_dtype=dtype),
            case("size", {"Input": x}),
        ]
    )


def random_filling_sample(rng):
    rows, columns, offset = rng.randint(1, 6), rng.randint(1, 5), rng.randint(-3, 3)
    near = rng.randint(1 - rows, columns - 1)
    length = min(rows + min(near, 0), columns - max(near, 0))
    return rng.choice(
        [
            case("tril_indices", {}, rows=rows, cols=columns, offset=offset),
            case("triu_indices", {}, row=rows, col=columns, offset=offset),
            logspace(offset, rows, columns, rng.choice([2, 0.5]), rng.choice(["float32", "float64"])),
            case("fill_diagonal", {"X": floats(rows, columns)}, offset=offset, wrap=rng.random() < 0.5),
            case(
                "fill_diagonal_tensor", {"X": floats(rows, columns, 2), "Y": floats(2, length)}, offset=near
            ),
            multiplex([rows, columns], [rng.randrange(3) for _ in range(rows)]),
        ]
    )


def random_view_sample(rng):
    shape = [rng.randint(2, 5) for _ in range(rng.randint(1, 3))]
    axis, x = rng.randrange(len(shape)), floats(*shape)
    size = rng.randint(1, shape[axis])
    return rng.choice([select(x, size - 1, axis), unfold(x, axis, size, rng.randint(1, 3))])


SAMPLES += HALF_SAMPLES


SAMPLES += [
    case("transfer_layout", {"X": floats(1, 2, 3, 4)}, src_layout=0, dst_layout=1),
]


def random_sample(rng):
    return rng.choice(
        [random_constant_sample, random_range_sample, random_filling_sample, random_view_sample]
    )(rng)

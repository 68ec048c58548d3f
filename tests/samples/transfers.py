import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from tests.sampling import case, floats, ints, pir_case

COPIES = ("memcpy", "memcpy_d2h", "memcpy_h2d")
ONLY_EAGER = "Paddle runs a view only outside a program"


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


def random_sample(rng):
    shape = [rng.randint(2, 5) for _ in range(rng.randint(1, 3))]
    axis, x = rng.randrange(len(shape)), floats(*shape)
    size = rng.randint(1, shape[axis])
    return rng.choice([select(x, size - 1, axis), unfold(x, axis, size, rng.randint(1, 3))])

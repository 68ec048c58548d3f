import contextlib

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from tests.sample_checks import own_answer
from tests.sampling import case, floats, given, pir_case, setting


def pool(pooling_type, x, ksize, dtype="float32", /, **attrs):
    return case(
        f"pool{len(ksize)}d", {"X": floats(*x, dtype=dtype)}, pooling_type=pooling_type, ksize=ksize, **attrs
    )


def with_index(x, ksize, dtype="float32", /, **attrs):
    return case(
        f"max_pool{len(ksize)}d_with_index", {"X": floats(*x, dtype=dtype)}, "Out Mask", ksize=ksize, **attrs
    )


def both(x, ksize, /, **attrs):
    return [pool("max", x, ksize, **attrs), pool("avg", x, ksize, "float64", **attrs)]


UNKNOWN_WINDOW = "the window is as large as the input, and a maximum's gradient must know it"
TIES = given([[[[1, 1, 0], [1, 1, 1], [-np.inf, -np.inf, 1], [-np.inf, -np.inf, 0]]]])

SAMPLES = [
    *both([2, 2, 5, 6], [3, 2], strides=[2, 1], paddings=[1, 1]),
    *both([1, 2, 6, 6], [3, 3], strides=[2, 2], ceil_mode=True, exclusive=False),
    *both([1, 1, 5, 6], [3, 3], strides=[2, 2], paddings=[1, 0, 0, 2], exclusive=False),
    *both([1, 5, 6, 2], [3, 3], strides=[2, 2], padding_algorithm="SAME", data_format="NHWC"),
    *both([2, 3, 4, 5], [-1, -1], global_pooling=True, paddings=[1, 1], data_format="AnyLayout"),
    *both([1, 2, 7, 5], [3, 2], adaptive=True, strides=[2, 1]),
    pool("avg", [1, 1, 3, 4], [1, 1], adaptive=True, global_pooling=True),
    pool("max", [1, 1, 3, 4], [1, 1], adaptive=True, global_pooling=True).skip("unknown", why=UNKNOWN_WINDOW),
    *both([1, 1, 2, 7], [3, 3], strides=[2, 2], paddings=[2, 2], padding_algorithm="VALID"),
    *both([1, 2, 3, 4, 5], [2, 3, 2], strides=[2, 1, 2], paddings=[0, 1, 0], ceil_mode=True, exclusive=False),
    *both([1, 3, 4, 3, 2], [2, 2, 2], strides=[2, 1, 2], padding_algorithm="SAME", data_format="NDHWC"),
    pool("max", [1, 2, 2, 3, 2], [1, 1, 1], global_pooling=True),
    pool("avg", [1, 1, 3, 5, 2], [2, 3, 3], adaptive=True),
    pool("avg", [2, 3, 4, 5], [1, 1], adaptive=True),
    # The last window lies wholly in the padding.
    pool("max", [1, 1, 3, 3], [2, 2], strides=[2, 2], paddings=[1, 1], ceil_mode=True),
    pool("avg", [1, 1, 3, 3], [2, 2], strides=[2, 2], paddings=[1, 1], ceil_mode=True).skip(
        "gradient", why="the average of an empty window is NaN"
    ),
    case("pool2d", {"X": floats(1, 2, 5, 5)}, pooling_type="avg", ksize=setting([2, 3]), adaptive=True),
    case("pool2d", {"X": floats(1, 2, 5, 5)}, pooling_type="avg", ksize=[setting([2]), setting([3])]),
    pir_case("pool2d", floats(1, 2, 4, 4, dtype="float16"), [2, 2], pooling_type="avg").skip(
        "paddle-2.6.2", "paddle-3.0.0", why="they have no float16 kernel"
    ),
    with_index([2, 2, 5, 6], [3, 2], strides=[2, 1], paddings=[1, 0]),
    with_index([1, 2, 7, 5], [3, 2], "float64", adaptive=True),
    with_index([1, 2, 3, 4], [1, 1], global_pooling=True),
    with_index([1, 2, 3, 4, 5], [2, 2, 3], strides=[1, 2, 2], paddings=[0, 1, 1]),
    with_index([1, 1, 3, 4, 5], [2, 3, 2], adaptive=True),
    with_index([1, 2, 2, 3, 2], [1, 1, 1], global_pooling=True),
    case("max_pool2d_with_index", {"X": TIES}, "Out Mask", ksize=[2, 2]).skip(
        "gradient", why="ties are kinks"
    ),
    case("pool2d", {"X": TIES}, pooling_type="max", ksize=[2, 2]).skip("gradient", why="ties are kinks"),
    pir_case(
        "max_pool2d_with_index",
        floats(1, 2, 5, 6),
        kernel_size=[2, 3],
        strides=[2, 2],
        paddings=[1, 0],
        ceil_mode=True,
    ),
    pir_case(
        "max_pool3d_with_index",
        floats(1, 1, 3, 3, 5),
        kernel_size=[2, 2, 2],
        strides=[2, 2, 2],
        ceil_mode=True,
    ),
    pool("min", [1, 1, 4, 4], [2, 2]).fails("pooling_type must be one of max, avg"),
    pool("max", [1, 1, 2, 4], [3, 3]).fails("a window of 3 does not fit a dimension of 2"),
    pool("avg", [1, 1, 4, 4], [0, 2], adaptive=True).fails("the output size must be 2 positive numbers"),
    pool("avg", [1, 1, 0, 4], [1, 1], global_pooling=True).fails("nothing to pool"),
]


def random_sample(rng):
    rank = rng.choice([2, 2, 3])

    def each(*choices):
        return [rng.choice(choices) for _ in range(rank)]

    x, ksize = [rng.randint(1, 2), rng.randint(1, 2), *each(2, 3, 4, 5, 7)], each(1, 2, 2, 3, 3)
    dtype = rng.choice(["float32", "float64"])
    attrs = {
        "strides": each(1, 2, 2, 3),
        "paddings": rng.choice([[0] * rank, each(0, 1), each(0, 1, 2)]),
        "global_pooling": rng.random() < 0.1,
        "adaptive": rng.random() < 0.2,
    }
    if (kind := rng.random()) < 0.15:
        return with_index(x, ksize, dtype, **attrs)
    attrs["ceil_mode"] = rng.random() < 0.4
    if kind < 0.3:
        return pir_case(f"max_pool{rank}d_with_index", floats(*x, dtype=dtype), kernel_size=ksize, **attrs)
    attrs["exclusive"] = rng.random() < 0.5
    attrs["padding_algorithm"] = rng.choice(["EXPLICIT", "EXPLICIT", "EXPLICIT", "SAME", "VALID"])
    if rng.random() < 0.3:
        attrs["paddings"] = each(0, 1) + each(0, 1, 2)
    if rng.random() < 0.3:
        attrs["data_format"] = "NHWC" if rank == 2 else "NDHWC"
        x = [x[0], *x[2:], x[1]]
    sample = pool(pooling_type := rng.choice(["max", "avg"]), x, ksize, dtype, **attrs)
    if pooling_type == "max" and attrs["adaptive"] and attrs["global_pooling"]:
        return sample.skip("unknown", why=UNKNOWN_WINDOW)
    with contextlib.suppress(PirtoolError):
        if np.isnan(own_answer(sample)[0]).any():
            return sample.skip("gradient", why="the average of an empty window is NaN")
    return sample

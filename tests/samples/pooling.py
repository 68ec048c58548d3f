"""Pooling and unpooling, as in `paddle.nn.functional.pooling`."""

import contextlib
import math

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from tests.sample_checks import own_answer
from tests.sampling import case, fixed, floats, given, ints, pir_case, setting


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
    pir_case("pool2d", floats(1, 2, 4, 4, dtype="float16"), [2, 2], pooling_type="avg"),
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


def random_pooling_sample(rng):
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


def lp_pool(shape, window, power, low=0.2, **attrs):
    return pir_case(
        "lp_pool2d", floats(*shape, low=low), kernel_size=window, pooling_type="lp", norm_type=power, **attrs
    )


def fractional(shape, counts, window=None, u=0.3, dtype="float32"):
    attrs = {"output_size": counts, "kernel_size": window or [0] * len(counts), "random_u": u}
    return pir_case(f"fractional_max_pool{len(counts)}d", floats(*shape, dtype=dtype), **attrs)


def spp(shape, height, kind):
    return case("spp", {"X": fixed(floats(*shape))}, pyramid_height=height, pooling_type=kind)


SAMPLES += [
    lp_pool((1, 2, 4, 5), [2, 3], 2.0, low=-2, strides=[2, 1]),
    lp_pool((1, 5, 4, 2), [3, 2], 3.0, strides=[2, 3], paddings=[1, 0], ceil_mode=True, data_format="NHWC"),
    lp_pool((1, 1, 5, 4), [2, 3], 0.5, strides=[2, 2], padding_algorithm="SAME"),
    lp_pool((2, 2, 2, 3), [1, 1], 1.0, low=-2, global_pooling=True),
    fractional((1, 2, 7, 5), [3, 4]),
    fractional((2, 1, 7, 6), [3, 2], [2, 3], 0.8, "float64"),
    fractional((1, 1, 4, 5, 3), [3, 2, 1], u=0.6),
    fractional((1, 2, 4, 4), [2, 4], u=0.0).expect(
        lambda x: (
            x.reshape(1, 2, 2, 2, 4).max(3),
            (x.reshape(1, 2, 2, 2, 4).argmax(3) * 4 + [[0, 1, 2, 3], [8, 9, 10, 11]]).astype("int32"),
        ),
        why="sizes that divide leave nothing to the draw",
    ),
    spp((2, 2, 7, 4), 3, "max"),
    spp((1, 2, 5, 3), 2, "avg"),
]


def random_other_pools_sample(rng):
    rank, kind = rng.choice([2, 3]), rng.choice(["lp", "fractional", "fractional", "spp"])
    shape = [rng.randint(1, 2), rng.randint(1, 2), *(rng.randint(4, 9) for _ in range(rank))]
    if kind == "spp":
        return spp(shape[:4], rng.randint(1, 2), rng.choice(["max", "avg"]))
    if kind == "lp":
        window, strides = ([rng.randint(2, 3), rng.randint(2, 3)] for _ in range(2))
        attrs = {
            "strides": [min(pair) for pair in zip(window, strides, strict=True)],
            "ceil_mode": rng.random() < 0.5,
        }
        return lp_pool(
            shape[:4], window, rng.choice([1.0, 2.0, 2.5]), paddings=[rng.randint(0, 1), 0], **attrs
        )
    window = rng.choice([None, [rng.randint(1, 2) for _ in range(rank)]])
    return fractional(
        shape, [rng.randint(1, size - 1) for size in shape[2:]], window, rng.uniform(0.01, 0.99)
    )


def unpool(shape, sizes, dtype="float32", **attrs):
    rank = len(shape) - 2
    inputs = {
        "X": floats(*shape, dtype=dtype),
        "Indices": ints(*shape, low=0, high=math.prod(sizes), dtype="int32"),
    }
    attrs = (
        {"ksize": [2] * rank, "output_size": sizes} | ({"unpooling_type": "max"} if rank == 2 else {}) | attrs
    )
    return case("unpool" if rank == 2 else "unpool3d", inputs, **attrs)


WINDOW = {"ksize": [2, 2], "strides": [2, 2], "padding": [0, 0], "data_format": "NCHW"}

SAMPLES += [
    unpool((2, 2, 2, 3), [3, 4], strides=[2, 2], paddings=[1, 1], data_format="NHWC"),
    unpool((1, 2, 2, 2), [4, 4], "float64", output_size=setting([4, 5])),
    unpool((1, 2, 1, 2, 2), [2, 3, 2], strides=[2, 2, 2], paddings=[1, 0, 0], data_format="NDHWC"),
    pir_case("unpool", floats(1, 2, 2, 2), ints(1, 2, 2, 2, low=0, high=9), [3, 3], **WINDOW),
    unpool((1, 1, 2, 2), [9, 9], output_size=[1, 1]).fails("out of range"),
    unpool((1, 1, 2, 2), [3, 3], output_size=[0, 0]).fails("2 positive numbers"),
]


def random_unpooling_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.choice([4, 5]))]
    return unpool(shape, [size + rng.randint(0, 3) for size in shape[2:]], rng.choice(["float32", "float64"]))


def random_sample(rng):
    return rng.choice([random_pooling_sample, random_other_pools_sample, random_unpooling_sample])(rng)

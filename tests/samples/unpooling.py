import math

from tests.sampling import case, floats, ints, pir_case, setting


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

SAMPLES = [
    unpool((2, 2, 2, 3), [3, 4], strides=[2, 2], paddings=[1, 1], data_format="NHWC"),
    unpool((1, 2, 2, 2), [4, 4], "float64", output_size=setting([4, 5])),
    unpool((1, 2, 1, 2, 2), [2, 3, 2], strides=[2, 2, 2], paddings=[1, 0, 0], data_format="NDHWC"),
    pir_case("unpool", floats(1, 2, 2, 2), ints(1, 2, 2, 2, low=0, high=9), [3, 3], **WINDOW),
    unpool((1, 1, 2, 2), [9, 9], output_size=[1, 1]).fails("out of range"),
    unpool((1, 1, 2, 2), [3, 3], output_size=[0, 0]).fails("2 positive numbers"),
]


def random_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.choice([4, 5]))]
    return unpool(shape, [size + rng.randint(0, 3) for size in shape[2:]], rng.choice(["float32", "float64"]))

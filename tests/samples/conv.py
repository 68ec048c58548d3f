"""Convolutions and patches, as in `paddle.nn.functional.conv`."""

from tests.sampling import case, floats, pir_case, setting, weight


def conv(type, x, filter, dtype="float32", /, fixed_filter=False, **attrs):
    kernel = floats(*filter, low=-1, high=1, dtype=dtype)
    inputs = {"Input": floats(*x, low=-1, high=1, dtype=dtype)}
    return case(type, inputs | {"Filter": weight(kernel) if fixed_filter else kernel}, **attrs)


def with_every_attribute(type, x, filter):
    """Two samples, since a padding algorithm overrides the paddings."""
    more = [1] * (len(x) - 4)
    last = "NDHWC" if type == "conv3d" else "NHWC"
    sizing = {"output_padding": [1, 0, *[0] * len(more)]} if "transpose" in type else {}
    window = {"strides": [2, 1, *more], "dilations": [1, 2, *more], "groups": 2}
    return [
        conv(type, x, filter, fixed_filter=True, paddings=[1, 0, 0, 2, *more, *more], **window, **sizing),
        conv(
            type,
            [x[0], *x[2:], x[1]],
            filter,
            "float64",
            padding_algorithm="SAME",
            data_format=last,
            **window,
        ),
    ]


SAMPLES = [
    *with_every_attribute("conv2d", [2, 4, 5, 6], [6, 2, 3, 2]),
    *with_every_attribute("depthwise_conv2d", [1, 2, 5, 6], [4, 1, 3, 3]),
    *with_every_attribute("conv3d", [1, 2, 4, 4, 3], [2, 1, 3, 2, 2]),
    *with_every_attribute("conv2d_transpose", [2, 4, 3, 4], [4, 3, 3, 2]),
    *with_every_attribute("depthwise_conv2d_transpose", [1, 2, 3, 3], [2, 1, 3, 3]),
    *with_every_attribute("conv3d_transpose", [1, 2, 3, 3, 2], [2, 2, 3, 2, 2]),
    conv("conv2d", [2, 3, 4, 5], [4, 3, 1, 1], fixed_filter=True, data_format="AnyLayout"),
    conv("conv2d", [1, 3, 4, 5], [2, 3, 1, 1], strides=[2, 2]),
    conv("conv2d", [1, 2, 9, 8], [3, 2, 3, 3], fixed_filter=True, paddings=[1, 1]),
    conv("conv2d", [1, 2, 7, 8], [2, 2, 3, 2], strides=[3, 2], paddings=[5, 5], padding_algorithm="VALID"),
    # The one window overhangs the input.
    conv("conv2d", [1, 2, 2, 5], [2, 2, 3, 3], fixed_filter=True, strides=[2, 2]),
    conv("conv2d_transpose", [1, 2, 3, 3], [2, 3, 1, 1]),
    conv("conv2d_transpose", [1, 2, 3, 3], [2, 1, 2, 2], strides=[2, 3], output_size=[7, 10]),
    conv("conv2d_transpose", [1, 2, 3, 3], [2, 1, 2, 2], strides=[2, 2], output_size=setting([7, 6])),
    conv(
        "depthwise_conv2d_transpose", [1, 2, 2, 2], [2, 1, 2, 2], strides=[2, 2], groups=2, output_size=[5, 4]
    ),
    conv("conv3d_transpose", [1, 1, 2, 2, 2], [1, 2, 2, 1, 2], strides=[2, 2, 1], output_size=[5, 4, 3]),
    pir_case("conv2d", floats(0, 2, 4, 4), floats(3, 2, 3, 3)).skip(
        "paddle-2.6.2", "paddle-3.0.0", why="an empty batch, which only Paddle 3.3 takes"
    ),
    pir_case(
        "conv2d_transpose", floats(1, 2, 2, 2), floats(2, 1, 3, 3), [setting([6], "int64"), 5], strides=[2, 2]
    ),
    conv("conv2d", [1, 3, 4, 4], [2, 2, 3, 3]).fails(
        "the channels of the input and the filter differ: 3 and 2"
    ),
    conv("conv2d", [1, 2, 2, 4], [2, 2, 3, 3]).fails("a window of 3 does not fit a dimension of 2"),
    conv("conv2d", [1, 2, 4, 4], [3, 1, 3, 3], groups=2).fails("groups must divide"),
    conv("conv2d", [1, 2, 4, 4], [2, 2, 3, 3], strides=[0, 1]).fails("strides must be 2 positive numbers"),
    conv("conv2d", [1, 2, 4, 4], [2, 2, 3, 3], paddings=[1]).fails("paddings must have 2 or 4 entries"),
    conv("conv2d_transpose", [1, 1, 2, 2], [1, 1, 2, 2], output_size=[4, 3]).fails(
        "must be from 3 to 3, found 4"
    ),
    conv("conv2d_transpose", [1, 1, 2, 2], [1, 1, 2, 2], output_padding=[1, 0]).fails("must be from 0 to 0"),
]


def random_convolution_sample(rng):
    plain = rng.choice(["conv2d", "conv2d", "depthwise_conv2d", "conv3d"])
    rank, transposed = 3 if plain == "conv3d" else 2, rng.random() < 0.4

    def each(*choices):
        return [rng.choice(choices) for _ in range(rank)]

    groups, inputs, outputs = rng.randint(1, 3), rng.randint(1, 2), rng.randint(1, 2)
    kernel, strides, dilations = each(1, 2, 3, 3), each(1, 1, 2, 3), each(1, 1, 1, 2)
    attrs = {
        "strides": strides,
        "dilations": dilations,
        "groups": groups,
        "paddings": rng.choice([[0] * rank, [1] * rank, each(0, 1, 2), each(0, 1, 2) + each(0, 1)]),
        "padding_algorithm": rng.choice(["EXPLICIT", "EXPLICIT", "EXPLICIT", "SAME", "VALID"]),
    }
    sizes = each(2, 3, 4) if transposed else each(0, 1, 2, 3, 4)
    if not transposed:  # down to the smallest input that has a window
        windows = zip(sizes, kernel, strides, dilations, strict=True)
        sizes = [max(n + (k - 1) * d + 2 - s, 1) for n, k, s, d in windows]
    x = [rng.randint(1, 2), groups * inputs, *sizes]
    if rng.random() < 0.3:
        attrs["data_format"] = "NDHWC" if rank == 3 and not transposed else "NHWC"
        x = [x[0], *sizes, x[1]]
    if transposed and rng.random() < 0.5:
        attrs["output_padding"] = [rng.randrange(stride) for stride in strides]
    filter = [groups * inputs, outputs, *kernel] if transposed else [groups * outputs, inputs, *kernel]
    type, dtype = plain + "_transpose" * transposed, rng.choice(["float32", "float64"])
    return conv(type, x, filter, dtype, fixed_filter=rng.random() < 0.6, **attrs)


def deformable(shape, filter, masked=True, dtype="float32", **attrs):
    settings = {"strides": [1, 1], "paddings": [0, 0], "dilations": [1, 1]} | attrs
    axes = zip(
        shape[2:], filter[2:], *(settings[n] for n in ("strides", "paddings", "dilations")), strict=True
    )
    counts = [
        (size + 2 * pad - step * (window - 1) - 1) // stride + 1 for size, window, stride, pad, step in axes
    ]
    taps = attrs.get("deformable_groups", 1) * filter[2] * filter[3]
    inputs = {
        "Input": floats(*shape, dtype=dtype),
        "Offset": floats(shape[0], 2 * taps, *counts, dtype=dtype),
        "Filter": floats(*filter, dtype=dtype),
    } | ({"Mask": floats(shape[0], taps, *counts, dtype=dtype)} if masked else {})
    return case("deformable_conv" if masked else "deformable_conv_v1", inputs, **{"im2col_step": 1} | attrs)


UNEVEN = {"strides": [2, 1], "paddings": [1, 0], "dilations": [1, 2], "groups": 2, "deformable_groups": 2}

SAMPLES += [
    deformable((2, 4, 4, 5), (2, 2, 3, 2), **UNEVEN),
    deformable((1, 4, 3, 4), (4, 2, 2, 2), False, "float64", **UNEVEN),
    deformable((2, 2, 3, 3), (3, 2, 2, 2), im2col_step=2),
    deformable((2, 2, 3, 3), (3, 2, 2, 2), im2col_step=64),
    deformable((1, 3, 3, 3), (1, 3, 2, 2), deformable_groups=2).fails("2 groups do not divide"),
]


def random_deformable_sample(rng):
    groups, parts = rng.randint(1, 2), rng.randint(1, 2)
    pairs = {
        name: [rng.randint(low, 2), rng.randint(low, 2)]
        for name, low in (("strides", 1), ("paddings", 0), ("dilations", 1))
    }
    shape = (rng.randint(1, 2), 2 * groups, rng.randint(3, 5), rng.randint(3, 5))
    filter = (groups * rng.randint(1, 2), 2, rng.randint(1, 2), rng.randint(1, 2))
    return deformable(shape, filter, rng.random() < 0.5, groups=groups, deformable_groups=parts, **pairs)


def window(kernel_sizes, strides=(1, 1), paddings=(0, 0, 0, 0), dilations=(1, 1)):
    given = {"kernel_sizes": kernel_sizes, "strides": strides, "paddings": paddings, "dilations": dilations}
    return {name: list(values) for name, values in given.items()}


SAMPLES += [
    case("unfold", {"X": floats(2, 2, 4, 5)}, **window([2, 3])),
    case(
        "unfold", {"X": floats(1, 2, 6, 5, dtype="float64")}, **window([3, 2], [2, 1], [1, 0, 2, 1], [1, 2])
    ),
    case("fold", {"X": floats(2, 8, 12)}, output_sizes=[4, 5], **window([2, 2])),
    case("fold", {"X": floats(1, 6, 9)}, output_sizes=[6, 5], **window([3, 2], [2, 1], [1, 0, 1, 0], [1, 2])),
    case("unfold", {"X": floats(1, 1, 4, 4)}, **window([2, 2], paddings=[1, 1])).fails("top, left, bottom"),
    case("fold", {"X": floats(1, 4, 5)}, output_sizes=[3, 3], **window([2, 2])).fails("differ: 5 and 4"),
    case("fold", {"X": floats(1, 5, 4)}, output_sizes=[3, 3], **window([2, 2])).fails("the kernel's 4 taps"),
]


def random_patches_sample(rng):
    def pair(*choices):
        return [rng.choice(choices), rng.choice(choices)]

    sizes, kernel, strides, dilations, before = (
        pair(5, 6, 7),
        pair(1, 2, 3),
        pair(1, 2, 3),
        pair(1, 2),
        pair(0, 1, 2),
    )
    batch, channels, dtype = rng.randint(1, 2), rng.randint(1, 3), rng.choice(["float32", "float64"])
    if rng.random() < 0.5:
        attrs = window(kernel, strides, before + rng.choice([before, pair(0, 1, 2)]), dilations)
        return case("unfold", {"X": floats(batch, channels, *sizes, dtype=dtype)}, **attrs)
    rows, columns = (
        (n + 2 * p - d * (k - 1) - 1) // s + 1
        for n, p, d, k, s in zip(sizes, before, dilations, kernel, strides, strict=True)
    )
    x = floats(batch, channels * kernel[0] * kernel[1], rows * columns, dtype=dtype)
    return case("fold", {"X": x}, output_sizes=sizes, **window(kernel, strides, before * 2, dilations))


def random_sample(rng):
    return rng.choice([random_convolution_sample, random_deformable_sample, random_patches_sample])(rng)

from tests.long_composites import apart
from tests.sampling import case, floats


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

SAMPLES = apart(
    deformable((2, 4, 4, 5), (2, 2, 3, 2), **UNEVEN),
    deformable((1, 4, 3, 4), (4, 2, 2, 2), False, "float64", **UNEVEN),
    deformable((2, 2, 3, 3), (3, 2, 2, 2), im2col_step=2),
    deformable((2, 2, 3, 3), (3, 2, 2, 2), im2col_step=64),
    deformable((1, 3, 3, 3), (1, 3, 2, 2), deformable_groups=2).fails("2 groups do not divide"),
)


def random_sample(rng):
    groups, parts = rng.randint(1, 2), rng.randint(1, 2)
    pairs = {
        name: [rng.randint(low, 2), rng.randint(low, 2)]
        for name, low in (("strides", 1), ("paddings", 0), ("dilations", 1))
    }
    shape = (rng.randint(1, 2), 2 * groups, rng.randint(3, 5), rng.randint(3, 5))
    filter = (groups * rng.randint(1, 2), 2, rng.randint(1, 2), rng.randint(1, 2))
    return deformable(shape, filter, rng.random() < 0.5, groups=groups, deformable_groups=parts, **pairs)

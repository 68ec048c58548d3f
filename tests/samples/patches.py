from tests.sampling import case, floats


def window(kernel_sizes, strides=(1, 1), paddings=(0, 0, 0, 0), dilations=(1, 1)):
    given = {"kernel_sizes": kernel_sizes, "strides": strides, "paddings": paddings, "dilations": dilations}
    return {name: list(values) for name, values in given.items()}


SAMPLES = [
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


def random_sample(rng):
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

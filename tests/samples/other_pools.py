from tests.sampling import case, fixed, floats, pir_case


def lp_pool(shape, window, power, low=0.2, **attrs):
    return pir_case(
        "lp_pool2d", floats(*shape, low=low), kernel_size=window, pooling_type="lp", norm_type=power, **attrs
    )


def fractional(shape, counts, window=None, u=0.3, dtype="float32"):
    attrs = {"output_size": counts, "kernel_size": window or [0] * len(counts), "random_u": u}
    return pir_case(f"fractional_max_pool{len(counts)}d", floats(*shape, dtype=dtype), **attrs)


def spp(shape, height, kind):
    return case("spp", {"X": fixed(floats(*shape))}, pyramid_height=height, pooling_type=kind)


SAMPLES = [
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


def random_sample(rng):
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

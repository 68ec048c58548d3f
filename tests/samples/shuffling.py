from tests.sampling import case, floats


def shuffle(type, *shape, dtype="float32", **attrs):
    return case(type, {"X": floats(*shape, dtype=dtype)}, **attrs)


SAMPLES = [
    shuffle("channel_shuffle", 2, 6, 1, 2, groups=2),
    shuffle("channel_shuffle", 1, 2, 2, 6, dtype="float64", groups=3, data_format="NHWC"),
    shuffle("channel_shuffle", 1, 6, 2, 2, groups=4).fails("must be a multiple of groups = 4, found 6"),
    shuffle("channel_shuffle", 1, 6, 2, 2, groups=0).fails("groups must be positive"),
    shuffle("channel_shuffle", 1, 6, 2, groups=2).fails("must have rank 4"),
    shuffle("channel_shuffle", 1, 6, 2, 2, groups=2, data_format="NCDHW").fails("one of NCHW, NHWC"),
    shuffle("shuffle_channel", 2, 6, 2, 1, group=3),
    shuffle("pixel_shuffle", 1, 8, 2, 3, upscale_factor=2),
    shuffle("pixel_shuffle", 2, 1, 2, 18, upscale_factor=3, data_format="NHWC"),
    shuffle("pixel_shuffle", 1, 6, 2, 2, upscale_factor=2).fails("upscale_factor squared = 4"),
    shuffle("pixel_unshuffle", 1, 2, 4, 6, downscale_factor=2),
    shuffle("pixel_unshuffle", 2, 3, 6, 2, downscale_factor=3, data_format="NHWC"),
    shuffle("pixel_unshuffle", 1, 1, 4, 3, downscale_factor=2).fails("the width must be a multiple"),
    shuffle("temporal_shift", 6, 4, 1, 2, seg_num=3),
    shuffle("temporal_shift", 4, 1, 2, 10, seg_num=2, shift_ratio=0.35, data_format="NHWC"),
    shuffle("temporal_shift", 5, 4, 1, 1, seg_num=2).fails("multiple of seg_num"),
    shuffle("temporal_shift", 4, 4, 1, 1, seg_num=2, shift_ratio=0.75).fails("at most 0.5"),
]


def random_sample(rng):
    n, c, h, w, factor = (rng.randint(1, 3) for _ in range(5))
    ratio = rng.choice([0.1, 0.125, 0.2, 0.25, 0.3, 0.35, 0.45])
    type, (n, c, h, w), attrs = rng.choice(
        [
            ("channel_shuffle", (n, c * factor, h, w), {"groups": factor}),
            ("shuffle_channel", (n, c * factor, h, w), {"group": factor}),
            ("pixel_shuffle", (n, c * factor**2, h, w), {"upscale_factor": factor}),
            ("pixel_unshuffle", (n, c, h * factor, w * factor), {"downscale_factor": factor}),
            (
                "temporal_shift",
                (n * factor, rng.randint(1, 20), h, w),
                {"seg_num": factor, "shift_ratio": ratio},
            ),
        ]
    )
    # In float64, Paddle's shuffle_channel copies half of each channel.
    dtype = "float32" if type == "shuffle_channel" else rng.choice(["float32", "float64"])
    if type != "shuffle_channel" and rng.random() < 0.5:
        return shuffle(type, n, h, w, c, dtype=dtype, data_format="NHWC", **attrs)
    return shuffle(type, n, c, h, w, dtype=dtype, **attrs)

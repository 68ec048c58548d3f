import numpy as np

from tests.sampling import Data, case, floats


def boxes(count, size=1.0):
    return Data(
        lambda rng: np.sort(rng.uniform(0, size, (count, 2, 2)), 1).reshape(count, 4).astype("float32")
    )


def density(cells, pixels, **attrs):
    attrs = {"fixed_sizes": [4.0, 9.0], "densities": [2, 1], "fixed_ratios": [1.0, 2.0]} | attrs
    inputs = {"Input": floats(1, 1, *cells), "Image": floats(1, 1, *pixels)}
    return case("density_prior_box", inputs, "Boxes Variances", variances=[0.1, 0.1, 0.2, 0.2], **attrs)


def decoding(count, classes, low=0, **attrs):
    inputs = {"PriorBox": boxes(count, 30), "PriorBoxVar": floats(4, low=0.1, high=1)}
    inputs |= {
        "TargetBox": floats(count, 4 * classes),
        "BoxScore": floats(count, classes, low=low, high=low + 1),
    }
    return case("box_decoder_and_assign", inputs, "DecodeBox OutputAssignBox", **attrs)


SAMPLES = [
    density((2, 3), (11, 14)),
    density((3, 2), (9, 9), clip=False, flatten_to_2d=True, step_w=7.5, step_h=4.0, offset=0.25),
    density((2, 2), (8, 8), densities=[2]).fails("equally long"),
    case("iou_similarity", {"X": boxes(3), "Y": boxes(4)}),
    case("iou_similarity", {"X": boxes(2, 9), "Y": boxes(3, 9)}, box_normalized=False),
    decoding(3, 3, box_clip=0.25),
    decoding(2, 2, low=-3),
]


def random_sample(rng):
    rows, columns = rng.randint(1, 4), rng.randint(2, 4)
    return rng.choice(
        [
            density((rows, columns), (rng.randint(8, 30), rng.randint(8, 30)), densities=[columns, rows]),
            case(
                "iou_similarity", {"X": boxes(rows), "Y": boxes(columns)}, box_normalized=rng.random() < 0.5
            ),
            decoding(rows, columns),
        ]
    )

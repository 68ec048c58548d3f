import numpy as np

from tests.movement_samples import DTYPES, integer_list, random_shape, tensor
from tests.sampling import case, floats, ints, pir_case, setting

NO_KERNEL = "Paddle 2.6 has no plain CPU kernel for pad2d"
MODES = ["constant", "reflect", "replicate", "circular"]

SAMPLES = [
    case("pad", {"X": floats(2, 3)}, paddings=[1, 0, 0, 2], pad_value=1.5),
    case("pad", {"X": ints(3)}, paddings=[1, 1], pad_value=-2.5),
    case("pad", {"X": floats(2)}, paddings=[1, 2], pad_value=floats(1)),
    case("pad", {"X": floats(2)}, paddings=[-1, 2]).fails("must not be negative"),
    case("pad", {"X": floats(2, 2)}, paddings=[1, 2]).fails("expected 4 paddings"),
    pir_case("pad", ints(2, dtype="int16"), 3.0, paddings=[1, 1]),
    pir_case("pad", floats(2, dtype="float64"), 0.1, paddings=[1, 1]),
    *(
        case("pad3d", {"X": floats(1, 2, 2, 2, 3)}, paddings=[2, 1, 0, 1, 1, 0], mode=mode, value=0.5)
        for mode in MODES
    ),
    case("pad3d", {"X": floats(1, 1, 2, 4, 2)}, paddings=[-1, 2, 1, -1, 0, 0], data_format="NDHWC"),
    case("pad3d", {"X": floats(1, 1, 1, 2, 2)}, paddings=[5, -1, 0, 0, 0, 0], mode="circular"),
    case("pad3d", {"X": floats(1, 1, 1, 2, 2), "Paddings": setting([1, 0, 0, 2, 1, 0])}, paddings=[]),
    case(
        "pad3d",
        {"X": floats(1, 1, 2, 3, 2), "Paddings": setting([2, 0, 0, 1, 0, 0])},
        mode="reflect",
        data_format="NDHWC",
    ),
    case("pad3d", {"X": floats(1, 1, 1, 1, 2)}, paddings=[2, 0, 0, 0, 0, 0], mode="reflect").fails("needs 3"),
    case("pad3d", {"X": floats(1, 1, 1, 1, 2)}, paddings=[0] * 6, mode="edge").fails("mode must be one of"),
    pir_case("pad3d", floats(1, 1, 1, 1, 2, dtype="float64"), [1, 0, 0, 1, 0, 0], pad_value=0.1),
    case("pad2d", {"X": floats(1, 2, 2, 3)}, paddings=[1, 0, 2, 1], pad_value=1.5).expect(
        lambda x: np.pad(x, [(0, 0), (0, 0), (1, 0), (2, 1)], constant_values=1.5), why=NO_KERNEL
    ),
    case(
        "pad2d", {"X": floats(1, 2, 3, 2)}, paddings=[0, 1, 2, 0], mode="reflect", data_format="NHWC"
    ).expect(lambda x: np.pad(x, [(0, 0), (0, 1), (2, 0), (0, 0)], "reflect"), why=NO_KERNEL),
    case("pad2d", {"X": floats(1, 1, 2, 2), "Paddings": setting([1, 2, 0, 3])}, mode="edge").expect(
        lambda x, _: np.pad(x, [(0, 0), (0, 0), (1, 2), (0, 3)], "edge"), why=NO_KERNEL
    ),
]


def random_sample(rng):
    dtype, value = rng.choice(DTYPES[:-1]), round(rng.uniform(-3, 3), 1)
    if rng.random() < 0.3:
        shape = random_shape(rng)
        paddings = [rng.randint(0, 2) for _ in shape * 2]
        return case("pad", {"X": tensor(shape, dtype)}, paddings=paddings, pad_value=value)
    shape, mode, data_format = random_shape(rng, 5, 5), rng.choice(MODES), rng.choice(["NCDHW", "NDHWC"])
    sizes = [shape[data_format.index(letter)] for letter in "WWHHDD"]
    paddings = [rng.randint(-(size > 2), size - 1 if mode == "reflect" else 2) for size in sizes]
    slots, attrs = integer_list(rng, paddings, "paddings", "Paddings")
    return case(
        "pad3d", {"X": tensor(shape, dtype)} | slots, mode=mode, value=value, data_format=data_format, **attrs
    )

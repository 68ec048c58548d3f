from tests.movement_samples import DTYPES, integer_list, random_shape, signed, tensor
from tests.sampling import bools, case, floats, ints, pir_case, setting

SAMPLES = [
    case("concat", {"X": [floats(2, 1), floats(2, 3)]}, axis=-1),
    case("concat", {"X": [floats(0, 2), floats(1, 2)]}),
    case("concat", {"X": [bools(2)]}),
    case("concat", {"X": [floats(2, 1), floats(2, 3)], "AxisTensor": setting([-1])}),
    case("concat", {"X": [floats(2, 1), floats(2, 3)]}).fails("shapes apart from axis 0 differ"),
    case("concat", {"X": [floats(2), ints(2)]}).fails("one dtype"),
    case("stack", {"X": [floats(2, 3), floats(2, 3)]}, axis=-2),
    case("stack", {"X": [ints(), ints()]}),
    case("stack", {"X": [floats(2), floats(3)]}).fails("shapes differ"),
    case("split", {"X": floats(2, 6)}, "Out:3", num=3, axis=1),
    case("split", {"X": floats(5, 2)}, "Out:3", sections=[1, -1, 0]),
    case("split", {"X": floats(4)}, "Out:2", sections=[1, 3], num=2),
    case("split", {"X": floats(2, 4)}, "Out:2", sections=[1, 3], axis=-1).expect(
        lambda x: (x[:, :1], x[:, 1:]), why="along a negative axis, Paddle reads the wrong elements"
    ),
    case("split", {"X": floats(2, 4), "AxisTensor": setting([1])}, "Out:2", num=2),
    case(
        "split",
        {"X": floats(4), "SectionsTensorList": [setting([-1]), setting(1)]},
        "Out:2",
        sections=[-1, -1],
    ),
    case("split", {"X": floats(4)}, "Out:2", num=2, axis=-1).fails("must not be negative"),
    case("split", {"X": floats(5)}, "Out:2", num=2).fails("does not split into 2 equal parts"),
    case("split", {"X": floats(5)}, "Out:2", sections=[1, 3]).fails("do not add up"),
    case("unbind", {"X": floats(3, 2)}, "Out:2", axis=-1),
    case("unstack", {"X": floats(3, 2)}, "Y:2", axis=1, num=2),
    case("unstack", {"X": floats(2)}, "Y:2", num=2),
    case("unstack", {"X": floats(3)}, "Y:2", num=2).fails("and num differ"),
    case("flip", {"X": floats(2, 3, 2)}, axis=[0, -2]),
    case("flip", {"X": floats(2)}, axis=[0, -1]).fails("listed once"),
    case("roll", {"X": floats(2, 3)}, shifts=[-4]),
    case("roll", {"X": floats(2, 3)}, shifts=[1, 1, 7], axis=[0, -1, 1]),
    case("roll", {"X": floats(2, 3), "ShiftsTensor": setting([1, -1], "int64")}, axis=[0, 1]),
    case("roll", {"X": floats(2, 3)}, shifts=[1, 2]).fails("expected 1 shifts"),
    pir_case("roll", bools(3), [1]),
    pir_case("roll", floats(2, 3), [setting(1, "int64"), 2], axis=[0, 1]),
]


def random_sample(rng):
    dtype, shape = rng.choice(DTYPES), random_shape(rng, 1, 3)
    rank, x = len(shape), tensor(shape, dtype)
    index = rng.randrange(rank)
    axis, count = signed(rng, index, rank), rng.randint(1, 3)
    axis_slot = rng.choice([{}, {}, {"AxisTensor": setting([index])}])

    def sized(size):
        return tensor([*shape[:index], size, *shape[index + 1 :]], dtype)

    sizes = [rng.randint(1, 3) for _ in range(count)]
    given = [rng.choice([-1, sizes[0]]), *sizes[1:]]
    slots, attrs = integer_list(rng, given, "sections", members="SectionsTensorList")
    axes = [signed(rng, a, rank) for a in rng.sample(range(rank), rng.randint(0, rank))]
    shifts = integer_list(rng, [rng.randint(-5, 5) for _ in axes or [0]], "shifts", "ShiftsTensor")
    return rng.choice(
        [
            case("concat", {"X": list(map(sized, sizes))} | axis_slot, axis=axis),
            case("stack", {"X": [x] * count}, axis=rng.randint(-rank - 1, rank)),
            case("split", {"X": sized(sum(sizes))} | slots | axis_slot, f"Out:{count}", axis=axis, **attrs),
            case("split", {"X": sized(2 * count)} | axis_slot, f"Out:{count}", axis=index, num=count),
            case("unbind", {"X": x}, f"Out:{shape[index]}", axis=axis),
            case("unstack", {"X": x}, f"Y:{shape[index]}", axis=axis, num=shape[index]),
            case("flip", {"X": x}, axis=axes),
            case("roll", {"X": x} | shifts[0], axis=axes, **shifts[1]),
        ]
    )

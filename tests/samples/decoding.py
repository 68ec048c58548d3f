from pirtool.ops.core import loops
from pirtool.ops.core.terms import emit, pd
from tests.sampling import case, floats, given, ints, pir_program_case, program_case, setting

ASSERTING = """
ops:
  - {type: assert, inputs: {Cond: [c], Data: [x]}, attrs: {summarize: 2}}
  - {type: relu, inputs: {X: [x]}, outputs: {Out: [y]}}
fetch: [y]
"""
PRINTED = {f"print_tensor_{part}": False for part in ("name", "type", "shape", "layout", "lod")}


def gather_tree(*shape, dtype="int64"):
    return case(
        "gather_tree",
        {"Ids": ints(*shape, dtype=dtype), "Parents": ints(*shape, low=0, high=shape[2], dtype=dtype)},
    )


def popped(*indices):
    def body(_, x):
        array = pd.create_array(dtype="float32")
        for position in range(4):
            loops.write(array, loops.index(position), x * (position + 2))
        items = [emit("array_pop", array, index=index)[1] for index in indices]
        return *items, pd.array_length(array), pd.array_to_tensor(array)

    return pir_program_case(f"array_pop{list(indices)}", body, x=floats(2)).skip(
        "gradient", why="the op has no gradient"
    )


def zeroed(name, inputs, **attrs):
    """Paddle's `empty` holds anything, so only its shape and dtype can be compared."""
    empty = {"type": "empty", "inputs": inputs, "outputs": {"Out": ["e"]}, "attrs": attrs}
    zeros = {"type": "fill_zeros_like", "inputs": {"X": ["e"]}, "outputs": {"Out": ["y"]}}
    return program_case(
        name, repr({"ops": [empty, zeros], "fetch": ["y"]}), whole=setting([2, 3]), one=setting([4])
    )


SAMPLES = [
    gather_tree(4, 2, 3),
    gather_tree(1, 1, 2, dtype="int32"),
    case("gather_tree", {"Ids": ints(2, 1, 2), "Parents": ints(2, 1, 2, low=2)}).fails("out of range"),
    case("reverse", {"X": floats(2, 3, 2)}, axis=[0, -2]),
    case("reverse", {"X": ints(2, 3)}, axis=setting([1])),
    case("reverse", {"X": floats(2)}, axis=[1]).fails("out of range"),
    zeroed("empty", {}, shape=[2, 0], dtype="int32"),
    zeroed("empty", {"ShapeTensorList": ["one", "one"]}, shape=[5]),
    zeroed("empty", {"ShapeTensor": ["whole"], "ShapeTensorList": ["one"]}),
    case("is_empty", {"X": floats(2, 3)}),
    case("is_empty", {"X": ints(2, 0)}),
    program_case("assert", ASSERTING, c=given([True], "bool"), x=floats(3)),
    program_case("assert", ASSERTING, c=given([False], "bool"), x=given([1, 2, 3])).fails(
        "assertion failed; [1. 2.]"
    ),
    case(
        "print",
        {"In": floats(2)},
        first_n=1,
        message="x",
        summarize=1,
        print_phase="FORWARD",
        is_forward=False,
        **PRINTED,
    ),
    popped(-1),
    popped(1, 0),
]


def random_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(3)]
    axes = [axis - rng.choice([0, 3]) for axis in rng.sample(range(3), rng.randint(1, 3))]
    return rng.choice(
        [gather_tree(*shape), case("reverse", {"X": floats(*shape)}, axis=axes), popped(rng.randint(-4, 3))]
    )

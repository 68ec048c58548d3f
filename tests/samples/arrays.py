from pirtool.ops.core import loops
from pirtool.ops.core.terms import emit, pd
from tests.samples.control_flow import NO, YES, X, count
from tests.sampling import floats, ints, pir_program_case, setting
from tests.scripts import script_case


def filled(s, x, length=3):
    array = s.array()
    for _ in range(length):
        s.append(array, x := s("sin", x))
    return array


def joined(**attrs):
    return lambda s, x: s.joined(filled(s, x), **attrs)


def uneven(s, x, y):
    return s.joined(s.append(s.append(s.array(), s("sin", x)), s("cos", y)), axis=1)


def overwritten(s, x, y):
    array, zero = filled(s, x, 1), s.constant(0)
    before = s.read(array, zero)
    s.write(array, zero, s("cos", y))
    return s("elementwise_mul", before, s.read(array, zero)), s("lod_array_length", array)


def out_of_order(s, x):
    array = s.write(s.array(), s.constant(2), s("sin", x))
    return s.read(array, s.constant(2)), s("lod_array_length", array)


def integers(s, x):
    return s.joined(s.append(s.append(s.array(), x), x), use_stack=True)


def read_at(s, x, position):
    return s.read(filled(s, x), position)


def copied(s, x):
    original = filled(s, x, 1)
    copy = s.set(s.array(), original)
    s.append(s.write(copy, s.constant(0), s("exp", x)), x)
    return s.joined(original), s.joined(copy)


def chosen_by_a_branch(s, x, c):
    array = filled(s, x, 1)
    longer = s.if_else(c, lambda: s.append(s.set(s.array(), array), s("exp", x)), lambda: array, s.array)
    return s.joined(longer)


def replaced_in_a_loop(s, x, n):
    array = filled(s, x, 1)
    with s.repeat(n):
        first = s.read(array, s.constant(0))
        s.set(array, s.append(s.append(s.array(), s("elementwise_mul", first, x)), first))
    return s.joined(array)


def written_two_bodies_deep(s, x, n):
    array = s.array()
    with s.repeat(n) as i, s.when(s("less_than", i, s.constant(2))):
        s.append(array, s("sin", x))
    return s.joined(array, use_stack=True)


def local_to_a_loop(s, x, n):
    y = s("sin", x)
    with s.repeat(n):
        s("reduce_sum", s.joined(filled(s, y, 2), use_stack=True), out=y, dim=[0])
    return y


def growing_elements(s, x, n):
    array = filled(s, x, 1)
    with s.repeat(n) as i:
        s.append(array, s.op("concat", {"X": [s("cos", s.read(array, i)), x]}))
    return s.joined(array)


def element(start):
    return lambda s, x: s.op(
        "slice", {"Input": filled(s, x)}, axes=[0], starts=[start], ends=[start + 1], decrease_axis=[0]
    )


def element_at(s, x, start):
    inputs = {"Input": filled(s, x), "StartsTensorList": [start]}
    return s.op("slice", inputs, axes=[0], starts=[-1], ends=[9], decrease_axis=[0], infer_flags=[-1])


def part(start, end):
    def write(s, x):
        sliced = s.op("slice", {"Input": filled(s, x)}, s.array(), axes=[0], starts=[start], ends=[end])
        return s.joined(sliced, use_stack=True)

    return write


def part_up_to(s, x, end):
    inputs = {"Input": filled(s, x), "EndsTensor": end}
    return s.joined(s.op("slice", inputs, s.array(), axes=[0], starts=[1], ends=[-1], infer_flags=[-1]))


def written_through_an_alias(builder, x):
    array = pd.create_array(dtype="float32")
    alias = pd.array_write_(array, pd.sin(x), loops.index(0))
    array.type = alias.type
    pd.array_write_(alias, x * x, pd.full(shape=[], value=1, dtype="int32"))
    return emit("array_to_tensor", array, axis=1)


SAMPLES = [
    script_case(joined(axis=1), "concatenated", x=X),
    script_case(joined(axis=1, use_stack=True), "stacked", x=X),
    script_case(uneven, x=X, y=floats(2, 1)),
    script_case(overwritten, x=X, y=floats(1, 3)),
    script_case(out_of_order, x=floats(3, dtype="float64")),
    script_case(integers, x=ints(2)),
    script_case(read_at, x=X, position=count(1)),
    script_case(read_at, x=X, position=count(3)).fails("index 3 is out of range for an array of length 3"),
    script_case(copied, x=X),
    *(script_case(chosen_by_a_branch, x=X, c=c) for c in (YES, NO)),
    *(script_case(replaced_in_a_loop, x=X, n=count(n)) for n in (0, 2)),
    script_case(written_two_bodies_deep, x=X, n=count(3)),
    script_case(local_to_a_loop, x=X, n=count(2)),
    script_case(growing_elements, x=X, n=count(2)),
    *(script_case(element(start), "element", x=X) for start in (1, -1)),
    script_case(element_at, x=X, start=setting([-2])),
    script_case(part(-2, 9), "part", x=X),
    script_case(part(2, 1), "part", x=X).fails("selects nothing"),
    script_case(part_up_to, x=X, end=setting([3])),
    pir_program_case("array_alias", written_through_an_alias, x=X),
]


def random_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    start = rng.randint(-4, 1)
    write = rng.choice(
        [
            joined(axis=rng.randrange(len(shape)), use_stack=rng.random() < 0.5),
            element(rng.randint(-4, 2)),
            part(start, rng.choice([3, 9, -1] if start != -1 else [0, 3])),
        ]
    )
    return script_case(write, "random", x=floats(*shape, dtype=rng.choice(["float32", "float64"])))

"""Branches, loops, tensor arrays and stacks, as in `paddle.static.nn.control_flow`."""

import numpy as np

from pirtool.ops.notation.terms import emit, pd
from pirtool.ops.running import loops
from tests.backward_scripts import gradients
from tests.sampling import (
    case,
    floats,
    given,
    ints,
    pir_case,
    pir_program_case,
    program_case,
    setting,
    weight,
)
from tests.scripts import script_case

UNLESS_EMPTY = "the prover does not follow a branch that runs unless a tensor is empty"
YES, NO = setting([True], "bool"), setting([False], "bool")


def count(number):
    return setting([number], "int64")


def used_in_both_arms_and_outside(s, x, y, c):
    picked = s.if_else(c, lambda: s("elementwise_mul", x, y), lambda: s("sin", x))
    return s("elementwise_mul", picked, x)


def lone_block(s, x, c):
    y = s("sin", x)
    with s.when(c):
        s("elementwise_mul", y, x, out=y)
    return y


def blocks_apart(s, x, c):
    a, b = s.variable(), s.variable()
    with s.when(c):
        s.set(a, s("sin", x))
    y = s("cos", x)
    with s.when(s("logical_not", c)):
        s.set(b, s("elementwise_mul", x, y))
    return s.select([b, a], s.mask(c))


def condition_changed_by_its_block(s, x, c):
    y, flag = s("sin", x), s("assign", c)
    with s.when(flag):
        s("logical_not", flag, out=flag)
        s("cos", y, out=y)
    with s.when(s("logical_not", flag)):
        s("elementwise_mul", y, x, out=y)
    return y


def constant_condition(s, x):
    return s.if_else(s.constant(0, "bool"), lambda: s("sin", x), lambda: s("cos", x))


def unless_empty(s, x, y):
    out = s("sin", y)
    with s.when(x, scalar=False):
        s("elementwise_mul", y, s("reduce_sum", x, reduce_all=True), out=out)
    return out


def arms_of_two_shapes(s, x, c):
    return s.if_else(c, lambda: s.op("concat", {"X": [x, s("sin", x)]}), lambda: s("cos", x))


def hidden_outer_variable(s, x, c):
    y, out = s("sin", x), s("cos", x)
    with s.when(c):
        s.block["vars"][y] = {}
        s("elementwise_mul", s("exp", x, out=y), x, out=out)
    return y, out


def select_of_three(s, x, mask):
    return s.select([x, s("sin", x), s("cos", x)], mask)


def selected_and_read_again(s, x, mask):
    """Paddle 3 runs the `exp` in place, on memory that the result of an `if` shares with what it chose."""
    a, b = s("sin", x), s("cos", x)
    return s("sum", [s("exp", s.select([a, b], mask)), a, b])


def select_output(s, x, mask):
    return s.op("select_output", {"X": s("exp", x), "Mask": mask}, [s("sin", x), s("cos", x)])


def captured_values(s, x, w, n):
    y = s("sin", x)
    with s.repeat(n, is_test=True):
        s("tanh", s("elementwise_mul", y, w), out=y)
    return s("elementwise_mul", y, w)


def swap(s, x, n):
    a, b = s("sin", x), s("cos", x)
    with s.repeat(n):
        kept = s("assign", a)
        s.set(a, b)
        s.set(b, kept)
    return s("elementwise_mul", a, s("exp", b))


def growing(s, x, n):
    y = s("sin", x)
    with s.repeat(n):
        s.set(y, s.op("concat", {"X": [s("cos", y), x]}))
    return y


def until_small(s, x):
    y, limit = s("exp", x), s.constant(0.3, "float32")
    with s.loop(large := s("greater_than", s("reduce_sum", y, reduce_all=True), limit)):
        s("scale", s("tanh", y), out=y, scale=0.5)
        s("greater_than", s("reduce_sum", y, reduce_all=True), limit, out=large)
    return y, large


def triangle(s, x, n):
    y = s("sin", x)
    with s.repeat(n) as i:
        scaled = s("elementwise_mul", y, x)
        with s.repeat(i) as j, s.when(s("less_than", j, s.constant(1))):
            s("sin", s("elementwise_add", y, scaled), out=y)
    return y


def first_set_in_a_body(s, x, n):
    with s.repeat(n) as i, s.when(s("less_than", i, s.constant(1))):
        s("sin", x, out="first")
    return "first"


def placeholder(s, x, n):
    y, last = s.constant(1e27, "float32"), s.constant(1e27, "float32")
    with s.repeat(n) as i:
        s.set(y, s("sin", x))
        s.set(last, i)
    return y, last


def placeholder_through_two_loops(s, x, n):
    last = s.constant(1e27, "float32")
    with s.repeat(n), s.repeat(n) as j, s.when(s("less_than", j, s.constant(1))):
        s.set(last, j)
    return last


def sum_from_zero(s, x, n):
    total = s.constant(0, "float32", shape=())
    with s.repeat(n):
        s.set(total, s("sin", s("elementwise_add", x, total)))
    return total


def overwritten_in_bodies(builder, x, n):
    y, steps = pd.sin(x), pd.assign(n)

    def body(i, _):
        emit("increment_", steps, value=2.0)
        loops.branch(pd.less_than(i, 2), lambda: pd.assign_out_(y * x, y) and [], list)

    loops.repeat(n, body)
    return y * x, steps + 1


def shared_condition(builder, x, n):
    start = loops.index(0)
    condition = pd.less_than(start, n)

    def body(state):
        i = pd.increment(state[0])
        return pd.less_than(i, n), [i, pd.sin(state[1])]

    first = loops.while_loop(condition, [start, x], body)[1]
    return loops.while_loop(condition, [start, first], body)[1]


def scanned(builder, x, h):
    def step(state, items):
        following = pd.tanh(state[0] * items[0] + h)
        return [following], [following * items[0]]

    return loops.scan(step, [h], [x], reverse=True)


X = floats(2, 3)
REORDERED = "Paddle reorders ops around a write two bodies deep"
OVERWRITTEN = "Paddle's loop overwrites its first condition"

SAMPLES = [
    *(script_case(used_in_both_arms_and_outside, x=X, y=floats(3), c=c) for c in (YES, NO)),
    *(script_case(lone_block, x=X, c=c) for c in (YES, setting(False, "bool"))),
    *(script_case(blocks_apart, x=X, c=c) for c in (YES, NO)),
    script_case(condition_changed_by_its_block, x=X, c=YES),
    script_case(constant_condition, x=X),
    script_case(unless_empty, x=floats(2), y=floats(3)).skip("normal_form", why=UNLESS_EMPTY),
    script_case(unless_empty, x=floats(0), y=floats(3))
    .skip("normal_form", why=UNLESS_EMPTY)
    .skip("paddle-3.3.1", why="an empty gradient that an `if` yields loses its dtype"),
    script_case(arms_of_two_shapes, x=X, c=YES),
    script_case(hidden_outer_variable, x=X, c=YES),
    script_case(select_of_three, x=X, mask=setting([1])),
    script_case(selected_and_read_again, x=X, mask=setting([1])),
    script_case(select_output, x=X, mask=setting([1])).skip(
        "normal_form", why="the prover does not follow select_output"
    ),
    *(script_case(captured_values, x=X, w=weight(floats(3)), n=count(n)) for n in (0, 3)),
    script_case(swap, x=X, n=count(3)),
    script_case(growing, x=X, n=count(2)),
    script_case(until_small, x=X),
    script_case(triangle, x=X, n=count(3)),
    script_case(first_set_in_a_body, x=X, n=count(2)),
    script_case(placeholder, x=X, n=count(2)),
    script_case(placeholder_through_two_loops, x=X, n=count(2)),
    script_case(sum_from_zero, x=X, n=count(2)),
    script_case(lone_block, x=X, c=setting([True, False], "bool")).fails("must be one bool"),
    case("increment", {"X": floats(1)}, step=0.5),
    case("increment", {"X": ints()}, step=-2.5),
    case("increment", {"X": floats(2)}).fails("must hold one number"),
    pir_case("select_input", setting([1]), X, floats(1, 3)),
    pir_program_case("overwritten_in_a_body", overwritten_in_bodies, x=X, n=count(3))
    .expect(lambda x, n: (np.sin(x) * x**3, 3 * n + 1), why=REORDERED)
    .skip("paddle-3.0.0", "paddle-3.3.1", why=REORDERED),
    pir_program_case("shared_condition", shared_condition, x=X, n=count(2)).expect(
        lambda x, n: np.sin(np.sin(np.sin(np.sin(x)))), why=OVERWRITTEN
    ),
    pir_program_case("scan", scanned, x=floats(3, 2), h=floats(2)),
]


class RandomProgram:
    """Nested branches and loops over three variables and an array."""

    def __init__(self, rng, s, x, y):
        self.rng, self.s, self.x, self.y = rng, s, x, y
        self.variables = [s("sin", x), s("elementwise_mul", x, y), s("assign", x)]
        self.array = s.append(s.array(), x)

    def expression(self):
        s, choice = self.s, self.rng.choice
        a, b = choice([self.x, *self.variables]), choice([self.x, self.y, *self.variables])
        forms = [
            lambda: a,
            lambda: s(choice(["sin", "tanh"]), a),
            lambda: s("sin", s("elementwise_mul", a, b)),
            lambda: s("elementwise_add", a, b),
            lambda: s("scale", a, scale=0.5, bias=0.25),
            lambda: s.read(self.array, s("increment", s("lod_array_length", self.array), step=-1.0)),
        ]
        return choice(forms)()

    def condition(self, counters):
        s, rng = self.s, self.rng
        if rng.random() < 0.3:
            total = s("reduce_sum", rng.choice(self.variables), reduce_all=True)
            return s("greater_than", total, s.constant(0.123, "float32"))
        return s("less_than", rng.choice(counters), s.constant(rng.randint(1, 2)))

    def statements(self, counters, depth):
        s, rng = self.s, self.rng
        for kind in [rng.randrange(7 if depth else 4) for _ in range(rng.randint(1, 2))]:
            if kind < 2:
                s.set(rng.choice(self.variables), self.expression())
            elif kind == 2:
                s.append(self.array, self.expression())
            elif kind == 3:
                s.write(self.array, s.constant(0), self.expression())
            elif kind == 4:
                with s.when(self.condition(counters)):
                    self.statements(counters, depth - 1)
            elif kind == 5:
                arms = [lambda: self.statements(counters, depth - 1) or self.expression()] * 2
                s.set(rng.choice(self.variables), s.if_else(self.condition(counters), *arms))
            else:
                with s.repeat(rng.choice(counters)) as counter:
                    self.statements([*counters, counter], depth - 1)


def random_control_flow_sample(rng):
    def write(s, x, y, n):
        program = RandomProgram(rng, s, x, y)
        with s.repeat(n) as counter:
            program.statements([n, counter], 2)
        program.statements([n], 1)
        joined = [s.joined(program.array, use_stack=True)] if rng.random() < 0.4 else []
        return [*rng.sample(program.variables, rng.randint(1, 3)), *joined]

    return script_case(write, "random", x=X, y=floats(3), n=count(rng.randint(0, 3)))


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


SAMPLES += [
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


def random_array_sample(rng):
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


def there_and_back(builder, x, n):
    """Paddle's own form: a second loop runs for as long as the stack has elements."""
    stack, inlet, outlet = builder.create("cf.stack_create", []).results

    def push(i, state):
        builder.create("cf.tuple_push", [inlet, state[0], i], types=[])
        return [pd.sin(state[0])]

    def pop(state):
        y, i = builder.create("cf.tuple_pop", [outlet], types=[x.type, n.type]).results
        following = state[0] * y + pd.cast(i, dtype=x.dtype)
        return builder.create("cf.has_elements", [stack]).results[0], [following]

    state = loops.repeat(n, push, [x])
    return loops.while_loop(builder.create("cf.has_elements", [stack]).results[0], state, pop)


def pop_from_nothing(builder, x):
    outlet = builder.create("cf.stack_create", []).results[2]
    return builder.create("cf.tuple_pop", [outlet], types=[x.type]).results


SAMPLES += [
    *(
        pir_program_case("there_and_back", there_and_back, x=X, n=count(n)).skip(
            "normal_form", why="the prover does not follow stacks"
        )
        for n in (0, 3)
    ),
    pir_program_case("pop_from_nothing", pop_from_nothing, x=X).fails("the stack is empty"),
]


def random_stack_sample(rng):
    x = floats(
        *[rng.randint(1, 3) for _ in range(rng.randint(1, 3))], dtype=rng.choice(["float32", "float64"])
    )
    return pir_program_case("there_and_back", there_and_back, x=x, n=count(rng.randint(0, 4)))


def mul(s, x, y):
    return s("elementwise_mul", x, y)


def below(s, n, limit):
    return s("less_than", n, s.constant(limit))


def repeated(s, n, first, step):
    h = s("sin", first)
    with s.repeat(n):
        s.set(h, step(h))
    return h


def branch(s, x, w, n):
    return mul(s, s.if_else(below(s, n, 2), lambda: mul(s, s("sin", x), w), lambda: mul(s, x, x)), w)


def constant_branch(s, x, w, n):
    return s.if_else(s.constant(1, "bool"), lambda: mul(s, s("sin", x), w), lambda: s("cos", x))


def unused_result(s, x, w, n):
    """Paddle gives such a result a zero gradient, whether or not its branch ran."""
    unused = s.variable()
    with s.when(below(s, n, 0)):
        s.set(unused, s("cos", x))
    s("fill_any_like", unused, out=f"{unused}@GRAD")
    s.block["vars"][f"{unused}@GRAD"] = {}
    return mul(s, x, w)


def product_unless_empty(s, x, w, n):
    y = s.variable()
    with s.when(x, scalar=False):
        s.set(y, mul(s, s("sin", x), w))
    return y


def selection(s, x, w, n):
    return mul(s, mul(s, s.select([x, w], s.mask(below(s, n, 2))), x), w)


def every_other_backwards(s, x, w, n):
    """`items[::-2]`, which leaves the middle item without a gradient."""
    bounds = {"starts": [2**31 - 1], "ends": [-1], "strides": [-2], "infer_flags": [1]}
    picked = s.op("strided_slice", {"Input": filled(s, x)}, s.array(), axes=[0], **bounds)
    return mul(s, mul(s, s("reduce_sum", s.joined(picked, use_stack=True)), x), w)


def collected(s, x, w, n):
    h, array = s("sin", x), s.array()
    with s.repeat(n):
        s.append(array, following := s("sin", mul(s, h, w)))
        s.set(h, following)
    return mul(s, mul(s, s("reduce_sum", s.joined(array, use_stack=True)), h), w)


def state_in_an_array(s, x, w, n):
    """As `paddle.nn.RNN` keeps it."""
    array = s.append(s.array(), s("sin", x))
    with s.repeat(n):
        last = s.read(array, s("scale", s("lod_array_length", array), bias=-1.0))
        s.append(array, s("sin", mul(s, last, w)))
    return mul(s, s("reduce_sum", s.joined(array, use_stack=True)), w)


def loop(s, x, w, n):
    return mul(s, repeated(s, n, x, lambda h: s("sin", mul(s, h, w))), w)


def second_variable_unused(s, x, w, n):
    a, b = s("sin", x), s("cos", x)
    with s.repeat(n):
        following = mul(s, a, b), mul(s, s("cos", b), w)
        s.set(a, following[0])
        s.set(b, following[1])
    return mul(s, a, w)


def loop_in_loop(s, x, w, n):
    return mul(s, repeated(s, n, x, lambda h: repeated(s, n, h, lambda inner: mul(s, inner, w))), w)


def loop_in_branch(s, x, w, n):
    return s.if_else(below(s, n, 3), lambda: loop(s, x, w, n), lambda: mul(s, x, w))


def branch_in_loop(s, x, w, n, on_the_variable=False):
    h = s("sin", x)
    with s.repeat(n) as counter:
        t = h if on_the_variable else s("cos", h)
        s.set(h, s.if_else(below(s, counter, 1), lambda: mul(s, t, w), lambda: mul(s, s("sin", t), x)))
    return mul(s, h, w)


def branch_on_a_loop_variable(s, x, w, n):
    """The gradient blocks of the arms do not declare h@GRAD, and Paddle loses it."""
    return branch_in_loop(s, x, w, n, on_the_variable=True)


def trained(forward, n, shape=(2,), dtype="float32", spoil=None):
    def write(s, x, w, n, g):
        y = forward(s, x, w, n)
        found = gradients(s, {y: g}, x, w)
        for op in [op for op in s.block["ops"] if op["type"] == "while_grad"]:
            # Paddle makes the zeros for a gradient that is not set from its declaration.
            for name in op["inputs"]["Out@GRAD"]:
                s.block["vars"][name] = s.block["vars"][name] or {"shape": shape, "dtype": dtype}
            if spoil:
                spoil(s, op)
        return y, *found

    x, w, g = (floats(*shape, low=-1.0, high=1.0, dtype=dtype) for _ in range(3))
    sample = script_case(write, forward.__name__, x=x, w=weight(w), n=setting([n], "int64"), g=g)
    if forward in (unused_result, branch, selection, every_other_backwards):
        return sample
    if forward is product_unless_empty:
        return sample.skip("normal_form", why=UNLESS_EMPTY)
    return sample.skip("normal_form", why="the prover does not follow while_grad")


def spoiled(spoil, message):
    return trained(loop, 1, spoil=spoil).fails(message)


def as_array(s, op):
    s.block["vars"][op["attrs"]["original_output_grad"][0].removesuffix("@GRAD")] = {"type": "array"}
    op["inputs"]["Out@GRAD"] = ["g"]


SAMPLES += [
    trained(branch, 0),
    trained(branch, 2),
    trained(constant_branch, 0),
    trained(product_unless_empty, 0),
    trained(unused_result, 0),
    trained(selection, 0),
    trained(every_other_backwards, 0),
    trained(loop, 0),
    trained(loop, 3),
    trained(collected, 3),
    trained(state_in_an_array, 3),
    trained(second_variable_unused, 2),
    trained(loop_in_loop, 2),
    trained(loop_in_branch, 2),
    trained(branch_in_loop, 3),
    trained(branch_on_a_loop_variable, 2),
    spoiled(lambda s, op: op["attrs"].update(is_test=True), "is_test"),
    spoiled(lambda s, op: op["attrs"].update(original_output_grad=[]), "must have 1 names, found 0"),
    spoiled(lambda s, op: op["outputs"]["X@GRAD"].pop(), "variables for 4 inputs"),
    spoiled(lambda s, op: op["inputs"].update(StepScopes="x"), "no earlier while op keeps its scopes in 'x'"),
    spoiled(lambda s, op: s.blocks[-1]["ops"].clear(), "must declare and set 'w@GRAD'"),
    spoiled(as_array, "only in a loop that writes it"),
]


def random_flow_gradient_sample(rng):
    forward = rng.choice([branch, loop, second_variable_unused, loop_in_loop, loop_in_branch, branch_in_loop])
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 2))]
    return trained(forward, rng.randint(0, 3), shape, rng.choice(["float32", "float64"]))


ASSERTING = """
ops:
  - {type: assert, inputs: {Cond: [c], Data: [x]}, attrs: {summarize: 2}}
  - {type: relu, inputs: {X: [x]}, outputs: {Out: [y]}}
fetch: [y]
"""
PRINTED = {f"print_tensor_{part}": False for part in ("name", "type", "shape", "layout", "lod")}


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


SAMPLES += [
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


def weighted_branch(builder, x, w):
    return builder.branch(pd.less_than(pd.sum(x * x, []), 99.0), lambda: [x * w], lambda: [x + w])


SAMPLES += [pir_program_case("a weight in a branch", weighted_branch, x=floats(2), w=weight(floats(2)))]


def random_pop_sample(rng):
    return popped(rng.randint(-4, 3))


# What `to_static` makes of Python's lists, early returns and variables that change their type.

NOT_SET = 1.77113e27


def stepped(start, end, step):
    def stepped_list(s, x):
        bounds = {"starts": [start], "ends": [end], "strides": [step], "infer_flags": [1]}
        return s.joined(s.op("strided_slice", {"Input": filled(s, x, 5)}, s.array(), axes=[0], **bounds))

    return script_case(stepped_list, x=floats(2))


def returned_from_a_loop(s, x, n):
    result = s.constant(NOT_SET, "float32")
    with s.repeat(n) as trip:
        is_found = s("greater_than", trip, s.constant(0))
        s.set(result, s.if_else(is_found, lambda: s("elementwise_add", x, trip), lambda: result))
    return result


def integers_in_a_list_declared_float(s, x, c):
    other = s.array(dtype="int64")
    s.append(other, x)
    chosen = s.if_else(c, s.array, lambda: other, make=s.array)
    return s.joined(s.append(chosen, x))


def arms_that_agree_later(s, x, c):
    whole = s.if_else(
        c, lambda: s("cast", x, in_dtype="float32", out_dtype="int32"), lambda: s("reduce_sum", x)
    )
    total = s("reduce_max", whole, reduce_all=True)
    return s("cast", total, in_dtype="int32", out_dtype="float64")


def wide_condition_in_an_arm(s, x, c):
    def inner():
        return s.if_else(s("greater_than", x, s("sin", x)), lambda: s("cos", x), lambda: x)

    return s.if_else(c, inner, lambda: s("tanh", x))


SAMPLES += [
    stepped(2**31 - 1, -1, -1),
    stepped(0, 2**31 - 1, 2),
    stepped(3, 0, -2),
    stepped(1, -1, 2),
    script_case(returned_from_a_loop, x=ints(2), n=count(3)),
    script_case(integers_in_a_list_declared_float, x=ints(2), c=YES),
    script_case(arms_that_agree_later, x=X, c=YES),
    script_case(arms_that_agree_later, "arms_that_agree_later, the other", x=floats(2, 2), c=NO),
    script_case(wide_condition_in_an_arm, x=X, c=NO),
]


def random_sample(rng):
    return rng.choice(
        [
            random_control_flow_sample,
            random_array_sample,
            random_stack_sample,
            random_flow_gradient_sample,
            random_pop_sample,
        ]
    )(rng)

from pirtool.ops.core import loops
from pirtool.ops.core.terms import emit, pd
from tests.sampling import case, floats, ints, pir_case, pir_program_case, setting, weight
from tests.scripts import script_case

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

SAMPLES = [
    *(script_case(used_in_both_arms_and_outside, x=X, y=floats(3), c=c) for c in (YES, NO)),
    *(script_case(lone_block, x=X, c=c) for c in (YES, setting(False, "bool"))),
    *(script_case(blocks_apart, x=X, c=c) for c in (YES, NO)),
    script_case(condition_changed_by_its_block, x=X, c=YES),
    script_case(constant_condition, x=X),
    script_case(unless_empty, x=floats(2), y=floats(3)),
    script_case(unless_empty, x=floats(0), y=floats(3)).skip(
        "paddle-3.3.1", why="an empty gradient that an `if` yields loses its dtype"
    ),
    script_case(arms_of_two_shapes, x=X, c=YES),
    script_case(hidden_outer_variable, x=X, c=YES),
    script_case(select_of_three, x=X, mask=setting([1])),
    script_case(selected_and_read_again, x=X, mask=setting([1])),
    script_case(select_output, x=X, mask=setting([1])),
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
    pir_program_case("overwritten_in_a_body", overwritten_in_bodies, x=X, n=count(3)).skip(
        "recorded", "paddle-3.0.0", "paddle-3.3.1", why="Paddle reorders ops around a write two bodies deep"
    ),
    pir_program_case("shared_condition", shared_condition, x=X, n=count(2)).skip(
        "recorded", "paddle-3.0.0", "paddle-3.3.1", why="Paddle's loop overwrites its first condition"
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


def random_sample(rng):
    def write(s, x, y, n):
        program = RandomProgram(rng, s, x, y)
        with s.repeat(n) as counter:
            program.statements([n, counter], 2)
        program.statements([n], 1)
        joined = [s.joined(program.array, use_stack=True)] if rng.random() < 0.4 else []
        return [*rng.sample(program.variables, rng.randint(1, 3)), *joined]

    return script_case(write, "random", x=X, y=floats(3), n=count(rng.randint(0, 3)))

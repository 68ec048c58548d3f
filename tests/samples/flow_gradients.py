from tests.backward_scripts import gradients
from tests.sampling import floats, setting, weight
from tests.scripts import script_case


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


def unless_empty(s, x, w, n):
    y = s.variable()
    with s.when(x, scalar=False):
        s.set(y, mul(s, s("sin", x), w))
    return y


def selection(s, x, w, n):
    return mul(s, mul(s, s.select([x, w], s.mask(below(s, n, 2))), x), w)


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
    if forward in (branch, constant_branch, unless_empty, selection, loop):
        return sample
    return sample.skip("gradient", why="three more orders take seconds, and the plain loop has them")


def spoiled(spoil, message):
    return trained(loop, 1, spoil=spoil).fails(message)


def as_array(s, op):
    s.block["vars"][op["attrs"]["original_output_grad"][0].removesuffix("@GRAD")] = {"type": "array"}
    op["inputs"]["Out@GRAD"] = ["g"]


SAMPLES = [
    trained(branch, 0),
    trained(branch, 2),
    trained(constant_branch, 0),
    trained(unless_empty, 0),
    trained(unused_result, 0),
    trained(selection, 0),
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


def random_sample(rng):
    forward = rng.choice([branch, loop, second_variable_unused, loop_in_loop, loop_in_branch, branch_in_loop])
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 2))]
    return trained(forward, rng.randint(0, 3), shape, rng.choice(["float32", "float64"]))

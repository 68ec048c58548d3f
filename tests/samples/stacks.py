from pirtool.ops.core import loops
from pirtool.ops.core.terms import pd
from tests.samples.control_flow import X, count
from tests.sampling import floats, pir_program_case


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


SAMPLES = [
    *(pir_program_case("there_and_back", there_and_back, x=X, n=count(n)) for n in (0, 3)),
    pir_program_case("pop_from_nothing", pop_from_nothing, x=X).fails("the stack is empty"),
]


def random_sample(rng):
    x = floats(
        *[rng.randint(1, 3) for _ in range(rng.randint(1, 3))], dtype=rng.choice(["float32", "float64"])
    )
    return pir_program_case("there_and_back", there_and_back, x=x, n=count(rng.randint(0, 4)))

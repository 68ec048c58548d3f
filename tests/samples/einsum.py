import numpy as np

from pirtool.ops.core.terms import pd
from tests.sampling import case, floats, pir_program_case


def einsum(equation, *shapes, dtype="float32"):
    return case("einsum", {"Operands": [floats(*shape, dtype=dtype) for shape in shapes]}, equation=equation)


def pir_einsum(equation, *shapes):
    data = {f"x{index}": floats(*shape) for index, shape in enumerate(shapes)}
    return pir_program_case(
        f"einsum {equation}", lambda _, **x: pd.einsum(list(x.values()), equation=equation), **data
    )


SAMPLES = [
    einsum("bij,bjk->bik", (2, 3, 4), (2, 4, 2)),
    einsum("bqhd,bkhd->bhqk", (2, 3, 2, 2), (2, 1, 2, 2), dtype="float64"),
    einsum("...ij,...jk->...ik", (2, 1, 2, 3), (2, 3, 2)),
    einsum("i,j->ji", (2,), (3,)),
    einsum("ij,ij->", (2, 3), (2, 3)),
    einsum("ijk,l->ki", (2, 3, 2), (2,)),
    einsum("i...j->j...", (2, 3, 2)),
    einsum("iij->ji", (2, 2, 3)).expect(
        lambda x: np.einsum("iij->ji", x), why="Paddle 2.6 fails on this diagonal"
    ),
    einsum("ii->", (3, 3)),
    einsum("kj, ji", (2, 3), (3, 4)).expect(
        lambda x, y: np.einsum("kj,ji", x, y), why="Paddle spells out the output before it builds the op"
    ),
    pir_einsum("bij,bjk->bik", (1, 2, 3), (2, 3, 2)),
    pir_einsum("ij,jk->ik", (2, 1), (3, 2)),
    einsum("ij,jk->ik", (2, 3), (4, 2)).fails("sizes of 'j' differ"),
    einsum("ijk->i", (2, 3)).fails("do not fit rank 2"),
    einsum("ij->k", (2, 3)).fails("must be in an input"),
    einsum("i,i,i->", (2,), (2,), (2,)).fails("one or two operands"),
]


def random_sample(rng):
    sizes = {label: rng.randint(1, 3) for label in "abcde"}
    draw = rng.choices if rng.random() < 0.25 else rng.sample
    inputs = ["".join(draw("abcde", k=rng.randint(1, 3))) for _ in range(rng.choice([1, 2, 2]))]
    used = sorted(set("".join(inputs)))
    output = "".join(rng.sample(used, rng.randint(0, len(used))))
    shapes = [[sizes[label] for label in labels] for labels in inputs]
    if rng.random() < 0.3:
        inputs, output = [f"...{labels}" for labels in inputs], f"...{output}"
        shapes = [rng.choice([[], [1], [2]]) + shape for shape in shapes]
        return einsum(f"{','.join(inputs)}->{output}", *shapes)
    return rng.choice([einsum, pir_einsum])(f"{','.join(inputs)}->{output}", *shapes)

import math

from tests.sampling import case, fixed, floats, ints, weight


def product(type, x, y, dtype="float32", **attrs):
    draw = floats if dtype.startswith("float") else ints
    return case(type, {"X": draw(*x, dtype=dtype), "Y": draw(*y, dtype=dtype)}, **attrs)


SAMPLES = [
    product("matmul_v2", (2, 3), (3, 4)),
    product("matmul_v2", (2, 2, 3), (4, 3), trans_y=True),
    product("matmul_v2", (2, 1, 3, 2), (3, 3, 4), "float64", trans_x=True),
    product("matmul_v2", (3, 2), (2, 4, 3), trans_x=True, trans_y=True),
    product("matmul_v2", (3,), (3,), trans_x=True),
    product("matmul_v2", (3,), (2, 3, 4)),
    product("matmul_v2", (2, 4, 3), (3,), trans_y=True),
    product("matmul_v2", (2, 3), (3, 2), "int64"),
    product("matmul_v2", (2, 3), (4, 2)).fails("inner dimensions"),
    product("matmul", (2, 3, 2), (2, 4, 3), transpose_X=True, transpose_Y=True, alpha=0.125),
    product("matmul", (3,), (3,)),
    product("matmul", (3,), (2,), transpose_X=True, transpose_Y=True),
    product("matmul", (2, 2, 3), (3,)),
    product("matmul", (2, 3, 1, 2), (6, 2, 2)),
    product("mul", (2, 3, 2), (6, 4)),
    product("mul", (2, 3, 4), (2, 2, 3, 2), x_num_col_dims=2, y_num_col_dims=2),
    product("mul", (2, 3), (3, 2), x_num_col_dims=2).fails("must be from 1 to 1"),
    case("fc", {"Input": floats(2, 3, 2), "W": weight(floats(6, 4)), "Bias": weight(floats(4))}),
    case(
        "fc",
        {"Input": floats(2, 3, 2), "W": floats(2, 4), "Bias": floats(1, 4)},
        in_num_col_dims=2,
        activation_type="relu",
    ),
    case("fc", {"Input": floats(2, 3), "W": fixed(floats(7, 6))}, padding_weights=True),
    case("fc", {"Input": floats(2, 3), "W": floats(3, 2)}, activation_type="tanh").fails("must be one of"),
    product("bmm", (2, 3, 2), (2, 2, 4)),
    product("bmm", (2, 3, 2), (1, 2, 4)).fails("batch sizes differ"),
    case("mv", {"X": floats(2, 3), "Vec": floats(3)}),
    product("dot", (3,), (3,)),
    product("dot", (2, 3), (2, 3), "int32"),
    case("addmm", {"Input": floats(4), "X": floats(2, 3), "Y": floats(3, 4)}, Beta=0.5, Alpha=-2.0),
    case("addmm", {"Input": floats(2, 1), "X": floats(2, 3), "Y": floats(3, 4)}),
    product("kron", (2, 3), (2, 2)),
    product("kron", (2,), (2, 1, 3)),
    product("kron", (2, 2), ()),
    product("cross", (2, 3, 3), (2, 3, 3)),
    product("cross", (3, 3), (3, 3), "int64", dim=-1),
    product("cross", (2, 3), (2, 3), dim=0).fails("must have size 3"),
    case(
        "bilinear_tensor_product",
        {"X": floats(2, 3), "Y": floats(2, 2), "Weight": floats(4, 3, 2), "Bias": floats(1, 4)},
    ),
]


def random_sample(rng):
    def sizes(low, high):
        return [rng.randint(1, 3) for _ in range(rng.randint(low, high))]

    def operand(batch, rows, columns, transpose):
        return [*batch, columns, rows] if transpose else [*batch, rows, columns]

    def data(**shapes):
        return {slot: floats(*shape, dtype=dtype) for slot, shape in shapes.items()}

    dtype = rng.choice(["float32", "float64"])
    (m, k, n), batch, inner = sizes(3, 3), sizes(0, 2), sizes(1, 2)
    tx, ty = rng.random() < 0.5, rng.random() < 0.5
    left, right = ([rng.choice([size, 1]) for size in batch[rng.randint(0, 1) :]] for _ in "xy")
    x, y = (rng.choice([shape, shape, [k]]) for shape in (operand(left, m, k, tx), operand(right, k, n, ty)))
    old_x = rng.choice([operand(rng.choice([batch, []]), m, k, tx)] * 2 + [[k]] * (not tx))
    old_y = rng.choice([operand(rng.choice([batch, []]), k, n, ty)] * 2 + [[k]] * (not ty))
    rows, depth, triple = [*batch, m], math.prod(inner), rng.sample([*batch, 3], len(batch) + 1)
    return rng.choice(
        [
            *[product("matmul_v2", x, y, dtype, trans_x=tx, trans_y=ty)] * 3,
            *[product("matmul", old_x, old_y, dtype, transpose_X=tx, transpose_Y=ty, alpha=0.3)] * 2,
            product(
                "mul", rows + inner, inner + sizes(1, 2), x_num_col_dims=len(rows), y_num_col_dims=len(inner)
            ),
            case(
                "fc",
                data(Input=rows + inner, W=[depth, n], Bias=[n]),
                in_num_col_dims=len(rows),
                activation_type=rng.choice(["", "relu"]),
            ),
            product("bmm", [2, m, k], [2, k, n], dtype),
            product("dot", inner, inner, dtype),
            case(
                "addmm", data(Input=rng.choice([[n], [1, n], [m, 1], [m, n]]), X=[m, k], Y=[k, n]), Beta=0.3
            ),
            product("kron", sizes(0, 3), sizes(0, 3), dtype),
            product("cross", triple, triple, dtype, dim=rng.choice([9, triple.index(3) - len(triple)])),
            case("bilinear_tensor_product", data(X=[m, k], Y=[m, n], Weight=[depth, k, n])),
        ]
    )

"""Linear algebra, as in `paddle.linalg`."""

import math
from functools import partial

import numpy as np

from pirtool.ops.formulas.matrix_stacks import adjoint, as_row
from pirtool.ops.notation.terms import emit, pd
from tests.complex_samples import NO_COMPLEX_KERNEL, complexes, dominant
from tests.sampling import (
    Data,
    bools,
    case,
    fixed,
    floats,
    given,
    ints,
    pir_case,
    pir_program_case,
    setting,
    weight,
)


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


def random_product_sample(rng):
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


def einsum(equation, *shapes, dtype="float32"):
    return case("einsum", {"Operands": [floats(*shape, dtype=dtype) for shape in shapes]}, equation=equation)


def pir_einsum(equation, *shapes):
    data = {f"x{index}": floats(*shape) for index, shape in enumerate(shapes)}
    return pir_program_case(
        f"einsum {equation}", lambda _, **x: pd.einsum(list(x.values()), equation=equation), **data
    )


SAMPLES += [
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


def random_einsum_sample(rng):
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


AMBIGUOUS = "only the sizes tell one matrix from a batch of vectors"


def dominant_matrices(*shape, dtype="float32"):
    """Well-conditioned matrices. Either triangle, mirrored, is positive definite."""
    return Data(lambda rng: (rng.uniform(-1, 1, shape) + shape[-1] * 2 * np.eye(shape[-1])).astype(dtype))


SAMPLES += [
    case("tril_triu", {"X": floats(2, 3, 4)}, lower=True, diagonal=-1),
    case("tril_triu", {"X": floats(3, 2)}, diagonal=1),
    case("tril_triu", {"X": bools(3, 3)}),
    case("tril_triu", {"X": floats(3)}).fails("rank 2 or more"),
    case("diagonal", {"Input": floats(3, 3)}, offset=-1),
    case("diagonal", {"Input": floats(4, 2, 3)}, offset=1, axis1=-1, axis2=0),
    case("diagonal", {"Input": floats(3, 3)}, axis1=1).fails("must differ"),
    case("trace", {"Input": floats(2, 3, 4)}, offset=-1, axis1=-2, axis2=-1),
    case("trace", {"Input": ints(3, 2, dtype="int32")}),
    case("trace", {"Input": floats(3, 4)}, offset=1, axis1=1, axis2=0),
    pir_case("trace", floats(3, 4), offset=1, axis1=1, axis2=0),
    case("diag_embed", {"Input": floats(2, 3)}, offset=1, dim1=2, dim2=0),
    case("diag_v2", {"X": floats(3)}, offset=-1, padding_value=2.5),
    case("diag_v2", {"X": floats()}),
    case("diag_v2", {"X": ints(2, 4)}, offset=1),
    case("inverse", {"Input": dominant_matrices(2, 3, 3)}),
    case("inverse", {"Input": given([[1, 2], [2, 4]])}).fails("must be invertible"),
    *(
        case(type, {"Input": given(matrices)})
        for type in ("inverse", "determinant")
        for matrices in (np.eye(4)[[[1, 2, 3, 0], [3, 2, 1, 0]]], [[1e-9, 1], [1, 1]])
    ),
    case("inverse", {"Input": given([[1, 1e9], [1, 1]])}),
    case("determinant", {"Input": given([[1, 1e9], [1, 1]])}).skip(
        "gradient", why="no one step suits all the elements"
    ),
    case("inverse", {"Input": floats(2, 3)}).fails("rows and columns differ"),
    case("solve", {"X": dominant_matrices(2, 1, 3, 3), "Y": floats(1, 2, 3, 2)}),
    case("solve", {"X": dominant_matrices(3, 3, dtype="float64"), "Y": floats(3, dtype="float64")}),
    case("solve", {"X": dominant_matrices(2, 3, 3), "Y": floats(2, 3)}),
    case("solve", {"X": dominant_matrices(2, 3, 3), "Y": floats(3, 2)}).skip("unknown", why=AMBIGUOUS),
    case("determinant", {"Input": floats(2, 3, 3)}),
    case("determinant", {"Input": dominant_matrices(7, 7, dtype="float64")}),
    pir_case("det", given([[1, 2], [2, 4]])).skip("unknown", why="its gradient needs a known size"),
    case("cholesky", {"X": dominant_matrices(2, 3, 3)}),
    case("cholesky", {"X": dominant_matrices(3, 3, dtype="float64")}, upper=True),
    case("cholesky", {"X": given([[1, 2], [2, 1]])}).fails("positive definite"),
]


def random_matrix_sample(rng):
    def sizes(low, high):
        return [rng.randint(1, 4) for _ in range(rng.randint(low, high))]

    dtype, shape, batch = rng.choice(["float32", "float64"]), sizes(2, 4), sizes(0, 2)
    draw = rng.choice([lambda *s: floats(*s, dtype=dtype)] * 3 + [ints])
    first, second = (axis - rng.choice([0, len(shape)]) for axis in rng.sample(range(len(shape)), 2))
    offset, size = rng.randint(1 - shape[first], shape[second] - 1), rng.randint(1, 4)
    square = dominant_matrices(*batch, size, size, dtype=dtype)
    sides = floats(
        *rng.choice([[size], [*batch, size], [*batch, size, 2], [2, *batch, size, 5]]), dtype=dtype
    )
    return rng.choice(
        [
            case("tril_triu", {"X": draw(*shape)}, diagonal=rng.randint(-4, 4), lower=rng.random() < 0.5),
            case("diagonal", {"Input": draw(*shape)}, offset=offset, axis1=first, axis2=second),
            case("trace", {"Input": draw(*shape)}, offset=offset, axis1=first, axis2=second),
            case("diag_embed", {"Input": draw(*shape[1:])}, offset=offset, dim1=first, dim2=second),
            case("diag_v2", {"X": draw(size)}, offset=offset, padding_value=rng.choice([0.0, 2.5])),
            case("diag_v2", {"X": draw(shape[first], shape[second])}, offset=offset),
            case("inverse", {"Input": square}),
            case("solve", {"X": square, "Y": sides}),
            case("determinant", {"Input": square}),
            case("cholesky", {"X": square}, upper=rng.random() < 0.5),
        ]
    )


GRADED = given([[[3, 0, 0], [0, -0.5, 0], [0, 0, 1e-3]], [[1, 2, 3], [2, 4, 6], [3, 6, 9]]])


def spectral_norm(shape, dim, dtype="float32", **attrs):
    rest = 1
    for axis, size in enumerate(shape):
        rest *= size if axis != dim else 1
    sizes = {"Weight": shape, "U": [shape[dim]], "V": [rest]}
    return case(
        "spectral_norm", {slot: floats(*s, dtype=dtype) for slot, s in sizes.items()}, dim=dim, **attrs
    )


SAMPLES += [
    case("matrix_power", {"X": floats(2, 3, 3, low=-1, high=1)}, n=5),
    case("matrix_power", {"X": dominant(3, 3, dtype="float64")}, n=-2),
    case("matrix_power", {"X": floats(2, 2, 2)}, n=0),
    case("matrix_power", {"X": floats(2, 2)}, n=1),
    case("matrix_power", {"X": floats(2, 3)}, n=2).fails("rows and columns differ"),
    case("matrix_rank", {"X": GRADED}),
    case("matrix_rank", {"X": GRADED}, tol=0.1, use_default_tol=False, hermitian=True),
    case("matrix_rank", {"X": GRADED, "TolTensor": given([1.0, 20.0])}, use_default_tol=False),
    case("matrix_rank", {"X": floats(2, 1, 2, 4, dtype="float64")}),
    pir_case("matrix_rank_atol_rtol", GRADED, given(0.01), given([0.2, 0.5])),
    pir_case("matrix_rank_atol_rtol", GRADED, given([0.01, 0.0]), None, hermitian=True),
    case("slogdeterminant", {"Input": floats(2, 3, 3)}),
    case("slogdeterminant", {"Input": floats(3, 3, dtype="float64")}),
    pir_case("slogdet", complexes(2, 2, dtype="complex128")).skip("way_back", why=NO_COMPLEX_KERNEL),
    pir_case("slogdet_v2", floats(2, 3, 3)),
    case("multi_dot", {"X": [floats(2, 3), floats(3, 4), floats(4, 2), floats(2)]}),
    case("multi_dot", {"X": [floats(3), floats(3, 2)]}),
    case("multi_dot", {"X": [floats(3), floats(3)]}),
    case("multi_dot", {"X": [floats(2, 3), floats(3), floats(3, 2)]}).fails("operand 1 must have rank 2"),
    pir_case("baddbmm", floats(2, 1, 2), floats(2, 3, 4), floats(2, 4, 2), beta=0.5, alpha=-2.0),
    pir_case("baddbmm", floats(1, 2), floats(2, 3, 4), floats(2, 4, 2)),
    case("renorm", {"X": floats(2, 4, 3)}, p=2.0, axis=1, max_norm=2.75),
    case("renorm", {"X": floats(3, 4, dtype="float64")}, p=3.0, axis=1, max_norm=1.5),
    case("renorm", {"X": floats(4)}, p=1.0, axis=0, max_norm=1.0),
    spectral_norm([2, 3, 2], 1, power_iters=2, eps=1e-3),
    spectral_norm([3, 2], 0, "float64", power_iters=0),
]


def random_matrix_function_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(rng.randint(2, 4))]
    dtype, size = rng.choice(["float32", "float64"]), rng.randint(1, 4)
    x, square = floats(*shape, dtype=dtype), dominant(*shape[2:], size, size, dtype=dtype)
    chain = [floats(*shape[start : start + 2], dtype=dtype) for start in range(len(shape))]
    return rng.choice(
        [
            case("matrix_power", {"X": square}, n=rng.randint(-3, 4)),
            case("matrix_rank", {"X": x}, tol=1.0, use_default_tol=rng.random() < 0.5),
            case("slogdeterminant", {"Input": square}),
            case("multi_dot", {"X": chain}),
            case("renorm", {"X": x}, p=rng.choice([1.0, 2.0, 2.5]), axis=rng.randrange(2), max_norm=2.0),
            spectral_norm(shape, rng.randint(0, 1), dtype, power_iters=rng.randint(1, 3)),
        ]
    )


X = {"X": floats(2, 3, 2)}
ORDERS = [0.0, 1.0, 2.0, 3.0, 4.0, 0.5, -1.5, math.inf, -math.inf]
PADDLES = ("paddle-2.6.2", "paddle-3.0.0", "paddle-3.3.1")

SAMPLES += [
    *(case("p_norm", X, porder=order, axis=1) for order in ORDERS),
    case("p_norm", X, asvector=True, keepdim=True, epsilon=0.5),
    case("p_norm", {"X": floats(3, dtype="float64")}, porder=3.0),
    case("p_norm", {"X": given([[0, 0], [3, 4]])}),
    case("p_norm", X, axis=3).fails("out of range"),
    pir_case("p_norm", floats(2, 3), porder=1.0, axis=0, asvector=True),
    pir_case("p_norm", floats(), porder=1.0)
    .expect(np.abs, why="Paddle 3.3 gives 0 for a 0-D tensor")
    .skip("paddle-3.0.0", "paddle-3.3.1", why="they refuse a 0-D tensor or give 0"),
    case("frobenius_norm", X, dim=[-2, -1], keep_dim=True),
    case("frobenius_norm", X, reduce_all=True),
    case("frobenius_norm", X, dim=setting([0, 2], "int64")),
    case("dist", {"X": floats(2, 3), "Y": floats(3)}),
    case("dist", {"X": floats(2, 1), "Y": floats(2, 3)}, p=math.inf),
    case("squared_l2_norm", X),
    case("norm", X, "Out Norm", axis=1),
    case("norm", {"X": given([[0, 0], [3, 4]])}, axis=-1, epsilon=0.25, is_test=True),
    case("clip_by_norm", X, max_norm=1.5),
    case("clip_by_norm", X, max_norm=50.0),
    case("clip_by_norm", {"X": given([0, 0, 0])}, max_norm=1.0),
    case("clip_by_norm", {"X": floats(5, low=1, dtype="float64")}, max_norm=0.5).expect(
        lambda x: x * 0.5 / np.linalg.norm(x), why="Paddle has no float64 kernel"
    ),
    case("clip_by_norm", X, max_norm=0.0).fails("must be above 0"),
]


def random_norm_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 4))]
    rank, dtype = len(shape), rng.choice(["float32", "float64"])
    x, axis = floats(*shape, dtype=dtype), rng.randrange(-rank, rank)
    order, keep, everything = rng.choice(ORDERS), rng.random() < 0.5, rng.random() < 0.3
    other = floats(*(rng.choice([size, 1]) for size in shape[rng.randint(0, rank) :]), dtype=dtype)
    axes = rng.sample(range(rank), rng.randint(0, rank))
    return rng.choice(
        [
            case("p_norm", {"X": x}, porder=order, axis=axis, keepdim=keep, asvector=everything),
            pir_case("p_norm", x, porder=order, axis=axis, keepdim=keep, asvector=everything),
            case("frobenius_norm", {"X": x}, dim=axes, keep_dim=keep, reduce_all=everything),
            case("dist", {"X": x, "Y": other}, p=order),
            case("squared_l2_norm", {"X": x}),
            case("norm", {"X": floats(2, *shape, dtype=dtype)}, "Out Norm", axis=axis, epsilon=0.01),
            case("clip_by_norm", {"X": floats(*shape)}, max_norm=rng.uniform(0.5, 4)),
        ]
    )


ARBITRARY = "the result holds an arbitrary phase or basis, which has no gradient"
EIGEN = "Eigenvalues Eigenvectors"


def doubles(*shape):
    return floats(*shape, dtype="float64")


def polar_factor(_, x):
    u, s, vh = emit("svd", x)
    return pd.matmul(u, vh), s


def leading_vectors(_, x):
    u, _, vh = emit("svd", x, full_matrices=True)
    return pd.matmul(pd.slice(u, [0], [2], axes=[1], infer_flags=[1], decrease_axis=[]), vh)


def hermitian_sine(_, x):
    values, vectors = emit("eigh", x, UPLO="U")
    return pd.matmul(vectors * as_row(pd.cast(pd.sin(values), dtype=x.dtype)), adjoint(vectors))


def magnitudes(_, x):
    values, vectors = emit("eig", x)
    return values, pd.abs(vectors)


def only_in_paddle3(sample):
    return sample.skip("way_back", "paddle-3.0.0", why=NO_COMPLEX_KERNEL)


SAMPLES += [
    case("svd", {"X": floats(2, 4, 2)}, "U S VH"),
    case("svd", {"X": doubles(2, 3)}, "U S VH"),
    case("svd", {"X": doubles(3, 3)}, "U S VH", full_matrices=True),
    case("svd", {"X": floats(2, 4)}, "U S VH", full_matrices=True).skip("gradient", why=ARBITRARY),
    case("svd", {"X": floats(3)}, "S").fails("rank 2 or more"),
    case("svd", {"X": given([[1, float("nan")], [0, 1]])}, "S").fails("LAPACK failed"),
    pir_program_case("leading singular vectors", leading_vectors, x=doubles(3, 2)),
    only_in_paddle3(pir_program_case("complex svd", polar_factor, x=complexes(2, 3, dtype="complex128"))),
    pir_case("svdvals", floats(2, 3, 2)),
    case("qr", {"X": floats(2, 4, 2)}, "Q R"),
    case("qr", {"X": doubles(2, 4)}, "Q R", mode="complete"),
    case("qr", {"X": floats(3, 2)}, "Q R", mode="complete").skip("gradient", why=ARBITRARY),
    case("qr", {"X": doubles(3, 3)}, "R", mode="r"),
    case("qr", {"X": floats(3, 3)}, "R", mode="raw").fails("mode must be one of"),
    only_in_paddle3(pir_case("qr", complexes(3, 2, dtype="complex128"))),
    case("eigh", {"X": floats(2, 3, 3)}, EIGEN),
    case("eigh", {"X": doubles(3, 3)}, EIGEN, UPLO="U"),
    case("eigh", {"X": complexes(3, 3)}, EIGEN).skip("gradient", why=ARBITRARY),
    case("eigh", {"X": floats(2, 3)}).fails("rows and columns differ"),
    pir_program_case("complex eigh", hermitian_sine, x=complexes(3, 3, dtype="complex128")),
    case("eigvalsh", {"X": floats(2, 3, 3)}, UPLO="U", is_test=True),
    case("eigvalsh", {"X": doubles(3, 3)}, EIGEN),
    case("eig", {"X": given([[1, 2, 0], [0.5, -2, 1], [0.2, 1, 4]], "float64")}, EIGEN),
    case("eig", {"X": floats(2, 3, 3)}, EIGEN).skip("gradient", why=ARBITRARY),
    pir_program_case("complex eig", magnitudes, x=complexes(3, 3, dtype="complex128")),
    case("eigvals", {"X": doubles(2, 4, 4)}),
    case("eigvals", {"X": complexes(3, 3)}),
]


def random_decomposition_sample(rng):
    batch = [rng.randint(1, 2) for _ in range(rng.randint(0, 2))]
    rows, columns, dtype = rng.randint(1, 5), rng.randint(1, 5), rng.choice(["float32", "float64"])
    x, square = floats(*batch, rows, columns, dtype=dtype), floats(*batch, rows, rows, dtype=dtype)
    return rng.choice(
        [
            case("svd", {"X": x}, "U S VH"),
            case("qr", {"X": x}, "Q R"),
            case("qr", {"X": x}, "R", mode=rng.choice(["r", "complete"])),
            case("eigh", {"X": square}, EIGEN, UPLO=rng.choice("LU")),
            case("eig", {"X": square}, EIGEN).skip("gradient", why=ARBITRARY),
            case("eigvals", {"X": square}),
        ]
    )


NO_RULE = "Paddle has no gradient for it either"


def lstsq(x, y, outputs, **attrs):
    return case("lstsq", {"X": x, "Y": y}, outputs, **attrs).skip("gradient", why=NO_RULE)


def residuals(driver, _, x, y):
    return emit("lstsq", x, y, 1e-4, driver=driver)[:2]


def pivots(*rows):
    return given(rows[0] if len(rows) == 1 else rows, "int32")


EVERYTHING = "Solution Residuals Rank SingularValues"

SAMPLES += [
    case("triangular_solve", {"X": dominant(2, 1, 3, 3), "Y": floats(2, 3, 2)}),
    case("triangular_solve", {"X": dominant(3, 3), "Y": floats(3, 1)}, upper=False, transpose=True),
    case("triangular_solve", {"X": floats(3, 3), "Y": floats(2, 3, 2)}, upper=False, unitriangular=True),
    case("triangular_solve", {"X": floats(3, 3), "Y": floats(2, 2)}).fails("rows in x and y differ"),
    pir_case("triangular_solve", dominant(2, 2, dtype="complex64"), complexes(2, 3), transpose=True).skip(
        "way_back", why=NO_COMPLEX_KERNEL
    ),
    case("cholesky_solve", {"X": floats(2, 3, 2), "Y": dominant(3, 3)}),
    case("cholesky_solve", {"X": floats(3, 1), "Y": dominant(2, 3, 3)}, upper=True),
    case("lu", {"X": floats(2, 3, 3)}, "Out Pivots Infos"),
    case("lu", {"X": floats(4, 2, dtype="float64")}, "Out Pivots Infos"),
    case("lu", {"X": floats(2, 4, dtype="float64")}, "Out Pivots"),
    case("lu", {"X": given([[1, 2], [2, 4]])}, "Out Infos").skip("gradient", why="the matrix is singular"),
    pir_case("lu", floats(2, 2), pivot=False).fails("'pivot' is supported only as true"),
    pir_case("lu", complexes(3, 3)).skip("way_back", "paddle-3.0.0", why=NO_COMPLEX_KERNEL),
    case("lu_unpack", {"X": floats(2, 3, 2), "Pivots": pivots([3, 3], [2, 3])}, "Pmat L U"),
    case("lu_unpack", {"X": floats(2, 3), "Pivots": pivots([2, 2])}, "L U", unpack_pivots=False),
    case("lu_unpack", {"X": floats(3, 3), "Pivots": pivots([2, 3, 3])}, unpack_ludata=False),
    case("lu_unpack", {"X": floats(2, 2), "Pivots": pivots([0, 2])}).fails("each pivot must be from 1"),
    pir_case("lu_solve", floats(3, 2), dominant(3, 3), pivots([2, 3, 3]), trans="N"),
    pir_case("lu_solve", floats(2, 3, 1), dominant(2, 3, 3), pivots([3, 3, 3], [2, 3, 3]), trans="T"),
    lstsq(floats(2, 4, 2), floats(2, 4, 3), EVERYTHING, driver="gelsd", rcond=1e-6),
    lstsq(floats(2, 4), floats(2, 1), EVERYTHING, driver="gelss", rcond=1e-6),
    lstsq(floats(4, 3, dtype="float64"), floats(4, 2, dtype="float64"), "Solution Residuals"),
    lstsq(floats(2, 3), floats(2, 2), "Solution Residuals"),
    lstsq(
        given([[1, 2], [2, 4], [3, 6]]), floats(3, 1), "Solution Residuals Rank", driver="gelsy", rcond=1e-4
    ),
    lstsq(
        given([[1, 2], [2, 4], [3, 6]]), floats(3, 1), "Solution Residuals Rank", driver="gelsd", rcond=1e-4
    ),
    *(
        pir_program_case(f"residuals of {driver}", partial(residuals, driver), x=x, y=floats(3, 2)).skip(
            "gradient", why=NO_RULE
        )
        for driver, x in (("gelsy", floats(3, 2)), ("gelss", floats(3, 2)), ("gelsd", given([[1, 2]] * 3)))
    ),
]


def random_solver_sample(rng):
    def flag():
        return rng.random() < 0.5

    batch = [rng.randint(1, 2) for _ in range(rng.randint(0, 2))]
    rows, columns, dtype = rng.randint(1, 4), rng.randint(1, 4), rng.choice(["float32", "float64"])
    square, x = dominant(*batch, rows, rows, dtype=dtype), floats(*batch, rows, columns, dtype=dtype)
    swaps = [rng.randint(step + 1, rows) for step in range(min(rows, columns))]
    driver = rng.choice(["gels", "gelsy", "gelsd", "gelss"])
    return rng.choice(
        [
            case(
                "triangular_solve",
                {"X": square, "Y": x},
                upper=flag(),
                transpose=flag(),
                unitriangular=flag(),
            ),
            case("cholesky_solve", {"X": x, "Y": square}, upper=flag()),
            case("lu", {"X": x}, "Out Pivots Infos"),
            case("lu_unpack", {"X": floats(rows, columns), "Pivots": pivots(swaps)}, "Pmat L U"),
            lstsq(
                dominant(2, rows, 3),
                floats(2, rows, columns),
                "Solution Residuals",
                driver=driver,
                rcond=1e-6,
            ),
        ]
    )


def random_sample(rng):
    return rng.choice(
        [
            random_product_sample,
            random_einsum_sample,
            random_matrix_sample,
            random_matrix_function_sample,
            random_norm_sample,
            random_decomposition_sample,
            random_solver_sample,
        ]
    )(rng)

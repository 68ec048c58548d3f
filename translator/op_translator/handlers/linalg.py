"""Linear algebra, as in `paddle.linalg`."""

from collections.abc import Sequence

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import product, shapes_compatible
from pirtool.ops.formulas.matrix_stacks import newest_residuals, residuals_differ, residuals_if_tall
from pirtool.ops.notation.algebra import dim, dims
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.pir.linalg.einsum import Equation, Labelled, parse_equation
from pirtool.ops.symbols.shapes import axis_index, expect_choice, expect_rank
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# The older products all become `matmul`, with as little reshaping as their shapes allow.


_FC_PADDING = 4
"""The rows and columns that `padding_weights` says were appended to the weight."""


@forward("matmul")
def matmul(op: LegacyOp) -> None:
    x, y = op.input("X"), op.input("Y")
    transpose_x, transpose_y = op.attr("transpose_X"), op.attr("transpose_Y")
    # PIR ignores the flag of a vector. Here it turns a row into a column, unless that changes nothing.
    if x.rank == 1 and transpose_x and x.shape != (1,):
        x = pd.unsqueeze(x, [0])
    if y.rank == 1 and transpose_y and y.shape != (1,):
        y = pd.unsqueeze(y, [1])
    if _batches_only_pair_up(x, y):
        y = pd.reshape(y, dims(x)[:-2] + dims(y)[-2:])
    out = pd.matmul(x, y, transpose_x=transpose_x and x.rank > 1, transpose_y=transpose_y and y.rank > 1)
    op.bind("Out", out if op.attr("alpha") == 1 else out * op.attr("alpha"))


def _batches_only_pair_up(x: Term, y: Term) -> bool:
    """Return whether two batches hold equally many matrices in different shapes. The result takes x's."""
    left, right = x.shape[:-2], y.shape[:-2]
    if not left or not right or shapes_compatible(left, right):
        return False
    counts = product(left), product(right)
    return counts[0] == counts[1] or (None in counts and 1 not in counts and len(left) != len(right))


def _merged(x: Term, start: int, stop: int) -> Term:
    return x if stop - start == 1 else pd.flatten(x, start_axis=start, stop_axis=stop - 1)


def _rows(x: Term, op: LegacyOp, attr: str) -> Term:
    """Return `x` with the axes from `attr` on made into one."""
    split = op.attr(attr)
    require(1 <= split < x.rank, f"{attr} must be from 1 to {x.rank - 1}, found {split}")
    return _merged(x, split, x.rank)


@forward("mul")
def mul(op: LegacyOp) -> None:
    y, split = op.input("Y"), op.attr("y_num_col_dims")
    matrix = _merged(_rows(y, op, "y_num_col_dims"), 0, split)
    out = pd.matmul(_rows(op.input("X"), op, "x_num_col_dims"), matrix)
    op.bind("Out", out if y.rank == split + 1 else pd.reshape(out, dims(out)[:-1] + dims(y)[split:]))


@forward("fc")
def fc(op: LegacyOp) -> None:
    weight, bias, activation = op.input("W"), op.optional("Bias"), op.attr("activation_type")
    expect_rank(weight.tensor_type, 2, "W")
    expect_choice(activation, ("", "relu"), "activation_type")
    if op.attr("padding_weights"):
        ends = [dim(weight, axis) - _FC_PADDING for axis in (0, 1)]
        weight = pd.slice(weight, [0, 0], ends, axes=[0, 1], infer_flags=[1, 1], decrease_axis=[])
    out = pd.matmul(_rows(op.input("Input"), op, "in_num_col_dims"), weight)
    if bias is not None:
        out = out + bias
    op.bind("Out", pd.relu(out) if activation else out)


# Paddle 2.6 broadcasts only under an ellipsis. Paddle 3 has no ellipsis, and broadcasts any label.
#
# Both fail on some repeated labels, so diagonals are taken beforehand.


@forward("einsum")
def einsum(op: LegacyOp) -> None:
    operands = op.inputs("Operands")
    equation = parse_equation(op.attr("equation"), [operand.rank for operand in operands])
    plain = [Labelled(*pair).without_repeats() for pair in zip(operands, equation.inputs, strict=True)]
    equation = Equation(tuple(operand.labels for operand in plain), equation.output)
    op.bind("Out", pd.einsum([operand.term for operand in plain], equation=str(equation)))
    op.bind("XShape", operands)  # for einsum_grad


@reverse("einsum")
def einsum_back(op: PirOp) -> tuple[Term, ...]:
    operands = op.operand("x")
    equation = parse_equation(op.attrs["equation"], [operand.rank for operand in operands])
    has_repeats = any(len(set(labels)) < len(labels) for labels in equation.inputs)
    if has_repeats or _may_broadcast(equation, operands):
        return op.decomposed()
    return op.by_table(equation=str(equation))


def _may_broadcast(equation: Equation, operands: Sequence[Term]) -> bool:
    if len(operands) == 1:
        return False
    left, right = (
        dict(zip(labels, operand.shape, strict=True))
        for labels, operand in zip(equation.inputs, operands, strict=True)
    )
    return any(left[label] is None or left[label] != right[label] for label in left.keys() & right.keys())


# One legacy op stands for both triangles, and the legacy `trace` ignores the order of its axes.


@forward("tril_triu")
def tril_triu(op: LegacyOp) -> None:
    op.by_table("tril" if op.attr("lower") else "triu")


@reverse("tril", "triu")
def triangle_back(op: PirOp) -> tuple[Term, ...]:
    return op.by_table("tril_triu", lower=op.definition.signature.pure_name == "pd_op.tril")


def _descend(first: int, second: int, rank: int) -> bool:
    return axis_index(first, rank) > axis_index(second, rank)


@forward("trace")
def trace(op: LegacyOp) -> None:
    first, second = op.attr("axis1"), op.attr("axis2")
    if _descend(first, second, op.input("Input").rank):
        first, second = second, first
    op.by_table(axis1=first, axis2=second)


@reverse("trace")
def trace_back(op: PirOp) -> tuple[Term, ...]:
    first, second = op.attrs["axis1"], op.attrs["axis2"]
    if _descend(first, second, op.operand("x").rank):
        return op.by_table(axis1=second, axis2=first, offset=-op.attrs["offset"])
    return op.by_table()


# The legacy `matrix_rank` gives an int32. PIR's gives an int64, and is another op for a tensor tolerance.


@forward("matrix_rank")
def matrix_rank(op: LegacyOp) -> None:
    attrs = {name: op.attr(name) for name in ("use_default_tol", "hermitian")}
    if (tolerance := op.optional("TolTensor")) is None:
        rank = pd.matrix_rank(op.input("X"), tol=op.attr("tol"), **attrs)
    else:
        rank = pd.matrix_rank_tol(op.input("X"), tolerance, **attrs)
    op.bind("Out", pd.cast(rank, dtype="int32"))


# Side results that differ between the releases.
#
# - For a single matrix, the status of `lu` has the shape [1] in Paddle 2.6 and [] in Paddle 3. Where only
#   reshapes read it, it needs none of its own, so a round trip does not pile them up.
# - Paddle 3.3 gives no residuals of `lstsq` for the driver `gelsy`, or for a matrix of deficient rank.


@forward("lu")
def lu(op: LegacyOp) -> None:
    status = op.by_table()[2]
    if not status.rank and any(r.type != "reshape2" or 0 in r.attrs["shape"] for r in op.readers("Infos")):
        op.bind("Infos", pd.reshape(status, [1]))


@reverse("lu")
def lu_back(op: PirOp) -> tuple[Term, ...]:
    factors, pivots, status = op.op.results
    written = status.type if status.rank else status.tensor_type.with_shape([1])
    outputs = {"Out": factors.type, "Pivots": pivots.type, "Infos": written}
    *results, last = op.write("lu", {"X": op.operand("x")}, outputs)
    is_shape_read = any(user.name != "pd_op.reshape" for user, _ in status.uses)
    return *results, pd.reshape(last, []) if is_shape_read and not status.rank else last


@forward("lstsq")
def lstsq(op: LegacyOp) -> None:
    x, solution = op.input("X"), op.by_table()[0]
    if residuals_differ(x, op.attr("driver")) and op.is_used("Residuals"):
        op.bind("Residuals", residuals_if_tall(x, op.input("Y"), solution, None))


@reverse("lstsq")
def lstsq_back(op: PirOp) -> tuple[Term, ...]:
    x, y, _ = op.operands()
    solution, residuals, rank, values = op.by_table()
    if residuals_differ(x, op.attrs["driver"]) and op.op.results[1].uses:
        residuals = newest_residuals(x, y, solution, rank, op.attrs["driver"])
    return solution, residuals, rank, values

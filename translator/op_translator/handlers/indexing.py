"""Reading and writing elements by index."""

from collections.abc import Callable
from functools import partial

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.notation.algebra import cast, dims, ones_like, reshape_like, size_product
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import axis_index
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# Reading by index. Paddle 2.6 takes few negative axes. Negative indices are resolved by a pass before.


def uneven_axes(x: Term, index: Term, axis: int) -> list[int]:
    """Return the axes where a smaller index means one thing to Paddle 3.3 and another to earlier releases.

    Those merge the axes before `axis` into one, and the axes after it, in each operand separately.
    """
    pairs = enumerate(zip(x.shape, index.shape, strict=False))
    return [
        other
        for other, (size, count) in pairs
        if other not in (0, axis, axis + 1) and None not in (size, count) and size != count
    ]


def merged_around(x: Term, axis: int) -> Term:
    sizes = dims(x)
    return pd.reshape(x, [size_product(sizes[:axis]), sizes[axis], size_product(sizes[axis + 1 :])])


def _through_integers(x: Term, pick: Callable[[Term], Term]) -> Term:
    """Pick from bools by way of integers, for the ops that Paddle 2.6 cannot run on bool."""
    return cast(pick(cast(x, "int32")), "bool")


@reverse("gather")
def gather_back(op: PirOp) -> Term | tuple[Term, ...]:
    x, index, axis = op.operands()
    if x.dtype == "bool":
        return _through_integers(x, lambda numbers: pd.gather(numbers, index, axis))
    if isinstance(axis, Term):
        return op.by_table()
    return op.by_table(axis=axis % x.rank)


@reverse("index_select")
def index_select_back(op: PirOp) -> Term | tuple[Term, ...]:
    x, index = op.operands()
    if x.dtype == "bool":
        return _through_integers(x, lambda numbers: pd.index_select(numbers, index, **op.attrs))
    return op.by_table()


@forward("take_along_axis")
def take_along_axis(op: LegacyOp) -> None:
    x, index = op.input("Input"), op.input("Index")
    axis = axis_index(op.attr("Axis"), x.rank)
    if uneven_axes(x, index, axis):
        taken = pd.take_along_axis(merged_around(x, axis), merged_around(index, axis), axis=1)
        op.bind("Result", reshape_like(taken, index))
    else:
        op.by_table(axis=axis)


@reverse("take_along_axis")
def take_along_axis_back(op: PirOp) -> tuple[Term, ...]:
    (x, index), axis = op.operands(), op.attrs["axis"]
    if axes := uneven_axes(x, index, axis):
        x = pd.slice(x, [0] * len(axes), [index.shape[other] for other in axes], axes=axes)
    return op.by_table(arr=x)


@forward("repeat_interleave")
def repeat_interleave(op: LegacyOp) -> None:
    if (repeats := op.optional("RepeatsTensor")) is None:
        op.by_table()
    else:
        op.bind("Out", pd.repeat_interleave_with_tensor_index(op.input("X"), repeats, axis=op.attr("dim")))


@reverse("repeat_interleave")
def repeat_interleave_back(op: PirOp) -> tuple[Term, ...]:
    # Paddle 2.6 crashes on a negative axis. `output_size` only announces the size.
    return op.by_table(axis=op.attrs["axis"] % op.operand("x").rank, output_size=-1)


@reverse("repeat_interleave_with_tensor_index")
def repeat_each_back(op: PirOp) -> tuple[Term, ...]:
    x, repeats = op.operands()
    inputs, axis = {"X": x, "RepeatsTensor": repeats}, op.attrs["axis"] % x.rank
    return op.write("repeat_interleave", inputs, {"Out": op.result_type()}, dim=axis)


@forward("lookup_table")
def lookup_table(op: LegacyOp) -> None:
    ids = op.input("Ids")
    require(ids.shape[-1:] in ((1,), (None,)), f"the last dimension of Ids must be 1, found {ids.type}")
    op.by_table(x=pd.squeeze(ids, [ids.rank - 1]))


@forward("one_hot_v2")
def one_hot_v2(op: LegacyOp) -> None:
    op.bind("Out", cast(pd.one_hot(op.input("X"), op.operand("num_classes")), op.attr("dtype")))


# Writing by index. The differences between the IRs are those of reading by index.


@forward("put_along_axis")
def put_along_axis(op: LegacyOp) -> None:
    x, index, value = map(op.input, ("Input", "Index", "Value"))
    axis = axis_index(op.attr("Axis"), x.rank)
    reduce, include_self = op.attr("Reduce"), op.attr("Include_self")
    operands = [x, index, value]
    if is_uneven := uneven_axes(x, index, axis) or uneven_axes(value, index, axis):
        operands, axis = [merged_around(operand, axis) for operand in operands], 1
    if reduce == "mean" and not x.is_float:
        total, count = _total_and_count(operands, axis, include_self)
        magnitude = pd.abs(total) // count
        out = pd.where(pd.less_than(total, 0), -magnitude, magnitude)
    else:
        out = pd.put_along_axis(*operands, axis=axis, reduce=reduce, include_self=include_self)
    op.bind("Result", reshape_like(out, x) if is_uneven else out)


def _total_and_count(operands: list[Term], axis: int, include_self: bool) -> tuple[Term, Term]:
    """Return the parts of an integer mean, which Paddle 2.6 rounds towards zero and Paddle 3.3 down."""
    x, index, values = operands
    add = partial(pd.put_along_axis, axis=axis, reduce="add", include_self=include_self)
    return add(x, index, values), add(ones_like(x), index, ones_like(values))


@reverse("put_along_axis")
def put_along_axis_back(op: PirOp) -> Term | tuple[Term, ...]:
    (x, index, values), axis = op.operands(), op.attrs["axis"]
    if axes := uneven_axes(x, index, axis) or uneven_axes(values, index, axis):
        raise Unsupported(
            f"indices {index.type} are smaller than another operand on axis {axes[0]}, "
            "where Paddle 2.6 would pair other elements"
        )
    if op.attrs["reduce"] == "mean" and not x.is_float:
        return pd.floor_divide(*_total_and_count([x, index, values], axis, op.attrs["include_self"]))
    return op.by_table()

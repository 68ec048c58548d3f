"""Expressions over rows and the offsets that divide them into sequences. All work with unknown sizes.

They only gather and count, so that what is built on them is differentiable and needs no LoD to run.
"""

from collections.abc import Callable, Sequence

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.lod.offsets import Lod, expect_lod, lengths_of, lod_of, offsets_of, part, with_lod
from pirtool.ops.notation.algebra import cast, constant, dim, dims, ones_like, select
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.running.eager import Concrete, unwrap


def on_data(holds: Callable[..., object], reason: str, *terms: Term) -> None:
    """Check the terms' numbers, if this is a run. `reason` is formatted with them."""
    if all(isinstance(term, Concrete) for term in terms) and not holds(*(arrays := unwrap(terms))):
        raise Invalid(reason.format(*(f"{array.tolist()!s:.80}" for array in arrays)))


def check_offsets(offsets: Term, x: Term) -> None:
    if isinstance(x, Concrete):
        from pirtool.ops.running.ragged import divides

        rows = x.sizes[0] if x.rank else 0
        reason = f"the offsets must rise from 0 to {rows}, the number of rows; found {{}}"
        on_data(lambda found: divides(found, rows), reason, offsets)


def apart(x: Term, name: str = "x") -> tuple[Term, Lod]:
    """Return the plain rows of a ragged term, and its LoD."""
    expect_lod(x.tensor_type, name)
    lod = lod_of(x)
    check_offsets(lod[-1], x)
    return with_lod(x, []), lod


def one_level(x: Term, name: str = "x") -> tuple[Term, Term]:
    """Return the rows and offsets of a term that is no sequence of sequences."""
    rows, lod = apart(x, name)
    if len(lod) > 1:
        raise Unsupported(f"{name} must have one level of LoD, found {len(lod)}")
    return rows, lod[0]


def filled(shape: Sequence[Size], value: float, dtype: str) -> Term:
    if len(known := [size for size in shape if isinstance(size, int)]) == len(shape):
        return constant(value, dtype, known)
    return pd.full_with_tensor(constant(value, dtype, [1]), list(shape), dtype=dtype)


def column(x: Term, rank: int = 2) -> Term:
    """Append axes of size 1, up to that rank."""
    return pd.unsqueeze(x, list(range(x.rank, rank))) if x.rank < rank else x


def flat(x: Term) -> Term:
    return x if x.rank == 1 else pd.reshape(x, [-1])


def last(offsets: Term) -> Term:
    return pd.max(offsets, [0])


def longest(lengths: Term) -> Term:
    """Return the greatest length, but at least 1, so that nothing padded to it is empty."""
    return pd.maximum(pd.max(lengths, [0]), 1)


def owners(offsets: Term, count: Size) -> Term:
    """Return the sequence that each of the `count` rows is in."""
    ends = part(offsets, 1)
    ended = pd.scatter_nd_add(filled([count + 1], 0, "int64"), column(ends), ones_like(ends))
    return part(pd.cumsum(ended, 0), 0, -1)


def places(offsets: Term, count: Size) -> tuple[Term, Term]:
    """Return each row's sequence, and its position in that."""
    sequence = owners(offsets, count)
    return sequence, positions(count) - pd.gather(offsets, sequence, 0)


def rows_at(x: Term, index: Term) -> Term:
    """Return `x[index]`, for an index of any rank."""
    found = pd.gather(x, flat(index), 0)
    return found if index.rank == 1 else pd.reshape(found, [*dims(index), *dims(x)[1:]])


def rows_or(x: Term, index: Term, is_valid: Term, fill: float | Term = 0) -> Term:
    """Return `x[index]` where it is valid, and elsewhere `fill`: a number, or one row."""
    spare = fill if isinstance(fill, Term) else filled([1, *dims(x)[1:]], fill, x.dtype)
    return rows_at(pd.concat([spare, x], 0), select(is_valid, index + 1, 0))


def within(lengths: Term, steps: Size) -> Term:
    """Return whether each sequence has each step, as [sequences, steps]."""
    return pd.less_than(positions(steps), column(lengths))


def padded(x: Term, offsets: Term, steps: Size, fill: float | Term = 0) -> Term:
    """Return the rows as [sequences, steps, ...], with `fill` past each end."""
    index = column(part(offsets, 0, -1)) + positions(steps)
    return rows_or(x, index, within(lengths_of(offsets), steps), fill)


def unpadded(x: Term, offsets: Term, count: Size) -> Term:
    """Return the `count` rows that are within their sequences, of [sequences, steps, ...]."""
    sequence, position = places(offsets, count)
    return pd.gather(pd.flatten(x, start_axis=0, stop_axis=1), sequence * dim(x, 1) + position, 0)


def swapped(x: Term) -> Term:
    """Swap the first two axes, those of the sequences and of the steps."""
    return pd.transpose(x, perm=[1, 0, *range(2, x.rank)])


def mirrored(x: Term, offsets: Term) -> Term:
    """Return each sequence back to front."""
    sequence, position = places(offsets, dim(x, 0))
    return pd.gather(x, pd.gather(part(offsets, 1), sequence, 0) - position - 1, 0)


def totals(x: Term, offsets: Term) -> Term:
    """Return the sum of each sequence's rows."""
    start = filled([dim(offsets, 0) - 1, *dims(x)[1:]], 0, x.dtype)
    return pd.scatter_nd_add(start, column(owners(offsets, dim(x, 0))), x)


def window(offsets: Term, count: Size, first: int, size: int) -> tuple[Term, Term, Term]:
    """Return the indices of the `size` rows from `first` after each row on, as [rows, size].

    Also return how far each is before its sequence's start and past its last row: not positive within it.
    """
    sequence = owners(offsets, count)
    index = column(positions(count)) + pd.arange(first, first + size, 1, dtype="int64")
    start, end = (column(pd.gather(ends, sequence, 0)) for ends in (offsets, part(offsets, 1)))
    return index, start - index, index - end + 1


def neighbours(x: Term, offsets: Term, first: int, size: int, fill: float = 0) -> Term:
    """Return the rows of each window as [rows, size, ...], with `fill` outside the sequence."""
    index, before, past = window(offsets, dim(x, 0), first, size)
    return rows_or(x, index, pd.less_equal(pd.maximum(before, past), 0), fill)


def patches(pixels: Term, starts: Term, corners: list[Term], sides: list[Term], window: list[Size]) -> Term:
    """Return one row for each window on images that lie end to end, with zeros outside its image.

    For each window, `starts` has where its image begins, `corners` its top and left, and `sides` the image's
    height and width. `window` is its channels, height and width.
    """
    channels, tall, wide = window
    taps = positions(channels * tall * wide)
    rows = column(corners[0]) + pd.remainder(taps // wide, tall)
    columns = column(corners[1]) + pd.remainder(taps, wide)
    height, width = map(column, sides)
    margin = pd.minimum(pd.minimum(rows, height - 1 - rows), pd.minimum(columns, width - 1 - columns))
    index = column(starts) + (taps // (tall * wide) * height + rows) * width + columns
    return rows_or(pixels, index, pd.greater_equal(margin, 0))


def spans(starts: Term, lengths: Term) -> tuple[Term, Term]:
    """Return the indices in these spans, one span after the other, and the offsets between them."""
    offsets = offsets_of(lengths)
    span, position = places(offsets, last(offsets))
    return pd.gather(starts, span, 0) + position, offsets


def taken(x: Term, lod: Sequence[Term], chosen: Term) -> tuple[Term, Lod]:
    """Return the chosen sequences of the outermost level, or rows if there is no level, and their LoD."""
    levels = []
    for offsets in lod:
        chosen, level = spans(pd.gather(offsets, chosen, 0), pd.gather(lengths_of(offsets), chosen, 0))
        levels.append(level)
    return pd.gather(x, chosen, 0), levels


def nonzero(keep: Term) -> Term:
    return pd.flatten(pd.nonzero(keep))  # a reshape could not work out a size of 0 in every runtime


def kept(x: Term, offsets: Term, keep: Term) -> tuple[Term, Term]:
    """Return the rows for which `keep` holds, and their offsets."""
    return pd.gather(x, nonzero(keep), 0), pd.gather(offsets_of(keep), offsets, 0)


def where_rows(condition: Term, a: Term, b: Term | float) -> Term:
    """Return `where` for a condition on the leading axes."""
    return select(pd.expand(column(condition, a.rank), dims(a)), a, b)


def given_lengths(length: Term, x: Term, axis: int = 1) -> Term:
    """Return, as a checked vector, how many of the steps along an axis of `x` each sequence has."""
    lengths, steps, count = cast(flat(with_lod(length, [])), "int64"), x.shape[axis] or 0, x.shape[1 - axis]
    on_data(
        lambda found: len(found) == count and ((found >= 0) & (found <= steps)).all(),
        f"expected {count} lengths from 0 to {steps}, found {{}}",
        lengths,
    )
    return lengths

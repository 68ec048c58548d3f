"""Small expressions that many gradient rules and handlers need. All work with unknown dimensions."""

from collections.abc import Iterable, Sequence

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.notation.terms import Ints, Scalar, Size, Term, pd, simplest
from pirtool.ops.symbols.symbolic import Sym


def constant(value: float, dtype: str, shape: Sequence[int] = ()) -> Term:
    return pd.full(shape=list(shape), value=value, dtype=dtype)


def zeros_like(x: Term) -> Term:
    return pd.full_like(x, 0.0, dtype=x.dtype)


def ones_like(x: Term) -> Term:
    return pd.full_like(x, 1.0, dtype=x.dtype)


def cast(x: Term, dtype: str) -> Term:
    return x if x.dtype == dtype else pd.cast(x, dtype=dtype)


def as_tensor(number: Scalar, dtype: str) -> Term:
    """A mutable scalar operand, or a size, as a 0-D tensor."""
    if isinstance(number, Sym):  # in a proof. A mutable operand can take a symbol, and an attribute cannot.
        return cast(pd.scale(constant(1, "int64"), number), dtype)
    if not isinstance(number, Term):
        return constant(number, dtype)
    return cast(pd.reshape(number, []) if number.rank else number, dtype)


def dim(x: Term, axis: int) -> Size:
    """One dimension: a number where it is known, and otherwise a 0-D int64 tensor."""
    if not -x.rank <= axis < x.rank:
        raise Invalid(f"axis {axis} is out of range for {x.type}")
    size = x.shape[axis]
    return _entry(pd.shape64(x), axis % x.rank) if size is None else size


def dims(x: Term) -> list[Size]:
    return [dim(x, axis) for axis in range(x.rank)]


def _entry(vector: Term, index: int) -> Term:
    return pd.slice(vector, [index], [index + 1], axes=[0], infer_flags=[1], decrease_axis=[0])


def entries(ints: Ints) -> list[Size]:
    """A mutable integer list as numbers and 0-D int64 tensors, to do arithmetic on."""
    members = (
        [_entry(ints, i) for i in range(ints.sizes[0])] if isinstance(ints, Term) and ints.rank else ints
    )
    found = simplest([members] if isinstance(members, Term) else members, "ints")
    return [as_tensor(member, "int64") if isinstance(member, Term) else int(member) for member in found]


def size_product(sizes: Iterable[Size]) -> Size:
    known = 1
    unknown: Term | None = None
    for size in sizes:
        if isinstance(size, Term):
            unknown = size if unknown is None else unknown * size
        else:
            known *= size
    if unknown is None:
        return known
    return unknown if known == 1 else unknown * known


def static_ints(ints: Ints, name: str) -> list[int]:
    """A mutable integer list whose values a rule cannot do without, such as axes."""
    found = simplest(ints, "ints")
    if isinstance(found, Term) or any(isinstance(member, Term) for member in found):
        raise Unsupported(f"'{name}' must be known before the program runs")
    return list(map(int, found))


def static_int(number: Scalar, name: str) -> int:
    return static_ints([number if isinstance(number, Term) else int(number)], name)[0]


def is_static(x: Term) -> bool:
    return None not in x.shape


def shape_of(x: Term) -> Ints:
    """The shape as a mutable operand."""
    return list(x.sizes) if is_static(x) else pd.shape64(x)


def reshape_like(x: Term, like: Term) -> Term:
    if is_static(like) and x.shape == like.shape:
        return x
    return pd.reshape(x, shape_of(like))


def broadcast_like(x: Term, like: Term) -> Term:
    if is_static(like) and x.shape == like.shape:
        return x
    return pd.expand(x, shape_of(like))


def spread_over(x: Term, other: Term) -> Term:
    """Repeat x along each axis that it lacks or is sure to have with size 1, as often as the other has."""
    sizes = [1] * (other.rank - x.rank) + list(x.shape)
    axes = range(other.rank - len(sizes), other.rank)
    return pd.expand(
        x, [dim(other, at) if size == 1 and at >= 0 else -1 for at, size in zip(axes, sizes, strict=True)]
    )


def sum_like(x: Term, like: Term) -> Term:
    """Undo a broadcast: sum `x` down to the shape of `like`."""
    extra = x.rank - like.rank
    pairs = list(zip(x.shape[extra:], like.shape, strict=True))
    if any(wanted is None and size != 1 for size, wanted in pairs):
        # An unknown dimension may turn out to be a 1 that was broadcast.
        return pd.reduce_as(x, like)
    if extra:
        x = pd.sum(x, list(range(extra)))
    stretched = [axis for axis, (size, wanted) in enumerate(pairs) if wanted == 1 and size != 1]
    return pd.sum(x, stretched, keepdim=True) if stretched else x


def select(condition: Term, a: Term | float, b: Term | float) -> Term:
    """`where` for terms shaped like the condition, or numbers. Paddle's `where` does not broadcast."""
    dtype = next(side.dtype for side in (a, b) if isinstance(side, Term))
    sides = [
        side if isinstance(side, Term) else pd.full_like(condition, side, dtype=dtype) for side in (a, b)
    ]
    return pd.where(condition, *sides)

"""Finds the writes that reach a value through another name for its buffer. It serves both IRs."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple


class Sharing(Enum):
    ALWAYS = auto()
    """As after `share_data`."""
    IN_AN_ARM = auto()
    """The result of an `if`, when the arm runs that hands on the other name."""
    SOMETIMES = auto()
    """In Paddle's predictor, and not in its executor."""


@dataclass(eq=False)
class Access:
    """What one op does to names. Ops are listed in order, and that of a branch or a loop after its bodies."""

    op: Any
    within: tuple[Hashable, ...]
    """The bodies around it, the outermost first."""
    loops: tuple[Hashable, ...]
    reads: Collection[Hashable]
    writes: Collection[Hashable] = ()
    shares: Sequence[tuple[Hashable, Hashable, Sharing]] = ()
    """A new name, the name whose buffer it gets, and when."""
    reuses: tuple[Hashable, Hashable] | None = None
    """An operand and a result that the executor may give one buffer."""
    keeps_elements: bool = False


class Overwrite(NamedTuple):
    """An op writes to `name`, and so to `other`, which is still needed."""

    access: Access
    name: Hashable
    other: Hashable
    is_stated: bool
    """The program asks for the write and for the sharing. Otherwise one of them is the executor's choice."""
    is_certain: bool
    """They share on every path that leads here."""


@dataclass(eq=False)
class _Buffer:
    links: dict[Hashable, tuple[Access, Sharing] | None] = field(default_factory=dict)
    """Each name, with how it came to the buffer. One that was there first has None."""


def overwrites(
    accesses: Sequence[Access], kept: Collection[Hashable], reuses_sources: bool
) -> Iterator[Overwrite]:
    """Yield each write that shows through another name. Those in `kept` are read after the last op.

    With `reuses_sources` the executor may also work in place on the name that `share_data` was given.
    """
    needs = _Needs(accesses, kept)
    buffers: dict[Hashable, _Buffer] = {}
    for position, access in enumerate(accesses):
        for name in access.writes:
            yield from _through(buffers.get(name), name, position, access, needs, is_asked=True)
        name, result = access.reuses or (None, None)
        if (
            name in buffers
            and _may_be_reused(buffers[name], name, reuses_sources)
            and not needs.after(name, position)
        ):
            if access.keeps_elements:
                _join(buffers, result, name, (access, Sharing.ALWAYS))
            else:
                yield from _through(buffers[name], name, position, access, needs, is_asked=False)
        for new, old, sharing in access.shares:
            _join(buffers, new, old, (access, sharing))


def _join(
    buffers: dict[Hashable, _Buffer], new: Hashable, old: Hashable, link: tuple[Access, Sharing]
) -> None:
    if new == old:
        return
    buffer = buffers.setdefault(old, _Buffer({old: None}))
    if new in buffers and link[1] is Sharing.IN_AN_ARM:  # the other arm hands on another buffer
        buffer.links |= buffers[new].links
        buffers.update(dict.fromkeys(buffer.links, buffer))
    elif new in buffers:
        buffers[new].links.pop(new)
    buffer.links[new], buffers[new] = link, buffer


def _may_be_reused(buffer: _Buffer, name: Hashable, reuses_sources: bool) -> bool:
    """The executor knows what an `if` reads, so it spares that."""
    if link := buffer.links[name]:
        return link[1] is not Sharing.SOMETIMES
    return reuses_sources and any(each and each[1] is Sharing.ALWAYS for each in buffer.links.values())


def _through(
    buffer: _Buffer | None, name: Hashable, position: int, access: Access, needs: "_Needs", is_asked: bool
) -> Iterator[Overwrite]:
    for other, link in buffer.links.items() if buffer else ():
        assert buffer is not None
        links = [each for each in (link, buffer.links[name]) if each]
        # Two values that other arms hand on never share.
        if other == name or not links or not needs.after(other, position, links[0][0].loops):
            continue
        is_shared = all(sharing is not Sharing.SOMETIMES and not by.keeps_elements for by, sharing in links)
        dominates = all(access.within[: len(by.within)] == by.within for by, _ in links)
        is_certain = dominates and all(sharing is Sharing.ALWAYS for _, sharing in links)
        if is_asked or all(sharing is not Sharing.SOMETIMES for _, sharing in links):
            yield Overwrite(access, name, other, is_asked and is_shared, is_certain)


class _Needs:
    def __init__(self, accesses: Sequence[Access], kept: Collection[Hashable]) -> None:
        self._accesses, self._kept = accesses, kept
        self._last = {name: at for at, access in enumerate(accesses) for name in access.reads}
        self._in_loops: dict[Hashable, set[Hashable]] = defaultdict(set)
        for access in accesses:
            for loop in access.loops:
                self._in_loops[loop].update(access.reads)

    def after(self, name: Hashable, position: int, made_in: Collection[Hashable] | None = None) -> bool:
        """Return whether a later op reads the name, if only in the next trip of a loop outside `made_in`."""
        loops = (
            ()
            if made_in is None
            else (each for each in self._accesses[position].loops if each not in made_in)
        )
        return (
            name in self._kept
            or self._last.get(name, -1) > position
            or any(name in self._in_loops[each] for each in loops)
        )

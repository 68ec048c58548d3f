"""Moves the blame from the first paired value that differs to the op that is at fault.

An op that has no partner, such as a `cumsum` where the other side copies, shows only in the op after it.
"""

from collections.abc import Callable, Iterator
from typing import Any

from pirtool.ops.definitions.signatures import traits_of
from pirtool.translator.ir.core import Value
from pirtool.verifier.diff.divergence import Finding, Trace
from pirtool.verifier.diff.pairing import Definition, Pair, root_name
from pirtool.verifier.diff.result import Inspection
from pirtool.verifier.executors.listing import Entry
from pirtool.verifier.own_side import OwnSide

_MOST_STEPS = 4


def first_wrong(
    found: Trace,
    sides: tuple[OwnSide, OwnSide],
    pairs: list[Pair],
    inspection: Inspection,
    follow: Callable[[list[Pair]], Trace],
) -> Finding | None:
    """`follow` runs both sides again, and compares the values of some more pairs."""
    first = _after_harmless(found, inspection)
    twins = {a.key: b.key for a, b in pairs}
    for _ in range(_MOST_STEPS):
        suspects = _operands(first.pair, sides, twins) if first else _outputs(sides, twins)
        if not suspects or (earlier := follow(suspects).first) is None:
            break
        first = earlier
        if any(definition.is_operand for definition in first.pair):
            break
    return first


def _after_harmless(found: Trace, inspection: Inspection) -> Finding | None:
    """Inside a region that was seen to agree, as around a folded batch norm, values may well differ."""
    harmless = {(op.block, op.index) for region in inspection.with_status("tested") for op in region.b}

    def is_harmless(finding: Finding) -> bool:
        return (finding.pair[1].entry.block, finding.pair[1].entry.index) in harmless

    if found.first is None or not is_harmless(found.first):
        return found.first
    wrong = (f for f in found.worst.values() if f.comparison.verdict == "different" and not is_harmless(f))
    return next(wrong, found.first)


def _outputs(sides: tuple[OwnSide, OwnSide], twins: dict[Any, Any]) -> list[Pair]:
    """The ops that give the outputs, where those have no partner."""
    keys = [_fetched(side) for side in sides]
    order = keys[0] if keys[0].keys() == keys[1].keys() else keys[1]
    suspects = []
    for ours, theirs in zip(keys[0].values(), map(keys[1].get, order), strict=False):
        a, b = (_maker(key, side.entries) for key, side in zip((ours, theirs), sides, strict=True))
        if a and b and twins.get(ours) != theirs:
            suspects.append((a, b))
    return suspects


def _fetched(side: OwnSide) -> dict[str, Any]:
    program = side.model.program
    keys = program.fetches if hasattr(program, "fetches") else program.outputs().values()
    return dict(zip(side.model.output_names(), keys, strict=False))


def _operands(pair: Pair, sides: tuple[OwnSide, OwnSide], twins: dict[Any, Any]) -> list[Pair]:
    """If the two ops read the same but for one operand each, where those two come from."""
    ours, theirs = (dict(_reads(d.entry, side.entries)) for d, side in zip(pair, sides, strict=True))
    for key in list(ours):
        roots = (
            k for k, maker in theirs.items() if not maker and not ours[key] and root_name(k) == root_name(key)
        )
        if (twin := next(roots, twins.get(key))) in theirs:
            del ours[key], theirs[twin]
    if len(ours) != 1 or len(theirs) != 1:
        return []
    suspects = []
    for reads, reader, paired in zip((ours, theirs), pair, (twins.keys(), set(twins.values())), strict=True):
        ((key, maker),) = reads.items()
        origin = getattr(reader.entry.op, "origin", None)
        # The ops that one legacy op became are blamed together.
        is_lone = maker and key not in paired and not (origin and maker.entry.op.origin == origin)
        name = key if isinstance(key, str) else key.name
        suspects.append(maker if maker and is_lone else Definition(reader.entry, key, name, is_operand=True))
    return [] if all(each.is_operand for each in suspects) else [(suspects[0], suspects[1])]


def _reads(entry: Entry, entries: list[Entry]) -> Iterator[tuple[Any, Definition | None]]:
    """What an op reads, apart from constants, each with the op that made it."""
    earlier = entries[: entries.index(entry)]
    for read in entry.op.reads():
        combine = read.made_by("builtin.combine") if isinstance(read, Value) else None
        for key in combine.operands if combine else [read]:
            maker = _maker(key, earlier)
            if maker is None or not traits_of(maker.entry.type).constant:
                yield key, maker


def _maker(key: Any, entries: list[Entry]) -> Definition | None:
    return next((Definition(e, key, e.results[key]) for e in reversed(entries) if key in e.results), None)

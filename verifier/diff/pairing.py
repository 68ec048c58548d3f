"""Finds, for the values of one program, the values of another that should be equal to them."""

import difflib
import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Any

from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.definitions.registry import op_def
from pirtool.translator.ir.core import Origin, Value
from pirtool.translator.op_translator.name_maps import find_name_map
from pirtool.verifier.executors.listing import Entry

# What one IR spells as an op and the other as an attribute or a slot says nothing about structure.
_INCIDENTAL = frozenset(
    {"builtin.combine", "pd_op.full", "pd_op.full_int_array", "pd_op.full_with_tensor", "fill_constant"}
    | {"assign", "pd_op.assign", "conditional_block"}
)
_SAME_KIND = {"select_input": "pd_op.if", "pd_op.select_input": "pd_op.if", "while": "pd_op.while"}
_BRANCHING = ("conditional_block", "select_input")
_MOST_TO_ALIGN = 20_000


@dataclass(frozen=True, eq=False)
class Definition:
    """One result of one op."""

    entry: Entry
    key: Any
    name: str | None
    is_operand: bool = False
    """It stands for what the op reads, where the other side has one op more."""


Pair = tuple[Definition, Definition]


def pair_values(a: list[Entry], b: list[Entry]) -> list[Pair]:
    """By origin where one side was translated from the other, else by name or inputs, then by structure."""
    left, right = _definitions(a), _definitions(b)
    pairs = _by_origin(left, right)
    if len(pairs) * 2 > min(sum(d.name is not None for d in side) for side in (left, right)):
        return pairs
    pairs = _by_key(left, right, _name_and_kind)
    if len(pairs) * 2 <= min(len(left), len(right)):
        # The few names in common, such as tmp_0, are so by chance.
        pairs = _by_key(_essential(left), _essential(right), _kinds_and_roots(left, right).get)
    return _by_role(pairs + _by_structure(left, right, pairs), left, right)


def _by_role(guesses: list[Pair], left: list[Definition], right: list[Definition]) -> list[Pair]:
    """Pair the results of two ops of one kind by what they stand for. The IRs list them in other orders."""
    results = {(d.entry, _role(d)): d for d in right}
    partners = {a.entry: b.entry for a, b in guesses if _kind(a) == _kind(b) and _role(a) and _role(b)}
    by_role = [(a, b) for a in left if (b := results.get((partners.get(a.entry), _role(a)))) and _role(a)]  # type: ignore[arg-type]
    taken = {definition for pair in by_role for definition in pair}
    return by_role + [
        (a, b) for a, b in guesses if not taken & {a, b} and not (a.entry in partners and _role(a))
    ]


def _role(definition: Definition) -> str | None:
    """Return the name of the PIR result that a value is, or would be."""
    op = definition.entry.op
    if not _is_legacy(definition):
        ports = op_def(op.name).signature.results
        return ports[op.results.index(definition.key)].name if len(ports) == len(op.results) else None
    slot = next((slot for slot, names in op.outputs.items() if names == [definition.key]), "")
    if names := find_name_map(op.type):
        return next((result for result, source in names.results.items() if source == slot), None)
    parent = find_name_map(op.type.removesuffix("_grad"))
    operands = parent.operands.items() if parent else ()
    return next((f"{name}_grad" for name, slots in operands if slot.removesuffix(GRAD) in slots), None)


def share_origin(a: Definition, b: Definition) -> bool:
    """Whether one was translated from the other, so that the two must be equal."""
    if _is_legacy(a) == _is_legacy(b):
        return False
    legacy, origin = (a, b.entry.op.origin) if _is_legacy(a) else (b, a.entry.op.origin)
    return a.name == b.name and origin == Origin(legacy.entry.block, legacy.entry.index, legacy.entry.type)


def _definitions(entries: list[Entry]) -> list[Definition]:
    return [Definition(entry, key, name) for entry in entries for key, name in entry.results.items()]


def _is_legacy(definition: Definition) -> bool:
    return isinstance(definition.key, str)


def _by_origin(left: list[Definition], right: list[Definition]) -> list[Pair]:
    if not left or not right or _is_legacy(left[0]) == _is_legacy(right[0]):
        return []
    if _is_legacy(right[0]):
        return [(b, a) for a, b in _by_origin(right, left)]
    writes: dict[tuple[int, str | None], list[Definition]] = {}
    for definition in left:
        writes.setdefault((definition.entry.block, definition.name), []).append(definition)
    branches = [d for d in right if d.entry.type == "pd_op.if" and d.entry.op.origin]
    pairs = _by_key(left, [d for d in right if d.entry.type != "pd_op.if"], _origin)
    for definition in branches:
        # One `if` stands for a run of legacy ops, of which the last to write a variable settles it.
        origin = definition.entry.op.origin
        later = (d for d in writes.get((origin.block, definition.name), ()) if d.entry.index >= origin.index)
        run = list(itertools.takewhile(lambda d: d.entry.type in _BRANCHING, later))[:2]
        pairs += [(last, definition) for last in run[-1:]]
    return pairs


def _origin(definition: Definition) -> Any:
    if definition.name is None:
        return None
    if _is_legacy(definition):
        return definition.entry.block, definition.entry.index, definition.name
    origin = definition.entry.op.origin
    return origin and (origin.block, origin.index, definition.name)


def _name_and_kind(definition: Definition) -> Any:
    return definition.name and (definition.name, _kind(definition))


def _kind(definition: Definition) -> str:
    type = definition.entry.type
    parent = type.removesuffix("_grad")
    names = find_name_map(parent) if _is_legacy(definition) and type not in _SAME_KIND else None
    return (names.pir.name if names else _SAME_KIND.get(type, parent)).rstrip("_") + type[len(parent) :]


def _kinds_and_roots(*sides: list[Definition]) -> dict[Definition, tuple[str, int]]:
    """Each value's op, and the inputs and parameters that it comes from, one bit each.

    That tells parallel branches apart, which two files may hold in different orders.
    """
    bits: dict[str, int] = {}
    keys = {}
    for side in sides:
        roots: dict[Any, int] = {}
        for definition in side:
            found = 0
            for read in definition.entry.op.reads():
                if read not in roots and (name := root_name(read)):
                    roots[read] = 1 << bits.setdefault(name, len(bits))
                found |= roots.get(read, 0)
            roots[definition.key] = found
            keys[definition] = _kind(definition), found
    return keys


def root_name(read: str | Value) -> str | None:
    if isinstance(read, str):
        return read
    source = read.made_by("pd_op.data", "builtin.parameter")
    return str(source.attrs["name"]) if source else None


def _by_key(left: list[Definition], right: list[Definition], key: Any) -> list[Pair]:
    def unique(definitions: list[Definition]) -> dict[Any, Definition]:
        keys = list(map(key, definitions))
        counts = Counter(keys)
        return {
            k: definition for k, definition in zip(keys, definitions, strict=True) if k and counts[k] == 1
        }

    ours = unique(left)
    return [(ours[k], definition) for k, definition in unique(right).items() if k in ours]


def _by_structure(left: list[Definition], right: list[Definition], paired: list[Pair]) -> list[Pair]:
    """Align the two sequences of op kinds, with the pairs found so far as landmarks."""
    landmark = {definition: index for index, pair in enumerate(paired) for definition in pair}
    left, right = _essential(left), _essential(right)
    tokens = [[landmark.get(definition, _kind(definition)) for definition in side] for side in (left, right)]
    pairs: list[Pair] = []
    for tag, i, end_i, j, end_j in _alignment(*tokens):
        if tag == "equal" or end_i - i == end_j - j:
            pairs += zip(left[i:end_i], right[j:end_j], strict=True)
        elif tag == "replace":
            pairs.append(
                (left[end_i - 1], right[end_j - 1])
            )  # runs of different length end in the same value
    return [pair for pair in pairs if pair[0] not in landmark and pair[1] not in landmark]


def _essential(definitions: list[Definition]) -> list[Definition]:
    """Without copies and constants, and without the ops that only steer a legacy if/else."""
    legacy_ops = [definition.entry.op for definition in definitions if _is_legacy(definition)]
    steering = {name for op in legacy_ops for slot in ("Cond", "Mask") for name in op.inputs.get(slot, ())}
    return [
        definition
        for definition in definitions
        if definition.entry.type not in _INCIDENTAL
        and not (definition.entry.type in ("logical_not", "cast") and definition.key in steering)
    ]


def _alignment(left: list[Any], right: list[Any]) -> list[tuple[str, int, int, int, int]]:
    """difflib is quadratic at worst, so it sees only what lies between the common start and end."""
    shortest = min(len(left), len(right))
    start = next((i for i in range(shortest) if left[i] != right[i]), shortest)
    end = next((i for i in range(shortest - start) if left[-1 - i] != right[-1 - i]), shortest - start)
    middles = [side[start : len(side) - end][:_MOST_TO_ALIGN] for side in (left, right)]
    matcher = difflib.SequenceMatcher(None, middles[0], middles[1], autojunk=len(middles[1]) > 2_000)
    middle = [
        (tag, i + start, ei + start, j + start, ej + start) for tag, i, ei, j, ej in matcher.get_opcodes()
    ]
    return [
        ("equal", 0, start, 0, start),
        *middle,
        ("equal", len(left) - end, len(left), len(right) - end, len(right)),
    ]

"""Brings what only Paddle's own translator writes in PIR to the forms that the rest of pirtool knows."""

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.signatures import Signature, find_signature
from pirtool.ops.lod.offsets import OFFSETS, lengths_of, offsets_of, with_lod
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import leaves, pd
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.names import distinct


def name_outputs_apart(program: PirProgram) -> None:
    """A variable that is fetched twice gives two outputs of one name."""
    fetches = [op for op in program.block.ops if op.name == "pd_op.fetch" and "name" in op.attrs]
    for op, name in zip(fetches, distinct([str(op.attrs["name"]) for op in fetches]), strict=True):
        if name != op.attrs["name"]:
            op.set_attrs(name=name)


def settle_operands(program: PirProgram) -> None:
    """Change the verified program itself: respell lists of integers, and count boxes by their LoD."""
    odd = {op for op in program.ops_where(_may_be_odd) if _odd_lists(op) or _uncounted(op)}
    for block in program.blocks() if odd else ():
        ops, block.ops = block.ops, []
        builder = Builder(block)
        with builder.at(block):
            for op in ops:
                for position, whole in _odd_lists(op).items() if op in odd else ():
                    op.set_operand(position, whole if whole.rank == 1 else as_value(pd.reshape(whole, [-1])))
                if op in odd and _uncounted(op):
                    _count_by_lod(builder, op)
                else:
                    block.ops.append(op)


def _may_be_odd(name: str) -> bool:
    signature = find_signature(name)
    return bool(
        signature and (_counts(signature) or any(port.mutable == "ints" for port in signature.operands))
    )


def _signature(op: Operation) -> Signature:
    signature = find_signature(op.name)
    assert signature is not None
    return signature


def _odd_lists(op: Operation) -> dict[int, Value]:
    """Return by position the tensors of integer lists that are a list's one member, or of a higher rank."""
    found = {}
    for position, (port, operand) in enumerate(zip(_signature(op).operands, op.operands, strict=False)):
        if port.mutable != "ints" or operand is None:
            continue
        combine = operand.made_by("builtin.combine")
        whole = combine.operands[0] if combine and len(combine.operands) == 1 else operand
        if whole is None or not isinstance(whole.type, TensorType) or whole.type.size is None:
            continue
        if whole.rank > 1 if whole is operand else whole.type.size != 1:
            found[position] = whole
    return found


def _counts(signature: Signature) -> dict[int, int]:
    """Return the position of the counts of boxes in each image, with that of the boxes."""
    at = signature.positions_by_name
    return {
        at[name]: at[str(domain.into)]
        for name, domain in signature.domains.items()
        if domain.kind == "row_counts" and signature.domains[str(domain.into)].kind == "boxes"
    }


def _uncounted(op: Operation) -> dict[int, list[Value]]:
    """Return, by the position of counts that are absent, the inputs whose LoD stands in for them."""
    found = {}
    for position, source in _counts(_signature(op)).items():
        boxes, counts = as_value(op.operands[source]), op.operands[position]
        combine = boxes.made_by("builtin.combine")
        members = list(map(as_value, combine.operands)) if combine else [boxes]
        if not (counts and counts.type) and all(x.made_by("pd_op.data") and x.rank == 2 for x in members):
            found[position] = members
    return found


def _count_by_lod(builder: Builder, op: Operation) -> None:
    """Append the op with its counts as operands. Boxes that it gives get the LoD of their own counts."""
    signature, operands = _signature(op), list(op.operands)
    for position, members in _uncounted(op).items():
        counts = [_counts_of(builder, boxes) for boxes in members]
        operands[position] = builder.combine(counts) if signature.operands[position].is_list else counts[0]
    results = builder.create(op.name, operands, op.attrs).results
    op.drop_uses()
    for old, new in zip(op.results, results, strict=True):
        old.replace_uses(new)
    for position in (at for at, port in enumerate(signature.results) if port.name.endswith("rois_num")):
        _attach(builder, results[0], results[position])


def _attach(builder: Builder, boxes: Value, counts: Value) -> None:
    readers = list(boxes.uses)
    pairs = zip(leaves(builder.unpack(boxes)), leaves(builder.unpack(counts)), strict=True)
    ragged = [as_value(with_lod(rows, [offsets_of(numbers)])) for rows, numbers in pairs]
    for reader, position in readers:
        if reader.name == "builtin.slice":
            reader.results[0].replace_uses(ragged[reader.attrs["index"]])
        elif reader.name == "builtin.split":
            for old, new in zip(reader.results, ragged, strict=True):
                old.replace_uses(new)
        elif isinstance(boxes.type, TensorType):
            reader.set_operand(position, ragged[0])


def _counts_of(builder: Builder, boxes: Value) -> Value:
    boxes.type = boxes.tensor_type.with_lod(1)
    return as_value(cast(lengths_of(builder.create(OFFSETS, [boxes], {"level": -1}).results[0]), "int32"))

"""The structural verifier: arity, dominance, terminators, use lists and unique names."""

from collections import Counter
from collections.abc import Collection, Iterator

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.errors import RULE_ERRORS, Invalid, Problems, Unsupported, suggestion
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.paddle_ops import refusal
from pirtool.ops.definitions.signatures import Signature, find_signature, pir_op_names
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value

_VARIADIC_OPERANDS = frozenset({"builtin.combine", "cf.tuple_push", "cf.yield", "pd_op.while"})
_VARIADIC_RESULTS = frozenset({"builtin.split", "cf.tuple_pop", "pd_op.if", "pd_op.while"})
_REGIONS = {"pd_op.if": 2, "pd_op.while": 1}
_NAMED = {"pd_op.data": "input", "pd_op.fetch": "output"}

Fault = tuple[Operation, Invalid | Unsupported]


def verify(program: PirProgram, ignore_attrs: Collection[str] = ()) -> None:
    """Raise one error that lists every fault. Each op is left with its full set of attributes."""
    find_problems(program, ignore_attrs).raise_any()


def find_problems(program: PirProgram, ignore_attrs: Collection[str] = ()) -> Problems:
    problems = Problems(program.source)
    faults = [*_block_faults(program.block, set(), is_body=False), *_attribute_faults(program, ignore_attrs)]
    faults += _repeated_names(program)
    places = program.places() if faults else {}
    for op, fault in faults:
        problems.add(places[op], fault)
    return problems


def _block_faults(block: Block, visible: set[Value], is_body: bool) -> Iterator[Fault]:
    added = list(block.args)
    visible.update(added)
    for op in block.ops:
        try:
            _check_op(op, visible)
            if op.name == "cf.yield" and not (is_body and op is block.ops[-1]):
                raise Invalid("cf.yield can only end the body of an if or a while")
            if is_body and op.name in _NAMED:
                raise Invalid(f"an {_NAMED[op.name]} belongs in the top block")
        except RULE_ERRORS as fault:
            yield op, fault
        for body in op.blocks:
            yield from _block_faults(body, visible, is_body=True)
        visible.update(op.results)
        added += op.results
    visible.difference_update(added)


def _check_op(op: Operation, visible: set[Value]) -> None:
    signature = find_signature(op.name)
    if signature is None:
        raise Unsupported(refusal(op.name, pir_op_names()))
    for position, operand in enumerate(op.operands):
        if operand is not None and operand not in visible:
            raise Invalid(f"operand {position} is used before its definition, or outside its block")
        if operand is not None and (op, position) not in operand.uses:
            raise Invalid(f"operand {position} is missing from its value's use list")
    _check_arity(op, signature)
    _check_regions(op)


def _check_arity(op: Operation, signature: Signature) -> None:
    if op.name not in _VARIADIC_OPERANDS:
        if len(op.operands) != len(signature.operands):
            raise Invalid(f"takes {len(signature.operands)} operands, found {len(op.operands)}")
        for port, operand in zip(signature.operands, op.operands, strict=True):
            if not port.optional and (operand is None or operand.type is None):
                raise Invalid(f"operand '{port.name}' is missing")
            if operand is not None and operand.type is not None:
                port.check_kind(operand.type)
    elif len(op.operands) < sum(not port.is_list for port in signature.operands):
        raise Invalid(f"operand '{signature.operands[0].name}' is missing")
    if op.name not in _VARIADIC_RESULTS and len(op.results) != len(signature.results):
        raise Invalid(f"has {len(signature.results)} results, found {len(op.results)}")


def _check_regions(op: Operation) -> None:
    wanted = _REGIONS.get(op.name, 0)
    if len(op.regions) != wanted or len(op.blocks) != wanted:
        raise Invalid(f"needs {wanted} regions of one block each, found {len(op.regions)}")
    is_loop = op.name == "pd_op.while"
    if is_loop and len(op.operands) - 1 != len(op.results):
        raise Invalid(f"carries {len(op.operands) - 1} values but has {len(op.results)} results")
    for body in op.blocks:
        if not body.ops or body.ops[-1].name != "cf.yield":
            raise Invalid("a body must end in cf.yield")
        if len(body.args) != (len(op.results) if is_loop else 0):
            raise Invalid(f"a body has {len(body.args)} arguments, which does not match the op")
        if len(body.yielded) != len(op.results) + is_loop:
            raise Invalid(f"a body yields {len(body.yielded)} values, expected {len(op.results) + is_loop}")


def _attribute_faults(program: PirProgram, ignore_attrs: Collection[str]) -> Iterator[Fault]:
    ignored = {*ignore_attrs, *tables.table("common")["pir_irrelevant"]}
    completed: dict[tuple[str, Attrs], Attrs] = {}
    for op in program.walk():
        if (known := completed.get(key := (op.name, op.attrs))) is not None:
            op.attrs = known
            continue
        if (signature := find_signature(op.name)) is None:
            continue
        unknown = [name for name in op.attrs if name not in signature.attrs and name not in ignored]
        for name in unknown:
            hint = f"{suggestion(name, signature.attrs)}; --ignore-attr {name} lets it through"
            yield op, Unsupported(f"unknown attribute '{name}'{hint}")
        try:
            if not unknown:
                declared = {n: v for n, v in op.attrs.items() if n in signature.attrs}
                op.attrs = completed[key] = signature.complete(declared)
        except Invalid as fault:
            yield op, fault


def _repeated_names(program: PirProgram) -> Iterator[Fault]:
    seen: Counter[tuple[str, object]] = Counter()
    for op in program.block.ops:
        if op.name in _NAMED:
            key = op.name, str(op.attrs.get("name"))
            seen[key] += 1
            if seen[key] == 2:
                yield op, Invalid(f"two {_NAMED[op.name]}s are named '{key[1]}'")

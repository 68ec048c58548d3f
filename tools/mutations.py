"""Changes one op, one attribute or one operand of a program."""

import copy
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.schemas import schema_of
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.model import Model
from pirtool.verifier.executors.listing import Entry, listing

CHOICES = [
    ("max", "avg"),
    ("SAME", "VALID", "EXPLICIT"),
    ("upscale_in_train", "downgrade_in_infer"),
    ("NCHW", "NHWC"),
    ("constant", "reflect", "replicate"),
    ("SUM", "MEAN", "MAX"),
    ("float32", "float64", "int8", "int32", "int64"),
]
ACTIVATIONS = "relu relu6 sigmoid tanh swish hard_swish hardswish hard_sigmoid hardsigmoid leaky_relu gelu"
OTHER_ACTIVATIONS = ["relu", "tanh", "sigmoid", "sin", "abs", "softsign", "assign"]
ALIKE = [
    *(
        tuple(dialect + name for name in group.split())
        for dialect in ("", "pd_op.")
        for group in (
            "assign share_data",
            "floor ceil round",
            "less_than less_equal",
            "greater_than greater_equal",
            "sin cos exp",
        )
    ),
    ("reduce_sum", "reduce_mean", "reduce_max"),
    ("pd_op.max", "pd_op.min", "pd_op.mean"),
    ("elementwise_add", "elementwise_sub", "elementwise_mul", "elementwise_max"),
    ("pd_op.add", "pd_op.subtract", "pd_op.multiply", "pd_op.maximum"),
]


class NotApplicable(Exception):
    """This kind of fault cannot be planted here."""


@dataclass(frozen=True)
class Fault:
    model: Model
    description: str
    op: tuple[int, int] | None = None
    """Its block and index."""
    parameter: str | None = None


def pick(rng: random.Random, candidates: Any) -> Any:
    if not (listed := list(candidates)):
        raise NotApplicable
    return rng.choice(listed)


def changed(value: Any, rng: random.Random) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + rng.choice([-1, 1])
    if isinstance(value, float):
        return value * rng.choice([0.5, 1.25, 100.0 if abs(value) < 1e-3 else 2.0]) or 0.25
    if isinstance(value, list) and value:
        position = rng.randrange(len(value))
        return [changed(member, rng) if i == position else member for i, member in enumerate(value)]
    return pick(rng, (other for group in CHOICES if value in group for other in group if other != value))


def change_attribute(entry: Entry, rng: random.Random) -> str:
    op, names = entry.op, sorted(entry.op.attrs)
    if "." not in entry.type:
        schema = schema_of(entry.type)
        names = [
            name for name in names if name in schema.attrs and name not in {*schema.ignored, "sub_block"}
        ]
    name = pick(rng, names)
    old, op.attrs = op.attrs[name], Attrs(op.attrs | {name: changed(op.attrs[name], rng)})
    return f"{name} {old} -> {op.attrs[name]}"


def replace_op(entry: Entry, rng: random.Random) -> str:
    op, (dialect, dot, name) = entry.op, entry.type.rpartition(".")
    if name in ACTIVATIONS.split():
        new = dialect + dot + pick(rng, (other for other in OTHER_ACTIVATIONS if other != name))
        op.attrs = Attrs()
    else:
        new = pick(rng, (o for group in ALIKE if entry.type in group for o in group if o != entry.type))
    setattr(op, "name" if dialect else "type", new)
    return f"replaced by {new}"


def switch_kernel(entry: Entry, rng: random.Random) -> str:
    """Set an attribute that should only choose among equal kernels."""
    if "." in entry.type:
        raise NotApplicable
    name = rng.choice(["use_mkldnn", "use_mkldnn", "use_cudnn", "is_test"])
    entry.op.attrs, entry.op.kinds = entry.op.attrs | {name: True}, entry.op.kinds | {name: "bool"}
    return f"{name} set"


def change_operand(entry: Entry, rng: random.Random) -> str:
    """Swap two operands, or give the op one of them twice."""
    op, is_swap = entry.op, rng.random() < 0.5
    if "." in entry.type:
        places = [at for at, x in enumerate(op.operands) if x and isinstance(x.type, TensorType)]
    else:
        places = [(slot, at) for slot, names in op.inputs.items() for at in range(len(names))]
    first, second = pick(rng, ((a, b) for a in places for b in places if a != b))
    if "." in entry.type:
        old = op.operands[first]
        op.set_operand(first, op.operands[second])
        op.set_operand(second, old if is_swap else op.operands[second])
    else:
        old = op.inputs[first[0]][first[1]]
        op.inputs[first[0]][first[1]] = op.inputs[second[0]][second[1]]
        op.inputs[second[0]][second[1]] = old if is_swap else op.inputs[second[0]][second[1]]
    return f"operands {first} and {second} {'swapped' if is_swap else 'made one'}"


def in_an_op(mutate: Callable[[Entry, random.Random], str]) -> Callable[[Model, random.Random], Fault]:
    """Each type of op is as likely as any other, or nearly all faults would be in convolutions."""

    def plant(model: Model, rng: random.Random) -> Fault:
        program = (
            rewrite(model.program) if isinstance(model.program, PirProgram) else copy.deepcopy(model.program)
        )
        entries = listing(program)
        type = pick(rng, sorted({entry.type for entry in entries}))
        entry = pick(rng, (entry for entry in entries if entry.type == type))
        return Fault(
            model.holding(program), f"{entry.place}: {mutate(entry, rng)}", (entry.block, entry.index)
        )

    return plant

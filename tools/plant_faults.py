"""Plants faults in translations, and measures how many `diff` catches and whether it names the op.

    python -m tools.plant_faults [--faults 600] [--seed 0]

Each fault goes into one op of the sample table, set between other ops so that there is a wrong
op to name. `diff` runs with its defaults, on inputs that it generates. Whether a fault changes
meaning is judged apart from that run: by the sample's own inputs, and by many trials on another seed.
"""

import argparse
import ast
import inspect
import random
import sys
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pirtool.ops.core import tables
from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.op_desc import OpDesc
from pirtool.ops.core.registry import op_def
from pirtool.ops.core.signatures import REQUIRED, pir_op_names
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.ir.verification import verify
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.validation import validate
from pirtool.translator.model import Model
from pirtool.translator.op_translator.name_maps import find_name_map, forward
from pirtool.verifier.diff.sides import RunSettings
from pirtool.verifier.diff.whole import Diff, DiffOptions
from pirtool.verifier.inputs.maker import InputChoices
from tests.sampling import Sample, family_module, family_names

Planted = tuple[PirProgram, str, set[tuple[int, int]]]
"""The faulty translation, what was done, and the legacy ops (block, index) that it was done to."""

LEAST_CAUGHT, LEAST_NAMED = 0.99, 0.95
JUDGING_TRIALS = 112
CHOICES = [
    ("NCHW", "NHWC"),
    ("max", "avg"),
    ("SAME", "VALID", "EXPLICIT"),
    ("sum", "mean"),
    ("zeros", "border"),
]
OWN_OPS = "surrounding."
# A fault can make a loop endless or a tensor huge. Low limits only end those runs sooner.
DEFAULTS = DiffOptions(run=RunSettings(max_iterations=500, max_memory=2**24))


class NotApplicable(Exception):
    """This kind of fault cannot be planted in this op."""


def surrounded(sample: Sample) -> Model:
    """The sample with a copy before each input, and a scale after each float output."""
    model = sample.model()
    program = model.program
    if not isinstance(program, LegacyProgram):
        raise NotApplicable
    main, types = program.blocks[0], [value.is_float for value in model.as_pir().outputs().values()]
    for name in program.feeds:
        main.vars[OWN_OPS + name] = replace(main.vars.pop(name), name=OWN_OPS + name)
        main.ops.insert(0, OpDesc("assign", {"X": [OWN_OPS + name]}, {"Out": [name]}))
    program.feeds = [OWN_OPS + name for name in program.feeds]
    for position, name in enumerate(program.fetches):
        program.fetches[position] = result = f"{OWN_OPS}out{position}"
        type, attrs = ("scale", {"scale": 1.5}) if types[position] else ("assign", {})
        main.ops.append(OpDesc(type, {"X": [name]}, {"Out": [result]}, attrs))
    for index, op in enumerate(main.ops):
        op.index = index
    validate(program)
    return model


def original_ops(model: Model) -> list[tuple[Block, OpDesc]]:
    found = model.as_legacy().all_ops()
    return [
        (block, op)
        for block, op in found
        if not any(n.startswith(OWN_OPS) for n in [*op.reads(), *op.writes()])
    ]


def pick(rng: random.Random, candidates: Any) -> Any:
    if not (listed := list(candidates)):
        raise NotApplicable
    return rng.choice(listed)


def changed(value: Any, rng: random.Random) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return (
            value + rng.choice([-1, 1]) if isinstance(value, int) else value * rng.choice([0.5, 1.25]) or 0.25
        )
    if isinstance(value, list) and value:
        position = rng.randrange(len(value))
        return [changed(member, rng) if i == position else member for i, member in enumerate(value)]
    return pick(rng, (other for group in CHOICES if value in group for other in group if other != value))


def change_attribute(op: Operation, rng: random.Random) -> str:
    name = pick(rng, op.attrs)
    old, op.attrs[name] = op.attrs[name], changed(op.attrs[name], rng)
    return f"{name} {old} -> {op.attrs[name]}"


def swap_operands(op: Operation, rng: random.Random) -> str:
    values = list(enumerate(op.operands))
    i, j = pick(
        rng,
        (
            (i, j)
            for i, a in values
            for j, b in values
            if i < j and a and b and a is not b and a.type == b.type
        ),
    )
    first, second = op.operands[i], op.operands[j]
    op.set_operand(i, second)
    op.set_operand(j, first)
    return f"operands {i} and {j} swapped"


def look_alikes(name: str) -> list[str]:
    def outline(op_name: str) -> Any:
        signature = op_def(op_name).signature
        return signature.family, signature.operands, list(signature.attrs), signature.results

    same_family = (
        other for other in pir_op_names() if tables.families()[other] == tables.families().get(name)
    )
    return [
        other
        for other in same_family
        if other != name and other[-1] != "_" and outline(other) == outline(name)
    ]


def replace_op(op: Operation, rng: random.Random) -> str:
    op.name = pick(rng, look_alikes(op.name))
    return f"replaced by {op.name}"


def swap_arms(op: Operation, rng: random.Random) -> str:
    op.regions.reverse()
    return "arms swapped"


def in_program(
    mutate: Callable[[Operation, random.Random], str],
) -> Callable[[Model, random.Random], Planted]:
    def plant(model: Model, rng: random.Random) -> Planted:
        program, own = model.as_pir(), {(block.index, op.index) for block, op in original_ops(model)}
        ops = [op for op in program.walk() if op.origin and (op.origin.block, op.origin.index) in own]
        op = pick(
            rng,
            (op for op in ops if (op.name == "pd_op.if") == (mutate is swap_arms) and op.name != "cf.yield"),
        )
        return program, f"{op.name}: {mutate(op, rng)}", {(op.origin.block, op.origin.index)}

    return plant


@contextmanager
def wrong_table(type: str, rng: random.Random) -> Iterator[str]:
    """An attribute left out of the name map, or two names crossed."""
    names = pick(rng, filter(None, [find_name_map(type)]))
    table = pick(rng, filter(None, [names.attrs, names.operands]))
    saved, (first, second) = dict(table), (rng.choice(list(table)), rng.choice(list(table)))
    if first != second:
        table[first], table[second] = table[second], table[first]
    elif table is names.attrs and names.pir.attrs[first].default is not REQUIRED:
        del table[first]
    else:
        raise NotApplicable
    try:
        yield f"name map: {first} and {second} crossed" if first != second else f"name map: {first} dropped"
    finally:
        table.clear()
        table.update(saved)


@contextmanager
def wrong_handler(type: str, rng: random.Random) -> Iterator[str]:
    """One test negated, one constant changed, or one + made a -, in a handler or a function that it calls."""
    handler = pick(rng, filter(None, [forward.find(type)]))
    called = (handler.__globals__.get(name) for name in handler.__code__.co_names)
    related = [handler, *(f for f in called if inspect.isfunction(f) and f.__module__ == handler.__module__)]
    function = pick(
        rng, (f for f in related if inspect.isfunction(f) and not f.__closure__ and f.__name__ != "<lambda>")
    )
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    tree.body[0].decorator_list = []
    nodes = [node for statement in tree.body[0].body for node in ast.walk(statement)]
    node = pick(rng, (n for n in nodes if isinstance(n, ast.If | ast.IfExp) or is_arithmetic(n)))
    before = ast.unparse(getattr(node, "test", node))
    if isinstance(node, ast.Constant):
        node.value = changed(node.value, rng)
    elif isinstance(node, ast.BinOp):
        node.op = ast.Sub() if isinstance(node.op, ast.Add) else ast.Add()
    else:
        node.test = ast.UnaryOp(ast.Not(), node.test)
    code = compile(ast.fix_missing_locations(tree), "<planted>", "exec")
    saved, function.__code__ = (
        function.__code__,
        next(c for c in code.co_consts if getattr(c, "co_name", "") == function.__name__),
    )
    try:
        yield f"{function.__name__}: `{before}` -> `{ast.unparse(getattr(node, 'test', node))}`"
    finally:
        function.__code__ = saved


def is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float)
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def in_translator(fault: Any) -> Callable[[Model, random.Random], Planted]:
    def plant(model: Model, rng: random.Random) -> Planted:
        type = pick(rng, (op.type for _, op in original_ops(model) if op.type not in ("assign", "scale")))
        with fault(type, rng) as what:
            try:
                program = model.as_pir()
            except Exception:  # the translator stops by itself, and no diff is needed
                raise NotApplicable from None
        return (
            program,
            f"{type}: {what}",
            {(block.index, op.index) for block, op in original_ops(model) if op.type == type},
        )

    return plant


KINDS = {
    "attribute changed": in_program(change_attribute),
    "operands swapped": in_program(swap_operands),
    "op replaced": in_program(replace_op),
    "arms swapped": in_program(swap_arms),
    "wrong table": in_translator(wrong_table),
    "wrong handler": in_translator(wrong_handler),
}


def changes_meaning(sample: Sample, model: Model, faulty: Model) -> bool:
    feeds = {OWN_OPS + name: array for name, array in sample.feeds.items()}
    many = replace(DEFAULTS, trials=JUDGING_TRIALS, inputs=InputChoices(seed=12345))
    return any(
        verdict(model, faulty, options) == "different" for options in (replace(DEFAULTS, feeds=feeds), many)
    )


def verdict(model: Model, faulty: Model, options: DiffOptions) -> str:
    try:
        return Diff(model, faulty, options).report.verdict
    except PirtoolError:
        return "unchecked"


def outcome(sample: Sample, model: Model, planted: Planted) -> tuple[str, str]:
    faulty, guilty = model.holding(planted[0]), planted[2]
    try:
        diff = Diff(model, faulty, DEFAULTS)
    except PirtoolError as error:
        return "survived" if changes_meaning(sample, model, faulty) else "harmless", str(error)
    if (report := diff.report).verdict != "different":
        return "survived" if changes_meaning(sample, model, faulty) else "harmless", report.reason
    first = report.first_divergence
    origin = first and diff.trace.first.pair[1].entry.op.origin
    if origin and (origin.block, origin.index) in guilty:
        return "named", ""
    return "caught", f"blamed {first.a}" if first else report.reason


def faults(rng: random.Random) -> Iterator[tuple[str, Sample, Model, Planted]]:
    """Endless distinct faults that infermeta lets through, each kind and each family in turn."""
    samples = {family: [s for s in family_module(family).SAMPLES if not s.error] for family in family_names()}
    seen = set()
    while True:
        for kind, plant in KINDS.items():
            for _ in range(20):
                sample = rng.choice(
                    samples["control_flow" if kind == "arms swapped" else rng.choice(sorted(samples))]
                )
                try:
                    planted = plant(model := surrounded(sample), rng)
                    verify(planted[0])
                    planted = (rewrite(planted[0]), *planted[1:])
                except (NotApplicable, PirtoolError):
                    continue
                if (sample.key, planted[1]) not in seen:
                    seen.add((sample.key, planted[1]))
                    yield kind, sample, model, planted
                    break


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--faults", type=int, default=600, help="how many that change meaning")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    counts: dict[str, Counter[str]] = {kind: Counter() for kind in [*KINDS, "all"]}
    total = counts["all"]
    for kind, sample, model, planted in faults(random.Random(options.seed)):
        result, detail = outcome(sample, model, planted)
        counts[kind][result] += 1
        total[result] += 1
        if result in ("survived", "caught"):
            label = "SURVIVED" if result == "survived" else "WRONG OP"
            print(f"{label}: {kind}: {planted[1]}\n    in {sample!s:.300}\n    {detail:.200}", flush=True)
        if total.total() - total["harmless"] == options.faults:
            break
    print("| Fault | Change meaning | Caught | Right op named | Harmless |\n|---|---|---|---|---|")
    for kind, c in counts.items():
        print(
            f"| {kind} | {c.total() - c['harmless']} | {c['named'] + c['caught']} "
            f"| {c['named']} | {c['harmless']} |"
        )
    is_enough = total["named"] + total["caught"] >= LEAST_CAUGHT * options.faults
    return 0 if is_enough and total["named"] >= LEAST_NAMED * options.faults else 1


if __name__ == "__main__":
    sys.exit(main())

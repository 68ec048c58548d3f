"""Samples of Paddle 3's named gradient ops, made from the samples of their forward ops.

Each fetches the op's results, and then the same gradients from the parent's own rule, which the parent's
samples hold against finite differences.
"""

from dataclasses import replace
from functools import cache, partial

from pirtool.ops.autodiff.gradients import Cotangents, Tape, apply_gradient_op, named_gradients, pull_back
from pirtool.ops.core.errors import Unsupported, UnsupportedError
from pirtool.ops.definitions.layouts import forward_op_of, parent_of
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import pir_layout
from pirtool.ops.notation.algebra import cast, zeros_like
from pirtool.ops.notation.terms import Term, emit, emitting, leaves, pd
from pirtool.translator.backward.sweep import Sweep
from pirtool.translator.formats.loading import check_structure
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.model import Model
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.vectors import unpack_vectors
from pirtool.translator.translation import as_pir
from tests.sampling import family_module, family_names

NAMED_OPS = sorted(named_gradients().values())


def forward_ops(sample):
    """Return the names of the ops of a sample through which a gradient could flow."""
    if sample.error or not {array.dtype.kind for array in sample.arrays.values()} & {"f", "c"}:
        return set()
    return {op.name for op in as_pir(sample.model()).block.ops if _is_differentiable(op)}


@cache
def _forward_samples(family):
    found = {}
    for sample in family_module(family).SAMPLES:
        for name in forward_ops(sample):
            found.setdefault(name, []).append(sample)
    return found


def _is_differentiable(op):
    def has_floats(value):
        return any(getattr(t, "dtype", "").startswith(("float", "complex")) for t in _members(value.type))

    return any(map(has_floats, op.results)) and any(map(has_floats, filter(None, op.operands[:3])))


def _members(type):
    return getattr(type, "members", [type])


def samples_of(name):
    """Return the samples of one named gradient op, from its forward op's family if that has any."""
    forward = forward_op_of(name)
    families = [op_def(forward).signature.family, *family_names()]
    samples = next(filter(None, (_forward_samples(family).get(forward) for family in families)), ())
    return filter(None, (differentiated(name, sample) for sample in samples))


def differentiated(name, sample):
    """Return a forward op's sample as one of its gradient op, or None if that is refused by name."""
    build = partial(_with_gradients, name, sample)
    made = replace(sample, name=name.removeprefix("pd_op."), build=build, expected=None)
    try:
        made.model()
    except (Unsupported, UnsupportedError):
        return None
    return made


def _with_gradients(name, sample, feeds, weights):
    check_structure(model := Model(sample.build(feeds, weights), {n: sample.arrays[n] for n in weights}))
    source = as_pir(model)
    op = next(op for op in source.block.ops if op.name == forward_op_of(name) and _is_differentiable(op))
    rewriter = Rewriter(source, [lambda _, each: [] if each.name == "pd_op.fetch" else None, unpack_vectors])
    program, builder = rewriter.run(), rewriter.builder
    with builder.at(program.block):
        operands = list(map(builder.unpack, rewriter.operands(op)))
        named, plain = _both_ways(name, program, builder, op, operands)
        for col, value in enumerate([*named, *plain]):
            builder.fetch(value, f"out{col}", col)
    return remove_dead_code(program)


def _both_ways(name, program, builder, op, operands):
    orders = [name]
    while (below := parent_of(orders[0])) != op.name:
        orders.insert(0, below)
    own = [
        _copied(x) if not p.mutable else x
        for p, x in zip(op_def(op.name).signature.operands, operands, strict=True)
    ]
    first = len(program.block.ops)
    with emitting(tape := Tape(builder)):
        emit(op.name, *own, **op.attrs)
    for order in orders:
        step, cotangents = tape.steps[-1], _waves(order, tape.steps[-1])
        with emitting(tape := Tape(builder)):
            results = apply_gradient_op(order, step, cotangents)
    given = dict(zip((port.name for port in step.op.signature.operands), step.operands, strict=True))
    pairs = [
        pair
        for port, result in zip(op_def(name).signature.results, results, strict=True)
        for pair in zip(leaves(result), leaves(given[pir_layout(name).gradients[port.name]]), strict=False)
        if pair[1].is_differentiable
    ]
    sources = [source for _, source in pairs]
    if len(orders) == 1:  # a sweep of the program, since the op may hold a loop
        made = [
            each
            for each in program.block.ops[first:]
            if each.name.startswith("builtin.") or each.name == op.name
        ]
        Sweep(program, builder, sources).run(made, cotangents)
    else:
        found = pull_back(step, cotangents, sources.__contains__)
        cotangents = Cotangents()
        for contribution in found:
            cotangents.add(*contribution)
    return [result for result, _ in pairs], [
        cotangents.get(source) or zeros_like(source) for source in sources
    ]


def _copied(operand):
    if isinstance(operand, list):
        return list(map(_copied, operand))
    return pd.assign(operand) if isinstance(operand, Term) and operand.is_differentiable else operand


def _waves(name, step):
    """Return cotangents that differ from element to element, for the results that the op takes them of."""
    cotangents = Cotangents()
    for port, result in zip(step.op.signature.results, step.results, strict=True):
        for term in leaves(result) if port.name in pir_layout(name).cotangents.values() else ():
            wide = cast(term, "float32") if term.dtype in ("float16", "bfloat16") else term
            cotangents.add(term, cast(pd.cos(wide + 1.0), term.dtype) if term.is_float else term * term + 1.0)
    return cotangents


def halves(outputs):
    """Return the named op's results, and what they must be."""
    return outputs[: len(outputs) // 2], outputs[len(outputs) // 2 :]

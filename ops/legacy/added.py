"""Ops that plugins define. One definition serves both IRs."""

from pirtool.ops.definitions import plugins, tables
from pirtool.ops.notation.terms import emit
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel


@legacy_kernel.for_the_rest(tables.ADDED)
def from_plugin(op: Call) -> Outputs:
    operands = [
        op.inputs(s) or None if port.is_list else op.optional(s) for s, port in op.schema.inputs.items()
    ]
    results = emit(plugins.pir_names[op.type], *operands, **{name: op.attr(name) for name in op.schema.attrs})
    return dict(zip(op.schema.outputs, results, strict=True))

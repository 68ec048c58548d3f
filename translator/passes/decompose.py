"""Rewrites fused, composite and gradient ops into primitives."""

from collections.abc import Collection

from pirtool.ops.core.errors import InputError, suggestion
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import find_signature, pir_op_names
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.passes.legalize import expand_composites


def decompose(program: PirProgram, keep: Collection[str] = ()) -> PirProgram:
    kept = set(map(_full_name, keep))

    def is_composite(op: Operation) -> bool:
        definition = op_def(op.name)
        stays = op.name in kept or definition.signature.in_place or definition.signature.traits.primitive
        return definition.composite is not None and not stays

    return expand_composites(program, is_composite) if any(map(is_composite, program.walk())) else program


def _full_name(name: str) -> str:
    full_name = name if "." in name else f"pd_op.{name}"
    if find_signature(full_name) is None:
        raise InputError(f"--keep: there is no op '{name}'{suggestion(full_name, pir_op_names())}")
    return full_name

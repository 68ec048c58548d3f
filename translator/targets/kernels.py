"""Whether a release of Paddle has a CPU kernel for an op's dtype, as yaml/kernels.yaml records it."""

from collections.abc import Callable
from functools import cache

from pirtool.ops.core.types import TensorType, Type
from pirtool.ops.definitions.lod_sharing import first_member
from pirtool.ops.definitions.op_desc import OpDesc, Variable
from pirtool.ops.definitions.paddle_ops import cpu_kernels
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.definitions.signatures import Port, Signature, find_signature, traits_of
from pirtool.translator.formats import releases
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.op_translator.name_maps import find_name_map, find_way_back

PADDLE2 = "2.6"
HALVES = frozenset({"float16", "bfloat16"})

_SELECTORS = ("condition", "mask", "indices")


def newest() -> str:
    return releases.release_names()[-1]


@cache
def kernel_dtypes(name: str, release: str) -> frozenset[str] | None:
    """Return the dtypes of an op's kernels, or None if it has none under its own name.

    In Paddle 2, a PIR op has those of the legacy op that it becomes.
    """
    if "." in name and release == PADDLE2:
        signature = find_signature(name)
        names = find_way_back(signature.pure_name) if signature else None
        return cpu_kernels(release).get(names.legacy.type) if names else None
    return cpu_kernels(release).get(name.removeprefix("pd_op.").removesuffix("_"))


def holds_data(signature: Signature, port: Port) -> bool:
    """Return whether an operand is computed with, and does not only set the op up or select elements."""
    return not (port.mutable or port.name in _SELECTORS or signature.domains[port.name].kind == "index")


@cache
def _deciding_operand(name: str) -> int | None:
    """Return the position of the operand by whose dtype Paddle picks the kernel. None is the result."""
    signature = find_signature(name)
    assert signature is not None
    tensors = [at for at, port in enumerate(signature.operands) if not port.mutable]
    if "dtype" in signature.attrs and signature.read_for_shape.issuperset(tensors):
        return None
    data = [at for at in tensors if holds_data(signature, signature.operands[at])]
    return next(iter(data or tensors), None)


def kernel_dtype(op: Operation) -> str | None:
    """Return the dtype by which Paddle picks the kernel of an op, unless that is no op on tensors."""
    if not op.name.startswith("pd_op.") or op.regions or not (op.results or op.operands):
        return None
    position = _deciding_operand(op.name)
    value = next(iter(op.results), None) if position is None else op.operands[position]
    type: Type | None = first_member(value and value.type)
    return type.dtype if isinstance(type, TensorType) else None


def lacked_dtype(op: Operation, release: str) -> str | None:
    """Return the op's dtype if the release has CPU kernels of the op, but none for that."""
    if "." not in op.name or (dtypes := kernel_dtypes(op.name, release)) is None:
        return None
    return None if (dtype := kernel_dtype(op)) in dtypes else dtype


def lacked_legacy_dtype(op: OpDesc, declaration: Callable[[str], Variable | None]) -> str | None:
    """The same for a legacy op in Paddle 2."""
    if (dtypes := kernel_dtypes(op.type, PADDLE2)) is None:
        return None
    slot = _deciding_slot(op.type)
    names = op.inputs.get(slot, ()) if slot else op.writes()
    variable = next(map(declaration, names), None)
    return variable.dtype if variable and variable.kind == "tensor" and variable.dtype not in dtypes else None


@cache
def _deciding_slot(type: str) -> str | None:
    if (names := find_name_map(type)) is None:
        return next(iter(schema_of(type).inputs), None)
    position = _deciding_operand(names.pir.name)
    return None if position is None else next(iter(names.operands[names.pir.operands[position].name]), None)


def never_ran(op: Operation) -> bool:
    """Return whether the op is the source's own, and has no CPU kernel there either."""
    if op.origin is None or not op.is_from_legacy:
        return lacked_dtype(op, newest()) is not None
    names, dtypes = find_name_map(op.origin.type), kernel_dtypes(op.origin.type, PADDLE2)
    return bool(names and dtypes and names.pir.name == op.name and kernel_dtype(op) not in dtypes)


def exempt_dtypes(program: PirProgram) -> frozenset[str]:
    """Return the dtypes in which a program's ops stay as they are, whatever the CPU lacks.

    No release convolves or multiplies matrices in half precision on the CPU, so a program that does is for
    another device. Casts would only slow it down there.
    """
    products = program.ops_where(lambda name: traits_of(name).bilinear and not traits_of(name).pointwise)
    return HALVES if any(lacked_dtype(op, newest()) in HALVES for op in products) else frozenset()


def missing_kernel(release: str, dtype: str, type: str = "this op") -> str:
    return f"Paddle {release} has no CPU kernel of {type} for {dtype}"

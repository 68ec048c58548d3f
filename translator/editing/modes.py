"""Puts a model in test mode: dropout keeps everything, and norms and quantisers use what they have learnt."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.ops.definitions.signatures import find_signature, traits_of
from pirtool.ops.notation.terms import pd
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import IN_PYLAYER, Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.ir.state import STORE, is_frozen
from pirtool.translator.legacy.pylayers import BACKWARD_NOTE
from pirtool.translator.model import Model
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.translation import as_pir

_TEST_MODE = {"is_test": True, "trainable_statistics": False}
_NOTES_FOR_TRAINING = (IN_PYLAYER[0], BACKWARD_NOTE)
# Optional operands and slots that an op in test mode does not touch.
_IDLE_PORTS = frozenset(
    {"seed_tensor", "fixed_seed_offset", "in_accum", "in_state"}
    | {"Seed", "InAccum", "InState", "OutAccum", "OutState"}
)


def in_test_mode(model: Model) -> Model:
    """Return the model in its own IR. What only training needs is left in it, for a cut to drop."""
    program = model.program
    if isinstance(program, PirProgram):
        return model.holding(rewrite(program, _tested))
    blocks = [replace(block, ops=list(map(_legacy_tested, block.ops))) for block in program.blocks]
    return model.holding(replace(program, blocks=blocks))


def ops_in_training_mode(model: Model) -> list[str]:
    """Return the types of the ops that `in_test_mode` would change."""
    program = model.program
    if isinstance(program, PirProgram):
        return sorted({op.name for op in program.ops_where(_has_test_mode) if not is_frozen(op)})
    modal = (op for _, op in program.all_ops() if _has_test_mode(op.type))
    return sorted(
        {op.type for op in modal if not (op.attrs.get("is_test") or op.attrs.get("use_global_stats"))}
    )


def _has_test_mode(name: str) -> bool:
    """A gradient op follows its forward op, since a model may serve a derivative."""
    forward = name.removesuffix("_grad")
    counterpart = tables.entry(forward).get("pir", forward) if forward in tables.families() else forward
    return traits_of(counterpart).has_test_mode


def _changed(attrs: dict[str, Any]) -> dict[str, Any]:
    return {name: _TEST_MODE.get(name, value) for name, value in attrs.items()}


def _legacy_tested(op: OpDesc) -> OpDesc:
    attrs = {name: value for name, value in op.attrs.items() if name not in _NOTES_FOR_TRAINING}
    if not _has_test_mode(op.type):
        return op if len(attrs) == len(op.attrs) else replace(op, attrs=attrs)
    inputs, outputs = (
        {slot: names for slot, names in side.items() if slot not in _IDLE_PORTS}
        for side in (op.inputs, op.outputs)
    )
    return replace(op, inputs=inputs, outputs=outputs, attrs=_changed(attrs))


def _tested(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if op.name == STORE and (source := op.operands[0]) and source.op and _has_test_mode(source.op.name):
        return rewriter.operands(op)[1:]  # nothing was learnt, so there is nothing to store
    signature = find_signature(op.name)
    if signature is None or not _has_test_mode(op.name):
        return None
    ports = zip(signature.operands, rewriter.operands(op), strict=True)
    operands = [None if port.name in _IDLE_PORTS else value for port, value in ports]
    if (scratch := signature.positions_by_name.get("dropout_state_in")) is not None:
        # A checkpoint stores it, empty. Paddle 3 insists on an operand, though it does not read it.
        operands[scratch] = as_value(pd.full(shape=[], value=0, dtype="uint8"))
    results: list[Any] = rewriter.builder.create(signature.pure_name, operands, _changed(op.attrs)).results[:]
    in_place = find_signature(f"{signature.pure_name}_")
    for result, operand in in_place.in_place.items() if in_place else ():
        if result and operands[operand] is not None:
            results[result] = operands[operand]
    return results


def without_masks(model: Model) -> Model:
    """Return a model that draws no random numbers, or refuse it.

    Paddle spells dropout along an axis, and stochastic depth, as a product with a random mask. No
    attribute switches those off, but in test mode each multiplies by the mean of its mask.
    """
    program = as_pir(model)
    if not _draws(program):
        return model
    program = remove_dead_code(rewrite(program, _mean_of_mask))
    for op in _draws(program):
        raise UnsupportedError(
            f"--for-inference: {model.source} draws random numbers at {op.origin or op.name}, which has no "
            "test mode; cut there with --input, or export the model in eval mode"
        )
    return model.holding(program)


def _draws(program: PirProgram) -> list[Operation]:
    return program.ops_where(lambda name: traits_of(name).random and not _has_test_mode(name))


def _mean_of_mask(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if op.name != "pd_op.multiply":
        return None
    for x, mask in (op.operands, op.operands[::-1]):
        if x and mask and len(mask.uses) == 1 and (share := _share_kept(mask)) is not None:
            is_per_element = x.rank == mask.rank and x.shape == op.results[0].shape
            return [pd.scale(rewriter.values[x], share)] if is_per_element else None
    return None


def _share_kept(mask: Value) -> float | None:
    """Return the mean of `uniform >= p` or of `floor(uniform + keep)`."""
    if cast := mask.made_by("pd_op.cast"):
        return _share_kept(cast.reads()[0])
    if (test := mask.made_by("pd_op.greater_equal")) and _is_uniform(test.reads()[0]):
        return None if (dropped := _number(test.reads()[1])) is None else 1 - dropped
    floor = mask.made_by("pd_op.floor")
    if floor and (add := floor.reads()[0].made_by("pd_op.add")):
        others = [x for x in add.reads() if not _is_uniform(x)]
        return _number(others[0]) if len(others) == 1 else None
    if floor and (scale := floor.reads()[0].made_by("pd_op.scale")) and _is_uniform(scale.reads()[0]):
        return float(scale.attrs["bias"]) if _number(scale.reads()[1]) == 1 else None
    return None


def _is_uniform(value: Value) -> bool:
    draw = value.made_by("pd_op.uniform")
    return draw is not None and list(map(_number, draw.reads()[1:])) == [0, 1]


def _number(value: Value) -> float | None:
    known = value.tensor_type.known
    return float(known[0]) if known and len(known) == 1 and isinstance(known[0], int | float) else None

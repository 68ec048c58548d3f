"""What a PIR program does with its stored values."""

from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.effects import overwritten_operands, overwritten_values

STORE = "pd_op.assign_out_"


def initialisers(program: PirProgram) -> dict[Operation, Value]:
    """Return, for a startup program, the op that sets each stored value. Any other program has none."""
    if program.inputs() or program.outputs():
        return {}
    stores, top = {}, set(program.block.ops)
    for value in program.parameters().values():
        uses = list(value.uses)
        if len(uses) != 1 or (uses[0][0].name, uses[0][1]) != (STORE, 1) or uses[0][0] not in top:
            return {}
        stores[uses[0][0]] = value
    return {} if any(op.results[0].uses for op in stores) else stores


def updated_names(program: PirProgram) -> list[str]:
    """Return the stored values that a run may write to. A frozen batch norm only reads its statistics."""
    writers = (op for op in program.walk() if op.name.endswith("_"))
    changed = {value for op in writers if not is_frozen(op) for value in overwritten_operands(op)}
    return [name for name, value in program.parameters().items() if value in changed]


def is_frozen(op: Operation) -> bool:
    """Return whether an op that learns in training only reads what it has learnt."""
    attr = op.attrs.get
    return bool(attr("use_global_stats") or (attr("is_test") and not attr("trainable_statistics")))


def untrained(program: PirProgram) -> set[str]:
    """Return the stored values that are state, by declaration or by their use.

    Only the use shows that for running statistics, and for a file that does not mark its state.
    """
    changed = overwritten_values(program)

    def is_state(value: Value) -> bool:
        ports = {_port(user, position) for user, position in value.uses}
        if value.op and value.op.attrs["state"]:
            return True
        if "param" in ports:
            return False
        return (
            "learning_rate" in ports
            or bool(ports & _STATISTICS)
            or (value in changed and _is_only_kept(value))
        )

    return {name for name, value in program.parameters().items() if is_state(value)}


_STATISTICS = {"mean", "variance"}


def _is_only_kept(value: Value) -> bool:
    """An optimiser's step that is written in plain ops stores its parameter too, so a store tells nothing."""
    return all(user.name != STORE for user, _ in value.uses)


def _port(op: Operation, position: int) -> str | None:
    signature = find_signature(op.name)
    return signature.operands[position].name if signature and position < len(signature.operands) else None

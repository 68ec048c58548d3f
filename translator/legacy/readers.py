"""A training program may take its data from a queue that Python fills. Those values become its inputs."""

from pirtool.ops.definitions.op_desc import OpDesc, Variable

_READER_OPS = ("read", "create_py_reader", "create_double_buffer_reader")


def without_readers(ops: list[OpDesc], variables: dict[str, Variable]) -> list[OpDesc]:
    """The ops with a feed op in place of each `read`. The readers and their queues leave `variables`."""
    readers = [op for op in ops if op.type in _READER_OPS]
    if not readers:
        return ops
    others = [op for op in ops if op.type not in _READER_OPS]
    # A program that was pruned for inference still reads its labels, and does nothing with them.
    used = {name for op in others for name in op.reads()}
    for op in readers:
        for name in op.reads() if op.type == "read" else [*op.reads(), *op.writes()]:
            variables.pop(name, None)
        if op.type == "read":  # its column comes after those of the program's own feeds
            values = [name for name in op.writes() if name in used]
            others.append(OpDesc("feed", {}, {"Out": values}, {"col": len(ops) + op.index}, op.index))
    return sorted(others, key=lambda op: op.index)

"""A training program may take its data from a queue that Python fills. Those values become its inputs."""

from pirtool.ops.core.op_desc import OpDesc, Variable

_MAKERS = ("create_py_reader", "create_double_buffer_reader")


def without_readers(ops: list[OpDesc], variables: dict[str, Variable]) -> list[OpDesc]:
    """The ops with a feed op for each value that is read. The readers and their queues leave `variables`."""
    readers = [op for op in ops if op.type in _MAKERS]
    for name in {name for op in readers for name in [*op.reads(), *op.writes()]}:
        variables.pop(name, None)
    # Their variables are declared already, and the order of several is that of the program.
    return [
        OpDesc("feed", {}, {"Out": op.outputs.get("Out", [])}, {"col": len(ops) + op.index}, op.index)
        if op.type == "read"
        else op
        for op in ops
        if op.type not in _MAKERS
    ]

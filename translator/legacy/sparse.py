"""Sparse gradients, which Paddle calls selected rows. pirtool holds one as a dense tensor, zeros included.

Most ops then compute just what they do in Paddle. The others are rewritten here, or refused.
"""

from collections.abc import Iterator
from functools import partial

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions.op_desc import OpDesc, simple_op
from pirtool.translator.legacy.program import Block, LegacyProgram

SPARSE_SOURCES = ("lookup_table_grad", "lookup_table_v2_grad")

# Given a sparse X, these give a sparse result with the same rows.
_KEEP_ROWS = frozenset(
    {"assign", "c_allreduce_sum", "clip", "clip_by_norm", "elementwise_mul", "merge_selected_rows", "scale"}
)
_KEEP_ZEROS = ("abs", "cast", "square")
_STATE_BY_ROW = {
    "adam": {"ParamOut": "Param", "Moment1Out": "Moment1", "Moment2Out": "Moment2"},
    "ftrl": {
        "ParamOut": "Param",
        "SquaredAccumOut": "SquaredAccumulator",
        "LinearAccumOut": "LinearAccumulator",
    },
}
_BETAS = {"Beta1": 0.9, "Beta2": 0.999}


def _sparse_readers(program: LegacyProgram) -> dict[OpDesc, list[str]]:
    """Return each op whose X or Grad is sparse, with the variables that hold the ids of its rows."""
    rows: dict[str, list[str]] = {}
    readers = {}

    def walk(block: Block) -> None:
        for op in block.ops:
            if op.sub_block in range(block.index + 1, len(program.blocks)):
                walk(program.blocks[op.attrs["sub_block"]])
                continue
            operands = op.inputs.get("Grad") or op.inputs.get("X") or []
            if operands and all(name in rows for name in operands):
                readers[op] = list(dict.fromkeys(ids for name in operands for ids in rows[name]))
            for name in op.writes():
                rows.pop(name, None)
            if op.type in SPARSE_SOURCES and op.attrs.get("is_sparse"):
                rows.update(dict.fromkeys(op.writes(), op.inputs.get("Ids", [])))
            elif op in readers and (op.type == "sum" or op.type in _KEEP_ROWS):
                rows.update(dict.fromkeys(op.writes(), readers[op]))

    walk(program.blocks[0])
    return readers


def densify_steps(program: LegacyProgram) -> None:
    """Rewrite the ops that treat a sparse gradient otherwise than the dense one."""
    for _, op in program.all_ops():
        if op.type in SPARSE_SOURCES and op.attrs.get("is_sparse"):
            op.attrs = op.attrs | {"padding_idx": -1}  # the sparse kernel gives that row a gradient too
    program.replace_ops(partial(_dense_step, _sparse_readers(program)))


def _dense_step(readers: dict[OpDesc, list[str]], block: Block, op: OpDesc) -> list[OpDesc]:
    state = _STATE_BY_ROW.get(op.type, {})
    if (
        op not in readers
        or not state
        or not all(op.outputs.get(a) and op.inputs.get(b) for a, b in state.items())
    ):
        return []
    before = list(_powers_first(op)) if op.type == "adam" else []
    if op.type == "adam" and not op.attrs.get("lazy_mode"):
        return [*before, op]
    return [*before, op, *_only_at_rows(op, readers[op])]


def _powers_first(op: OpDesc) -> Iterator[OpDesc]:
    """On the CPU, Paddle's sparse Adam multiplies the powers of the betas before its step, and not after."""
    if op.attrs.get("use_global_beta_pow"):
        return
    if not all(op.inputs.get(f"{beta}Pow", ()) == op.outputs.get(f"{beta}PowOut") for beta in _BETAS):
        return
    for beta, default in _BETAS.items():
        power = op.inputs[f"{beta}Pow"][0]
        skip, tensor = op.inputs.get("SkipUpdate"), op.inputs.get(f"{beta}Tensor")
        new = f"{power}@next" if skip else power
        if tensor:
            yield simple_op("elementwise_mul", new, X=power, Y=tensor[0])
        else:
            yield simple_op("scale", new, {"scale": op.attrs.get(beta.lower(), default)}, X=power)
        if skip:
            yield simple_op("where", power, Condition=skip[0], X=power, Y=new)
    op.attrs = op.attrs | {"use_global_beta_pow": True}


def _only_at_rows(op: OpDesc, ids: list[str]) -> Iterator[OpDesc]:
    """Yield the ops that take a step's results only at the rows that were looked up."""
    param = op.inputs["Param"][0]
    flat, picked, ones, hits, mask = (f"{param}@{role}" for role in ("ids", "rows", "ones", "hits", "mask"))
    yield simple_op("fill_any_like", hits, {"value": 0.0}, X=param)
    for name in ids:
        yield simple_op("reshape2", flat, {"shape": [-1]}, X=name)
        yield simple_op("gather", picked, X=param, Index=flat)
        yield simple_op("fill_any_like", ones, {"value": 1.0}, X=picked)
        yield simple_op("scatter", hits, X=hits, Ids=flat, Updates=ones)
    yield simple_op("cast", mask, {"out_dtype": "bool"}, X=hits)
    for output, slot in _STATE_BY_ROW[op.type].items():
        (target, *_), op.outputs[output] = op.outputs[output], [stepped := f"{param}@{output}"]
        yield simple_op("where", target, Condition=mask, X=stepped, Y=op.inputs[slot][0])
    if op.type == "adam":
        op.attrs = op.attrs | {"lazy_mode": False}


def sparse_faults(program: LegacyProgram) -> Iterator[tuple[Block, OpDesc, Unsupported]]:
    """Yield the ops for which the rows that a sparse gradient lacks are not the same as rows of zeros."""
    types = program.op_types()
    if types.isdisjoint((*SPARSE_SOURCES, "get_tensor_from_selected_rows")):
        return
    readers = _sparse_readers(program)
    for block, op in program.all_ops():
        if op in readers and (reason := _fault(op)):
            yield block, op, Unsupported(f"{reason} is not supported with a sparse gradient")
        elif op.type == "get_tensor_from_selected_rows" and not _is_only_measured(block, op):
            reason = "the rows of a sparse gradient are supported only if they are merged, and then summed"
            yield block, op, Unsupported(reason)


def _fault(op: OpDesc) -> str | None:
    if op.type == "scale" and op.attrs.get("bias"):
        return "a bias"
    if op.type == "clip" and not op.attrs.get("min", 0) <= 0 <= op.attrs.get("max", 0):
        return "a range that leaves out 0"
    if op.attrs.get("lazy_mode") and op.type != "adam":
        return "attribute 'lazy_mode'"
    return "this op" if op.type == "shape" else None


def _is_only_measured(block: Block, op: OpDesc) -> bool:
    """Return whether the rows are merged, and go only into sums to which rows of zeros add nothing."""
    writers = [each for each in block.ops[: block.ops.index(op)] if set(each.writes()) & set(op.reads())]
    names, is_summed = set(op.writes()), False
    for reader in block.ops[block.ops.index(op) + 1 :]:
        if names.isdisjoint(reader.reads()):
            continue
        if reader.type in _KEEP_ZEROS:
            names.update(reader.writes())
        elif reader.type == "squared_l2_norm" or (
            reader.type == "reduce_sum" and reader.attrs.get("reduce_all")
        ):
            is_summed = True
        else:
            return False
    return is_summed and bool(writers) and writers[-1].type == "merge_selected_rows"

"""Copies the results of oneDNN that the predictor of Paddle 3 would overwrite while they are still needed.

The predictor converts such a result to Paddle's layout once for each of Paddle's own kernels that reads it.
Where the layouts are the same, the conversion only shares the memory. The in-place pass takes it for a new
tensor that is read once, and lets the kernel overwrite it. The copy is `maximum(x, x)`, since the predictor
removes an `assign` or a `scale`, or runs it in place too.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.manager import PURIFY, Pass


def _ops(names: str) -> frozenset[str]:
    return frozenset(f"pd_op.{name}" for name in names.split())


# What oneDNN runs in some release from 3.0 to 3.3.
_IN_ONEDNN = _ops(
    "abs add add_n batch_norm batch_norm_ cast clip concat conv2d conv2d_transpose conv3d depthwise_conv2d "
    "divide elu exp fc flatten gelu hardswish layer_norm leaky_relu log_softmax lrn matmul "
    "matmul_with_flatten max mean min mish multiply pad pad3d pool2d prelu relu relu6 reshape round scale "
    "sigmoid slice softmax softplus split split_with_num sqrt squeeze stack subtract sum swish tanh "
    "transpose"
)
# What Paddle's own kernels run in some release, and may run in place, with the operand that is overwritten.
_OVERWRITING = dict.fromkeys(
    _ops(
        "acos acosh addmm affine_channel asin asinh atan atanh baddbmm bce_loss ceil copysign cos cosh "
        "cross_entropy_with_softmax cumprod cumsum digamma divide dropout erf erfinv expm1 fill "
        "fill_diagonal fill_diagonal_tensor floor floor_divide gammaincc gammaln hardtanh i0 increment "
        "index_add index_put lerp lgamma log log10 log1p log2 logit masked_fill polygamma pow "
        "put_along_axis reciprocal remainder renorm rint rsqrt scatter set_value set_value_with_tensor "
        "sigmoid_cross_entropy_with_logits silu sin sinh square tan thresholded_relu tril triu trunc"
    ),
    0,
) | {"pd_op.where": 1}
# What may be removed, or give its operand's memory a second name.
_PASSING_ON = _ops("assign cast dropout flatten reshape scale share_data_ squeeze unsqueeze")


def _may_be_overwritten(op: Operation) -> Value | None:
    """The in-place pass wants a result of the same size, and every size but the first to be known."""
    x = op.operands[_OVERWRITING[op.name]] if op.name in _OVERWRITING else None
    if x is None or not isinstance(x.type, TensorType) or x.dtype not in ("float32", "bfloat16"):
        return None
    return None if None in x.shape[1:] or x.shape == (None,) else x


class _Readers:
    """Who reads each value, once the predictor has merged the ops that compute the same."""

    def __init__(self, program: PirProgram) -> None:
        self._twins: dict[Value | None, Value] = {}
        self._readers: defaultdict[Value | None, set[Operation]] = defaultdict(set)
        seen: dict[Hashable, Operation] = {}
        for op in program.walk():
            operands = [self._twins.get(x, x) for x in op.operands]
            signature = op_def(op.name).signature
            key = op.name, (frozenset if signature.traits.commutative else tuple)(operands), repr(op.attrs)
            first = op if op.regions or signature.traits.effect else seen.setdefault(key, op)
            self._twins.update(zip(op.results, first.results, strict=False))
            for x in operands if op.name not in ("pd_op.shape", "pd_op.shape64") else ():
                self._readers[x].add(first)

    def share_onednn_memory(self, x: Value | None) -> bool:
        """Whether the value may be in the memory of a oneDNN result that has another reader."""
        is_shared = False
        while x is not None and (op := x.op) is not None:
            is_shared |= len(self._readers[self._twins.get(x, x)]) > 1
            if is_shared and op.name in _IN_ONEDNN:
                return True
            x = (
                op.operands[0]
                if op.name in _PASSING_ON or op.name in ("builtin.split", "builtin.slice")
                else None
            )
        return False


def _exposed(program: PirProgram) -> set[Operation]:
    writers = {op: x for op in program.ops_where(_OVERWRITING.__contains__) if (x := _may_be_overwritten(op))}
    if not writers:
        return set()
    readers = _Readers(program)
    return {op for op, x in writers.items() if readers.share_onednn_memory(x)}


def _copy_exposed(program: PirProgram) -> PirProgram:
    exposed = _exposed(program)
    for block in [program.block, *(block for op in program.walk() for block in op.blocks)]:
        ops, block.ops = block.ops, []
        builder = Builder(block)
        for op in ops:
            if op in exposed:
                builder.origin, position = op.origin, _OVERWRITING[op.name]
                op.set_operand(
                    position, builder.create("pd_op.maximum", [op.operands[position]] * 2).results[0]
                )
            block.ops.append(op)
    return program


def _is_copy(op: Operation) -> bool:
    return op.name == "pd_op.maximum" and op.operands[0] is op.operands[1]


def _without_copy(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    return rewriter.operands(op)[:1] if _is_copy(op) else None


COPY_ONEDNN_RESULTS = Pass(
    "copy oneDNN's shared results",
    _copy_exposed,
    mutates=True,
    is_guard=True,
    applies=lambda program: bool(_exposed(program)),
)
DROP_ONEDNN_COPIES = Pass(
    "drop the copies of oneDNN's results",
    lambda program: rewrite(program, _without_copy),
    needs=(PURIFY,),
    applies=lambda program: any(map(_is_copy, program.ops_where("pd_op.maximum".__eq__))),
)

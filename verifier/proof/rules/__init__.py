"""All of the prover's rewrite rules. Each writes a call in one way that stands for all of its meaning.

A false proof is the worst fault that pirtool can have, so a rule must hold for every size and value, up to
the order of rounding. It may be given its own result, and must then make that very call again. None declines.
tests/verifier/test_proof_rules.py holds each rule against the op's kernel.
"""

from pirtool.ops.formulas.resize_settings import OPS as RESIZES
from pirtool.ops.lod.offsets import ATTACH
from pirtool.verifier.proof.rules import arithmetic, layers, movement, sequences
from pirtool.verifier.proof.rules.match import Pattern

_TABLE: dict[Pattern, str] = {
    arithmetic.copy_rule: "assign assign_array share_data share_data_ depend "
    "sync_calc_stream sync_comm_stream",
    arithmetic.cast_rule: "cast",
    movement.view_rule: "reshape flatten squeeze unsqueeze",
    movement.transpose_rule: "transpose",
    movement.fill_rule: "full full_like full_with_tensor full_batch_size_like",
    movement.expand_rule: "expand expand_as",
    arithmetic.broadcasting_rule: "add multiply fmax fmin floor_divide remainder elementwise_pow "
    "equal not_equal less_than less_equal greater_than greater_equal",
    arithmetic.divide_rule: "divide",
    arithmetic.extreme_rule: "maximum minimum",
    arithmetic.subtract_rule: "subtract",
    arithmetic.where_rule: "where",
    arithmetic.in_float32_rule: "leaky_relu softplus logit group_norm pad clip",
    layers.pad3d_rule: "pad3d",
    arithmetic.scale_rule: "scale",
    layers.dropout_rule: "dropout",
    layers.batch_norm_rule: "batch_norm",
    layers.windows_rule: "conv2d depthwise_conv2d conv3d conv2d_transpose depthwise_conv2d_transpose "
    "conv3d_transpose pool2d pool3d",
    arithmetic.matmul_rule: "matmul",
    layers.embedding_rule: "embedding",
    movement.along_axis_rule: "softmax log_softmax concat split_with_num repeat_interleave "
    "repeat_interleave_with_tensor_index",
    movement.split_rule: "split",
    movement.indexing_rule: "gather gather_nd index_select take_along_axis scatter scatter_nd_add index_add "
    "put_along_axis",
    arithmetic.reduction_rule: "sum mean max min prod amax amin all any logsumexp",
    arithmetic.reduce_as_rule: "reduce_as",
    movement.diagonal_rule: "diagonal",
    movement.slice_rule: "slice",
    movement.strided_slice_rule: "strided_slice",
    movement.set_value_rule: "set_value set_value_with_tensor",
    layers.resize_rule: " ".join(RESIZES),
    layers.recurrent_rule: "rnn",
    movement.empty_array_rule: "create_array",
    sequences.attach_rule: ATTACH,
    sequences.sequence_pool_rule: "sequence_pool",
    sequences.counted_offsets_rule: "cumsum",
}
RULES = {
    name if "." in name else f"pd_op.{name}": rule for rule, names in _TABLE.items() for name in names.split()
}

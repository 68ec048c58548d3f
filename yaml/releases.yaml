# How Paddle 3 releases differ in what they load. Signatures in families/ are the newest release's.
# What `changes`, `added` and `meanings` say of an op holds for its gradient ops too.

# The file version that each release writes.
versions: {"3.0": 1, "3.1": 2, "3.2": 3, "3.3": 4}

# attribute: [the release that changed it, its kind before]. A null kind means it did not exist.
changes:
  pd_op.pool2d: {strides: ["3.1", i32s], paddings: ["3.1", i32s]}
  pd_op.lp_pool2d: {strides: ["3.1", i32s], paddings: ["3.1", i32s]}
  pd_op.pool3d: {kernel_size: ["3.1", i32s], strides: ["3.1", i32s], paddings: ["3.1", i32s]}
  pd_op.expand_as: {target_shape: ["3.1", i32s]}
  pd_op.kthvalue: {k: ["3.1", i32]}
  pd_op.repeat_interleave: {output_size: ["3.2", null]}
  pd_op.repeat_interleave_with_tensor_index: {output_size: ["3.2", null]}
  pd_op.top_p_sampling: {seed: ["3.3", i32]}
  pd_op.leaky_relu: {negative_slope: ["3.3", f32]}
  pd_op.softplus: {beta: ["3.3", f32], threshold: ["3.3", f32]}
  pd_op.logit: {eps: ["3.3", f32]}
  pd_op.pad3d: {pad_value: ["3.3", f32]}
  pd_op.group_norm: {epsilon: ["3.3", f32]}
  pd_op.nearest_interp: {scale: ["3.3", f32s]}
  pd_op.linear_interp: {scale: ["3.3", f32s]}
  pd_op.bilinear_interp: {scale: ["3.3", f32s]}
  pd_op.bicubic_interp: {scale: ["3.3", f32s]}
  pd_op.trilinear_interp: {scale: ["3.3", f32s]}

# The operand that 3.0 does not give an op. Each of these ops is `plain`, so no file is written with one.
later_operands:
  pd_op.instance_norm_grad: bias
  pd_op.nanmedian_grad: out

# Ops that a later release added. Older ones get the op's composite.
added:
  pd_op.fused_rms_norm_quant: "3.3"
  pd_op.masked_fill: "3.1"
  pd_op.median: "3.2"
  pd_op.range_v2: "3.2"
  pd_op.rms_norm: "3.3"
  pd_op.slogdet_v2: "3.3"

# name: [the release that gave it to a new op, the present name of the op that older files hold under it].
renamed:
  pd_op.rms_norm: ["3.3", pd_op.fused_rms_norm_quant]
  pd_op.rms_norm_grad: ["3.3", pd_op.fused_rms_norm_quant_grad]

# Ops that no release runs on every CPU. Every file gets the op's composite.
without_cpu_kernel:
  - pd_op.fused_bias_act
  - pd_op.fused_bias_dropout_residual_layer_norm
  - pd_op.fused_bias_residual_layernorm
  - pd_op.fused_dropout_add
  - pd_op.fused_rms_norm_quant
  - pd_op.fused_rotary_position_embedding
  - pd_op.rms_norm
  - pd_op.top_p_sampling

# Ops whose result changed, and the release that changed it. Older ones get the op's composite.
meanings:
  pd_op.hardshrink: "3.1"  # now keeps an x that equals the threshold
  pd_op.clip_grad: "3.1"  # now passes the gradient at a bound
  pd_op.max_grad: "3.1"  # these now share it at a tie
  pd_op.min_grad: "3.1"
  pd_op.maximum_grad: "3.1"
  pd_op.minimum_grad: "3.1"
  pd_op.round: "3.1"  # now rounds halves to even
  pd_op.matrix_rank: "3.3"  # now gives an int64, which 3.0 does not; the releases between are not known
  pd_op.matrix_rank_tol: "3.3"
  pd_op.matrix_rank_atol_rtol: "3.3"

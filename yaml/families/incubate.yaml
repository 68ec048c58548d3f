# An addition and an activation in one op, and its gradient op.

pd_op.fused_elemwise_add_activation:
  operands: x y
  attrs: &pir_attrs
    functor_list: strs
    axis: [i32, -1]
    scale: [f32, 0.0]
    save_intermediate_out: [bool, false]
  results: out intermediate_out?

fused_elemwise_add_activation:
  inputs: X Y
  outputs: Out IntermediateOut
  attrs: &attrs
    functor_list: strings
    axis: [int, -1]
    scale: [float, 0.0]
    save_intermediate_out: [bool, false]
    # Paddle's fusion pass copies these from a `scale` op, and the kernel never reads them.
    bias: [float, 0.0]
    bias_after_scale: [bool, true]
  ignore: bias bias_after_scale
  pir: pd_op.fused_elemwise_add_activation
  note: >-
    Where Paddle's kernel is missing or broadcasts wrongly, pirtool writes separate ops.
    Two unknown dimensions that meet are taken to be equal; a run warns if they are not.
  traits: shared_formula

pd_op.fused_elemwise_add_activation_grad:
  operands: x? y out? intermediate_out? out_grad
  attrs: *pir_attrs
  results: x_grad? y_grad?

fused_elemwise_add_activation_grad:
  inputs: X? Y Out? IntermediateOut? Out@GRAD
  outputs: X@GRAD? Y@GRAD? IntermediateOut@GRAD?
  attrs: *attrs
  ignore: bias bias_after_scale
  pir: pd_op.fused_elemwise_add_activation_grad
  names: {out_grad: Out@GRAD, x_grad: X@GRAD, y_grad: Y@GRAD}
  note: pirtool writes separate ops where Paddle's kernel is wrong, for a broadcast X, and for IntermediateOut@GRAD.
  traits: shared_formula

# Several layers in one op, as Paddle's inference passes write them. Translation takes each apart again.

pd_op.fc: &fc
  operands: input w bias?
  attrs: {in_num_col_dims: [i32, 1], activation_type: [str, ""], padding_weights: [bool, false]}

pd_op.gemm_epilogue: *fc

pd_op.fusion_repeated_fc_relu:
  operands: x w* bias*
  results: relu_out* out

fusion_repeated_fc_relu:
  inputs: X W* Bias*
  outputs: ReluOut* Out
  pir: pd_op.fusion_repeated_fc_relu
  one_way: true

pd_op.fusion_squared_mat_sub:
  operands: x y
  attrs: {scalar: [f32, 1.0]}
  results: squared_x squared_y squared_xy out

fusion_squared_mat_sub:
  inputs: X Y
  outputs: SquaredX SquaredY SquaredXY Out
  attrs: {scalar: [float, 1.0]}
  pir: pd_op.fusion_squared_mat_sub
  one_way: true

pd_op.fusion_transpose_flatten_concat:
  operands: x*
  attrs: {trans_axis: i32s, flatten_axis: i32, concat_axis: i32}

fusion_transpose_flatten_concat:
  inputs: X*
  attrs: {trans_axis: ints, flatten_axis: int, concat_axis: int}
  pir: pd_op.fusion_transpose_flatten_concat
  one_way: true

pd_op.skip_layernorm:
  operands: x y scale bias
  attrs: {epsilon: f32, begin_norm_axis: i32}
  domains: {scale: gain}
  note: As in Paddle, the last axis is normalised, whatever begin_norm_axis says.

skip_layernorm:
  inputs: X Y Scale Bias
  attrs: {epsilon: float, begin_norm_axis: int}
  pir: pd_op.skip_layernorm
  one_way: true

pd_op.fused_embedding_eltwise_layernorm:
  operands: ids* embs* bias scale
  attrs: {epsilon: [f32, 1.0e-05]}
  domains: {ids: {kind: index, into: embs, axis: 0}, embs: table, scale: gain}

fused_embedding_eltwise_layernorm:
  inputs: Ids* Embs* Bias Scale
  attrs: {epsilon: [float, 1.0e-05]}
  pir: pd_op.fused_embedding_eltwise_layernorm
  one_way: true

pd_op.fused_fc_elementwise_layernorm:
  operands: x w y bias0? scale? bias1?
  attrs:
    x_num_col_dims: [i32, 1]
    activation_type: [str, ""]
    epsilon: [f32, 1.0e-05]
    begin_norm_axis: [i32, 1]
  results: out mean? variance?
  domains: {scale: gain}
  note: &first_only Only the first result is computed.

fused_fc_elementwise_layernorm:
  inputs: X W Y Bias0? Scale? Bias1?
  outputs: Out Mean? Variance?
  attrs:
    x_num_col_dims: [int, 1]
    activation_type: [string, ""]
    epsilon: [float, 1.0e-05]
    begin_norm_axis: [int, 1]
  pir: pd_op.fused_fc_elementwise_layernorm
  one_way: true
  note: *first_only

pd_op.fused_elemwise_activation:
  operands: x y
  attrs:
    functor_list: strs
    axis: [i32, -1]
    scale: [f32, 0.0]
    save_intermediate_out: [bool, false]
  results: out intermediate_out?

fused_elemwise_activation:
  inputs: X Y
  outputs: Out IntermediateOut
  attrs:
    axis: [int, -1]
    scale: [float, 0.0]
    save_intermediate_out: [bool, false]
    functor_list: strings
  pir: pd_op.fused_elemwise_activation
  one_way: true

# What Paddle's passes for oneDNN write. Translation takes each apart again. Their integer forms are refused.

fused_conv2d:
  inputs: Input Filter Bias? ResidualData?
  outputs: Output
  attrs:
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    padding_algorithm: [string, EXPLICIT]
    dilations: [ints, [1, 1]]
    groups: [int, 1]
    data_format: [string, NCHW]
    mkldnn_data_type: [string, float32]
    fuse_activation: [string, ""]
    fuse_residual_connection: [bool, false]
    force_fp32_output: [bool, false]
    use_mkldnn: [bool, true]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
  ignore: &choice use_mkldnn force_fp32_output
  refuse: mkldnn_data_type
  traits: shared_formula

fused_conv3d:
  inputs: Input Filter Bias? ResidualData?
  outputs: Output
  attrs:
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    padding_algorithm: [string, EXPLICIT]
    dilations: [ints, [1, 1]]
    groups: [int, 1]
    data_format: [string, NCHW]
    mkldnn_data_type: [string, float32]
    fuse_activation: [string, ""]
    fuse_residual_connection: [bool, false]
    force_fp32_output: [bool, false]
    use_mkldnn: [bool, true]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
  ignore: *choice
  refuse: mkldnn_data_type
  traits: shared_formula

fused_elementwise_add: &elementwise
  inputs: X Y
  attrs:
    axis: [int, -1]
    fuse_activation: [string, ""]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
    fused_output_scale: [float, 1.0]
    fused_unsqueeze2_axes: [ints, []]
    scale_x: [float, 1.0]
    scale_y: [float, 1.0]
    scale_out: [float, 1.0]
    use_mkldnn: [bool, true]
  ignore: use_mkldnn
  refuse: scale_x scale_y scale_out
  traits: shared_formula

fused_elementwise_sub: *elementwise

fused_elementwise_mul: *elementwise

fused_elementwise_div: *elementwise

fused_matmul:
  inputs: X Y ResidualData?
  attrs:
    trans_x: [bool, false]
    trans_y: [bool, false]
    matmul_alpha: [float, 1.0]
    fuse_activation: [string, ""]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
    fused_output_scale: [float, 1.0]
    fused_reshape_X: [ints, []]
    fused_transpose_X: [ints, []]
    fused_reshape_Y: [ints, []]
    fused_transpose_Y: [ints, []]
    fused_reshape_Out: [ints, []]
    fused_transpose_Out: [ints, []]
    mkldnn_data_type: [string, float32]
    Scale_x: [float, 1.0]
    Scale_y: [float, 1.0]
    Scale_in_eltwise: [float, 0.0]
    Scale_out: [float, 1.0]
    use_mkldnn: [bool, true]
    force_fp32_output: [bool, false]
  # The passes leave the last three behind, from the `matmul` that this was.
  ignore: use_mkldnn force_fp32_output alpha transpose_X transpose_Y
  refuse: mkldnn_data_type Scale_x Scale_y Scale_in_eltwise Scale_out
  traits: shared_formula

fused_softplus:
  inputs: X
  attrs:
    beta: [float, 1.0]
    threshold: [float, 20.0]
    fuse_activation: [string, ""]
    fuse_alpha: [float, 0.0]
    fuse_beta: [float, 0.0]
    use_mkldnn: [bool, true]
  ignore: threshold use_mkldnn
  traits: shared_formula

fused_transpose:
  inputs: X
  outputs: Out XShape?
  attrs:
    axis: ints
    fused_squeeze2_axes: [ints, []]
    fused_unsqueeze2_axes: [ints, []]
    fused_reshape2_shape: [ints, []]
    scale: [float, 1.0]
    shift: [float, 0.0]
    output_data_type: [string, ""]
    use_mkldnn: [bool, true]
  ignore: data_format use_mkldnn
  refuse: scale shift output_data_type
  traits: shared_formula

# Attention and gated activations in one op. Translation writes plain ops, which run on every device.

pd_op.swiglu:
  operands: x y?

pd_op.flash_attn:
  operands: q k v fixed_seed_offset? attn_mask?
  attrs:
    dropout: [f32, 0.0]
    causal: [bool, false]
    return_softmax: [bool, false]
    is_test: [bool, false]
    rng_name: [str, ""]
  results: out softmax? softmax_lse? seed_offset?
  note: *first_only
  traits: random has_test_mode

flash_attn:
  inputs: q k v fixed_seed_offset? attn_mask?
  outputs: out softmax softmax_lse seed_offset
  attrs:
    dropout: [float, 0.0]
    causal: [bool, false]
    return_softmax: [bool, false]
    is_test: [bool, false]
    rng_name: [string, ""]
  pir: pd_op.flash_attn
  one_way: true
  note: *first_only

pd_op.memory_efficient_attention:
  operands: >-
    query key value bias? cu_seqlens_q? cu_seqlens_k? causal_diagonal? seqlen_k? max_seqlen_q=i64
    max_seqlen_k=i64
  attrs:
    causal: bool
    dropout_p: f64
    scale: f32
    is_test: bool
  results: output logsumexp? seed_and_offset?
  note: &packed Only the first result is computed, and packed sequences are refused.
  traits: random has_test_mode

memory_efficient_attention:
  inputs: >-
    query key value bias? cu_seqlens_q? cu_seqlens_k? causal_diagonal? seqlen_k? MaxSeqlenQTensor?
    MaxSeqlenKTensor?
  outputs: output logsumexp seed_and_offset
  attrs:
    max_seqlen_q: float
    max_seqlen_k: float
    causal: bool
    dropout_p: float64
    scale: float
    is_test: bool
  pir: pd_op.memory_efficient_attention
  one_way: true
  refuse: cu_seqlens_q cu_seqlens_k causal_diagonal seqlen_k MaxSeqlenQTensor MaxSeqlenKTensor
  note: *packed

pd_op.multihead_matmul:
  operands: input w bias bias_qk?
  attrs:
    transpose_q: [bool, false]
    transpose_k: [bool, true]
    transpose_v: [bool, false]
    alpha: [f32, 1.0]
    head_number: [i32, 1]
  note: &plain As in Paddle, the three attributes on transposing have no effect.

multihead_matmul:
  inputs: Input W Bias BiasQK?
  attrs:
    transpose_Q: [bool, false]
    transpose_K: [bool, true]
    transpose_V: [bool, false]
    alpha: [float, 1.0]
    head_number: [int, 1]
  pir: pd_op.multihead_matmul
  one_way: true
  note: *plain

pd_op.self_dp_attention:
  operands: x
  attrs: {alpha: [f32, 1.0], head_number: [i32, 1]}

self_dp_attention:
  inputs: X
  attrs: {alpha: [float, 1.0], head_number: [int, 1]}
  pir: pd_op.self_dp_attention
  one_way: true

pd_op.fused_softmax_mask:
  operands: x mask

fused_softmax_mask:
  inputs: X Mask
  pir: pd_op.fused_softmax_mask
  one_way: true

pd_op.fused_softmax_mask_upper_triangle:
  operands: X
  results: Out

fused_softmax_mask_upper_triangle:
  inputs: X
  pir: pd_op.fused_softmax_mask_upper_triangle
  one_way: true

# The layers of click-through and tree-based recommendation models.

pd_op.partial_concat: &partial
  operands: x*
  attrs: {start_index: [i32, 0], length: [i32, -1]}

partial_concat: &legacy_partial
  inputs: X*
  attrs: {start_index: [int, 0], length: [int, -1]}
  pir: pd_op.partial_concat

pd_op.partial_sum: *partial
partial_sum: {<<: *legacy_partial, pir: pd_op.partial_sum}

pd_op.cvm:
  operands: x cvm
  attrs: {use_cvm: [bool, true]}
  results: out
  domains: {x: positive}
  lod: x

cvm:
  inputs: X CVM
  outputs: "Y"
  attrs: {use_cvm: [bool, true]}
  pir: pd_op.cvm
  names: {out: "Y"}

cvm_grad:
  gradient_of: cvm
  note: As in Paddle, the first two columns get CVM, which must have a row for each of X. That is no gradient.
  traits: shared_formula

data_norm:
  inputs: X BatchSize BatchSum BatchSquareSum scale_w? bias?
  outputs: Y Means Scales
  attrs:
    epsilon: [float, 1.0e-4]
    slot_dim: [int, -1]
    summary_decay_rate: [float, 0.9999999]
    enable_scale_and_shift: [bool, false]
    data_layout: [string, NCHW]
    sync_stats: [bool, false]
  ignore: epsilon summary_decay_rate data_layout sync_stats
  traits: shared_formula

data_norm_grad:
  gradient_of: data_norm
  outputs: BatchSize BatchSum BatchSquareSum
  refuse: slot_dim
  note: As in Paddle, the three sums get the statistics of the batch, which are no gradients.
  traits: shared_formula

pd_op.tdm_child:
  operands: x tree_info
  attrs: {child_nums: i32, dtype: [dtype, int32]}
  results: child leaf_mask
  domains: {x: &node {kind: index, into: tree_info, axis: 0}, tree_info: *node}

tdm_child:
  inputs: X TreeInfo
  outputs: Child LeafMask
  attrs: {child_nums: int, dtype: [dtype, int32]}
  pir: pd_op.tdm_child

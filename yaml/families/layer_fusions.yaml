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

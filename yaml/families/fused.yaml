# An addition and an activation in one op.

pd_op.fused_elemwise_add_activation:
  operands: x y
  attrs:
    functor_list: strs
    axis: [i32, -1]
    scale: [f32, 0.0]
    save_intermediate_out: [bool, false]
  results: out intermediate_out?

fused_elemwise_add_activation:
  inputs: X Y
  outputs: Out IntermediateOut
  attrs:
    functor_list: strings
    axis: [int, -1]
    scale: [float, 0.0]
    save_intermediate_out: [bool, false]
    # Paddle's fusion pass copies these from a `scale` op, and the kernel never reads them.
    bias: [float, 0.0]
    bias_after_scale: [bool, true]
  ignore: bias bias_after_scale
  pir: pd_op.fused_elemwise_add_activation
  note: Where Paddle's kernel is missing or broadcasts wrongly, pirtool warns and writes separate ops.

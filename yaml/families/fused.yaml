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

# Legacy gradient ops have no schema of their own in Paddle. `T_grad` is supported for every supported
# op T, with T's attributes and the regular layout (see ops/core/layouts.py). Only the others are listed.
# What no layout can say is in ops/autodiff/recovery.py.

# First order

affine_channel_grad: {gradient_of: affine_channel, shaped_like: {Bias: Scale}}

batch_norm_grad:
  gradient_of: batch_norm
  # The running statistics are read only where they stay as they were.
  parent_values: {MeanOut: Mean, VarianceOut: Variance}
  shaped_like: {Mean: SavedMean Scale, Variance: SavedVariance Scale}
  ignore: ReserveSpace

cross_entropy_grad2: {gradient_of: cross_entropy2}

einsum_grad:
  gradient_of: einsum
  parent_values: {x_shape: Operands}
  ignore: InnerCache

expand_as_v2_grad: {gradient_of: expand_as_v2, shaped_like: {"Y": Out@GRAD}}

meshgrid_grad: {gradient_of: meshgrid, cotangents: {outputs@GRAD: Out}}

softmax_with_cross_entropy_grad: {gradient_of: softmax_with_cross_entropy, shaped_like: {Logits: Softmax}}

# Second order, of functions whose slope is computed from their input

cos_double_grad: &from_input
  gradient_of: cos_grad
  parent_values: {X: X, grad_out: Out@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD}
  gradients: {X@GRAD: X, grad_out@GRAD: Out@GRAD}
celu_grad_grad: {<<: *from_input, gradient_of: celu_grad}
elu_grad_grad: {<<: *from_input, gradient_of: elu_grad}
log_grad_grad: {<<: *from_input, gradient_of: log_grad}
sin_double_grad: {<<: *from_input, gradient_of: sin_grad}
softplus_double_grad: {<<: *from_input, gradient_of: softplus_grad}
square_grad_grad: {<<: *from_input, gradient_of: square_grad}
pow_double_grad:
  <<: *from_input
  gradient_of: pow_grad
  parent_values: {X: X, FactorTensor: FactorTensor, grad_out: Out@GRAD}

# ... from their output

tanh_grad_grad: &from_output
  gradient_of: tanh_grad
  parent_values: {Out: Out, grad_out: Out@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD}
  gradients: {Out@GRAD: Out, grad_out@GRAD: Out@GRAD}
sqrt_grad_grad: {<<: *from_output, gradient_of: sqrt_grad, parent_values: {Out: Out, grad_x: X@GRAD}}
rsqrt_grad_grad: {<<: *from_output, gradient_of: rsqrt_grad, parent_values: {Out: Out, grad_x: X@GRAD}}
sigmoid_grad_grad:
  <<: *from_output
  gradient_of: sigmoid_grad
  parent_values: {Out: Out, fwd_grad_out: Out@GRAD}
  gradients: {Out@GRAD: Out, fwd_grad_out@GRAD: Out@GRAD}

# ... and of those that are linear in pieces

leaky_relu_grad_grad: &piecewise
  gradient_of: leaky_relu_grad
  parent_values: {X: X}
  cotangents: {grad_x@GRAD: X@GRAD}
  gradients: {grad_out@GRAD: Out@GRAD}
  shaped_like: {Out@GRAD: grad_x@GRAD}
abs_double_grad: {<<: *piecewise, gradient_of: abs_grad, parent_values: {x: X}}
clip_double_grad: {<<: *piecewise, gradient_of: clip_grad, parent_values: {X: X, Min: Min, Max: Max}}
relu_grad_grad: {<<: *piecewise, gradient_of: relu_grad, parent_values: {Out: Out}}
pad3d_double_grad:
  <<: *piecewise
  gradient_of: pad3d_grad
  parent_values: {Paddings: Paddings}
  shaped_like: {X: grad_x@GRAD}
pool2d_double_grad:
  <<: *piecewise
  gradient_of: pool2d_grad
  parent_values: {}
  shaped_like: {X: grad_x@GRAD}
  note: Only for average pooling, as in Paddle. The op is not told where the maxima were.

reshape2_grad_grad:
  gradient_of: reshape2_grad
  parent_values: {DOut: Out@GRAD}
  cotangents: {DDX: X@GRAD}
  gradients: {DDOut: Out@GRAD}
  shaped_like: {X: DDX}

# Second order, of two operands

elementwise_add_grad_grad: &sum
  gradient_of: elementwise_add_grad
  parent_values: {"Y": "Y", DOut: Out@GRAD}
  cotangents: &both {DDX: X@GRAD, DDY: Y@GRAD}
  gradients: {DDOut: Out@GRAD}
  shaped_like: {X: DDX DOut}
elementwise_sub_grad_grad: {<<: *sum, gradient_of: elementwise_sub_grad}

elementwise_mul_grad_grad:
  gradient_of: elementwise_mul_grad
  parent_values: &factors {X: X, "Y": "Y", DOut: Out@GRAD}
  cotangents: *both
  gradients: {X@GRAD: X, Y@GRAD: "Y", DDOut: Out@GRAD}

elementwise_div_grad_grad:
  gradient_of: elementwise_div_grad
  parent_values: {"Y": "Y", Out: Out, DX: X@GRAD}
  cotangents: *both
  gradients: {Y@GRAD: "Y", DOut: Out, DDOut: Out@GRAD}
  shaped_like: {X: DX DDX Out}
  note: Y@GRAD and DOut are refused where X was broadcast, since DX then no longer holds what they need.

matmul_grad_grad: &old_product
  gradient_of: matmul_grad
  parent_values: *factors
  cotangents: *both
  gradients: {DX: X, DY: "Y", DDOut: Out@GRAD}
mul_grad_grad: {<<: *old_product, gradient_of: mul_grad}

matmul_v2_grad_grad:
  gradient_of: matmul_v2_grad
  parent_values: {X: X, "Y": "Y", grad_out: Out@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_y@GRAD: Y@GRAD}
  gradients: {X@GRAD: X, Y@GRAD: "Y", grad_out@GRAD: Out@GRAD}

# Second order, of layers

conv2d_grad_grad: &convolution
  gradient_of: conv2d_grad
  parent_values: {Input: Input, Filter: Filter, grad_out: Output@GRAD}
  cotangents: {grad_input@GRAD: Input@GRAD, grad_filter@GRAD: Filter@GRAD}
  gradients: {Input@GRAD: Input, Filter@GRAD: Filter, grad_out@GRAD: Output@GRAD}
conv3d_grad_grad: {<<: *convolution, gradient_of: conv3d_grad}
depthwise_conv2d_grad_grad: {<<: *convolution, gradient_of: depthwise_conv2d_grad}
conv2d_transpose_grad_grad:
  <<: *convolution
  gradient_of: conv2d_transpose_grad
  cotangents: {grad_x@GRAD: Input@GRAD, grad_filter@GRAD: Filter@GRAD}

batch_norm_grad_grad:
  gradient_of: batch_norm_grad
  parent_values:
    {X: X, Scale: Scale, Mean: Mean, Variance: Variance, SavedMean: SavedMean, SavedVariance: SavedVariance,
     DY: Y@GRAD}
  cotangents: {DDX: X@GRAD, DDScale: Scale@GRAD, DDBias: Bias@GRAD}
  gradients: {DX: X, DScale: Scale, DDY: Y@GRAD}
  shaped_like: {Bias: DDBias}

instance_norm_double_grad:
  gradient_of: instance_norm_grad
  parent_values: {x: X, fwd_scale: Scale, saved_mean: SavedMean, saved_variance: SavedVariance, grad_y: Y@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_scale@GRAD: Scale@GRAD, grad_bias@GRAD: Bias@GRAD}
  gradients: {x@GRAD: X, fwd_scale@GRAD: Scale, grad_y@GRAD: Y@GRAD}

# Third order

cos_triple_grad: &wave
  gradient_of: cos_double_grad
  parent_values: {X: X, grad_out_forward: grad_out, grad_x_grad_forward: grad_x@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_out_grad@GRAD: grad_out@GRAD}
  gradients: {X@GRAD: X, grad_out_forward@GRAD: grad_out, grad_x_grad_forward@GRAD: grad_x@GRAD}
sin_triple_grad: {<<: *wave, gradient_of: sin_double_grad}

tanh_triple_grad:
  gradient_of: tanh_grad_grad
  parent_values: {Out: Out, grad_out_forward: grad_out, grad_x_grad_forward: grad_x@GRAD}
  cotangents: {grad_out_new@GRAD: Out@GRAD, grad_out_grad@GRAD: grad_out@GRAD}
  gradients: {Out@GRAD: Out, grad_out_forward@GRAD: grad_out, grad_x_grad_forward@GRAD: grad_x@GRAD}

sigmoid_triple_grad:
  gradient_of: sigmoid_grad_grad
  parent_values: {Out: Out, fwd_grad_out: fwd_grad_out, grad_grad_x: grad_x@GRAD}
  cotangents: {grad_out@GRAD: Out@GRAD, grad_grad_out@GRAD: fwd_grad_out@GRAD}
  gradients: {Out@GRAD: Out, fwd_grad_out@GRAD: fwd_grad_out, grad_grad_x@GRAD: grad_x@GRAD}

pow_triple_grad:
  gradient_of: pow_double_grad
  parent_values: {X: X, FactorTensor: FactorTensor, grad_out: grad_out, grad_grad_x: grad_x@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_grad_out@GRAD: grad_out@GRAD}
  gradients: {X@GRAD: X, grad_out@GRAD: grad_out, grad_grad_x@GRAD: grad_x@GRAD}

elementwise_add_triple_grad:
  gradient_of: elementwise_add_grad_grad
  parent_values: {DDX: DDX, DDY: DDY}
  cotangents: {D_DDOut: DDOut}
  gradients: {D_DDX: DDX, D_DDY: DDY}
  shaped_like: {"Y": DDY D_DDOut, DOut: D_DDOut}

elementwise_mul_triple_grad:
  gradient_of: elementwise_mul_grad_grad
  parent_values: {X: X, "Y": "Y", DOut: DOut, DDX: DDX, DDY: DDY}
  cotangents: {D_DX: X@GRAD, D_DY: Y@GRAD, D_DDOut: DDOut}
  gradients: {D_X: X, D_Y: "Y", D_DOut: DOut, D_DDX: DDX, D_DDY: DDY}

matmul_v2_triple_grad:
  gradient_of: matmul_v2_grad_grad
  parent_values: {X: X, "Y": "Y", grad_out: grad_out, grad_grad_x: grad_x@GRAD, grad_grad_y: grad_y@GRAD}
  cotangents: {grad_x@GRAD: X@GRAD, grad_y@GRAD: Y@GRAD, grad_grad_out@GRAD: grad_out@GRAD}
  gradients:
    {X@GRAD: X, Y@GRAD: "Y", grad_out@GRAD: grad_out, grad_grad_x@GRAD: grad_x@GRAD,
     grad_grad_y@GRAD: grad_y@GRAD}

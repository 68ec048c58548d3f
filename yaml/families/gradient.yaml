# Paddle 3's named gradient ops. Each is computed from the rules of the op that it is the `gradient_of`;
# ops/definitions/layouts.py explains the other keys. Translation and `grad --native` emit those listed here.
# A file gets plain ops instead where releases differ (releases.yaml), and where Paddle's kernel is
# missing or wrong (translator/passes/gradient_kernels.py).

# Functions of one tensor

pd_op.abs_grad: {gradient_of: pd_op.abs, operands: x out_grad, results: x_grad}
pd_op.acos_grad: {gradient_of: pd_op.acos, operands: x out_grad, results: x_grad}
pd_op.acosh_grad: {gradient_of: pd_op.acosh, operands: x out_grad, results: x_grad}
pd_op.asin_grad: {gradient_of: pd_op.asin, operands: x out_grad, results: x_grad}
pd_op.asinh_grad: {gradient_of: pd_op.asinh, operands: x out_grad, results: x_grad}
pd_op.atan_grad: {gradient_of: pd_op.atan, operands: x out_grad, results: x_grad}
pd_op.atanh_grad: {gradient_of: pd_op.atanh, operands: x out_grad, results: x_grad}
pd_op.cos_grad: {gradient_of: pd_op.cos, operands: x out_grad, results: x_grad}
pd_op.cosh_grad: {gradient_of: pd_op.cosh, operands: x out_grad, results: x_grad}
pd_op.erf_grad: {gradient_of: pd_op.erf, operands: x out_grad, results: x_grad}
pd_op.hardswish_grad: {gradient_of: pd_op.hardswish, operands: x out_grad, results: x_grad}
pd_op.log_grad: {gradient_of: pd_op.log, operands: x out_grad, results: x_grad}
pd_op.log10_grad: {gradient_of: pd_op.log10, operands: x out_grad, results: x_grad}
pd_op.log1p_grad: {gradient_of: pd_op.log1p, operands: x out_grad, results: x_grad}
pd_op.log2_grad: {gradient_of: pd_op.log2, operands: x out_grad, results: x_grad}
pd_op.logsigmoid_grad: {gradient_of: pd_op.logsigmoid, operands: x out_grad, results: x_grad}
pd_op.sin_grad: {gradient_of: pd_op.sin, operands: x out_grad, results: x_grad}
pd_op.sinh_grad: {gradient_of: pd_op.sinh, operands: x out_grad, results: x_grad}
pd_op.softsign_grad: {gradient_of: pd_op.softsign, operands: x out_grad, results: x_grad}
pd_op.square_grad: {gradient_of: pd_op.square, operands: x out_grad, results: x_grad}
pd_op.swish_grad: {gradient_of: pd_op.swish, operands: x out_grad, results: x_grad}
pd_op.tan_grad: {gradient_of: pd_op.tan, operands: x out_grad, results: x_grad}
pd_op.tanh_shrink_grad: {gradient_of: pd_op.tanh_shrink, operands: x out_grad, results: x_grad}

pd_op.exp_grad: {gradient_of: pd_op.exp, operands: out out_grad, results: x_grad}
pd_op.expm1_grad: {gradient_of: pd_op.expm1, operands: out out_grad, results: x_grad}
pd_op.reciprocal_grad: {gradient_of: pd_op.reciprocal, operands: out out_grad, results: x_grad}
pd_op.relu_grad: {gradient_of: pd_op.relu, operands: out out_grad, results: x_grad}
pd_op.relu6_grad: {gradient_of: pd_op.relu6, operands: out out_grad, results: x_grad}
pd_op.rsqrt_grad: {gradient_of: pd_op.rsqrt, operands: out out_grad, results: x_grad}
pd_op.sigmoid_grad: {gradient_of: pd_op.sigmoid, operands: out out_grad, results: x_grad}
pd_op.sqrt_grad: {gradient_of: pd_op.sqrt, operands: out out_grad, results: x_grad}
pd_op.tanh_grad: {gradient_of: pd_op.tanh, operands: out out_grad, results: x_grad}

pd_op.silu_grad: {gradient_of: pd_op.silu, operands: x out out_grad, results: x_grad}

pd_op.elu_grad:
  gradient_of: pd_op.elu
  operands: x out out_grad
  attrs: {alpha: [f32, 1.0]}
  results: x_grad

pd_op.gelu_grad:
  gradient_of: pd_op.gelu
  operands: x out_grad
  attrs: {approximate: [bool, false]}
  results: x_grad

pd_op.hardsigmoid_grad:
  gradient_of: pd_op.hardsigmoid
  operands: out out_grad
  attrs: {slope: [f32, 0.2], offset: [f32, 0.5]}
  results: x_grad

pd_op.leaky_relu_grad:
  gradient_of: pd_op.leaky_relu
  operands: x out_grad
  attrs: {negative_slope: [f64, 0.02]}
  results: x_grad

pd_op.mish_grad:
  gradient_of: pd_op.mish
  operands: x out_grad
  attrs: {lambda: [f32, 20.0]}
  results: x_grad

pd_op.softplus_grad:
  gradient_of: pd_op.softplus
  operands: x out_grad
  attrs: {beta: [f64, 1.0], threshold: [f64, 20.0]}
  results: x_grad

pd_op.softmax_grad:
  gradient_of: pd_op.softmax
  operands: out out_grad
  attrs: {axis: [i32, -1]}
  results: x_grad

pd_op.log_softmax_grad:
  gradient_of: pd_op.log_softmax
  operands: out out_grad
  attrs: {axis: [i32, -1]}
  results: x_grad

# Their second and third orders

pd_op.cos_double_grad: &double_from_x
  gradient_of: pd_op.cos_grad
  operands: x grad_out? grad_x_grad
  results: x_grad? grad_out_grad?
  parent_values: {grad_out: out_grad}
  cotangents: {grad_x_grad: x_grad}
  gradients: {grad_out_grad: out_grad}
  note: Without grad_out there is no x_grad.
pd_op.sin_double_grad: {<<: *double_from_x, gradient_of: pd_op.sin_grad}

pd_op.tanh_double_grad: &double_from_out
  gradient_of: pd_op.tanh_grad
  operands: out grad_out grad_x_grad
  results: out_grad? grad_out_grad?
  parent_values: {grad_out: out_grad}
  cotangents: {grad_x_grad: x_grad}
  gradients: {grad_out_grad: out_grad}
pd_op.sigmoid_double_grad: {<<: *double_from_out, gradient_of: pd_op.sigmoid_grad}

pd_op.relu_double_grad:
  gradient_of: pd_op.relu_grad
  operands: out grad_x_grad
  results: grad_out_grad
  cotangents: {grad_x_grad: x_grad}
  gradients: {grad_out_grad: out_grad}

pd_op.cos_triple_grad: &triple_from_x
  gradient_of: pd_op.cos_double_grad
  operands: x grad_out_forward? grad_x_grad_forward? grad_x_grad grad_out_grad_grad?
  results: x_grad? grad_out_forward_grad? grad_x_grad_forward_grad?
  parent_values: &forward {grad_out_forward: grad_out, grad_x_grad_forward: grad_x_grad}
  cotangents: {grad_x_grad: x_grad}
  gradients: &of_forward {grad_out_forward_grad: grad_out, grad_x_grad_forward_grad: grad_x_grad}
pd_op.sin_triple_grad: {<<: *triple_from_x, gradient_of: pd_op.sin_double_grad}

pd_op.tanh_triple_grad:
  gradient_of: pd_op.tanh_double_grad
  operands: out grad_out_forward grad_x_grad_forward grad_out_new_grad? grad_out_grad_grad?
  results: out_grad? grad_out_forward_grad? grad_x_grad_forward_grad?
  parent_values: *forward
  cotangents: {grad_out_new_grad: out_grad}
  gradients: *of_forward

pd_op.sigmoid_triple_grad:
  gradient_of: pd_op.sigmoid_double_grad
  operands: out fwd_grad_out grad_grad_x grad_out_grad grad_grad_out_grad?
  results: out_grad? fwd_grad_out_grad? grad_grad_x_grad?
  parent_values: {fwd_grad_out: grad_out, grad_grad_x: grad_x_grad}
  cotangents: {grad_out_grad: out_grad, grad_grad_out_grad: grad_out_grad}
  gradients: {fwd_grad_out_grad: grad_out, grad_grad_x_grad: grad_x_grad}

# Arithmetic. `axis` aligns the operands as it does in the legacy IR.

pd_op.add_grad: &binary
  gradient_of: pd_op.add
  operands: x y out_grad
  attrs: &axis {axis: [i32, -1]}
  results: x_grad? y_grad?
pd_op.subtract_grad: {<<: *binary, gradient_of: pd_op.subtract}
pd_op.multiply_grad: {<<: *binary, gradient_of: pd_op.multiply}
pd_op.divide_grad: {<<: *binary, gradient_of: pd_op.divide, operands: x y out out_grad}

pd_op.matmul_grad:
  <<: *binary
  gradient_of: pd_op.matmul
  attrs: &transposes {transpose_x: [bool, false], transpose_y: [bool, false]}

pd_op.multiply_double_grad: &binary_double
  gradient_of: pd_op.multiply_grad
  operands: x y grad_out grad_x_grad? grad_y_grad?
  attrs: *axis
  results: x_grad? y_grad? grad_out_grad?
  parent_values: {grad_out: out_grad}
  cotangents: {grad_x_grad: x_grad, grad_y_grad: y_grad}
  gradients: {grad_out_grad: out_grad}
pd_op.matmul_double_grad: {<<: *binary_double, gradient_of: pd_op.matmul_grad, attrs: *transposes}

pd_op.add_double_grad: &linear_double
  <<: *binary_double
  gradient_of: pd_op.add_grad
  operands: y grad_out grad_x_grad? grad_y_grad?
  results: grad_out_grad
  shaped_like: {x: grad_x_grad grad_out}
pd_op.subtract_double_grad: {<<: *linear_double, gradient_of: pd_op.subtract_grad}

pd_op.divide_double_grad:
  <<: *binary_double
  gradient_of: pd_op.divide_grad
  operands: y out grad_out grad_x? grad_x_grad? grad_y_grad?
  results: y_grad? out_grad? grad_out_grad?
  shaped_like: {x: grad_x_grad out}

pd_op.add_triple_grad:
  gradient_of: pd_op.add_double_grad
  operands: grad_grad_x grad_grad_y grad_grad_out_grad
  attrs: *axis
  results: grad_grad_x_grad? grad_grad_y_grad?
  parent_values: {grad_grad_x: grad_x_grad, grad_grad_y: grad_y_grad}
  cotangents: {grad_grad_out_grad: grad_out_grad}
  gradients: {grad_grad_x_grad: grad_x_grad, grad_grad_y_grad: grad_y_grad}
  shaped_like: {y: grad_grad_y, grad_out: grad_grad_out_grad}

pd_op.multiply_triple_grad:
  gradient_of: pd_op.multiply_double_grad
  operands: x y fwd_grad_out fwd_grad_grad_x? fwd_grad_grad_y? grad_x_grad? grad_y_grad? grad_grad_out_grad?
  attrs: *axis
  results: x_grad? y_grad? fwd_grad_out_grad? fwd_grad_grad_x_grad? fwd_grad_grad_y_grad?
  parent_values: {fwd_grad_out: grad_out, fwd_grad_grad_x: grad_x_grad, fwd_grad_grad_y: grad_y_grad}
  cotangents: &of_double {grad_x_grad: x_grad, grad_y_grad: y_grad, grad_grad_out_grad: grad_out_grad}
  gradients:
    {fwd_grad_out_grad: grad_out, fwd_grad_grad_x_grad: grad_x_grad, fwd_grad_grad_y_grad: grad_y_grad}

pd_op.matmul_triple_grad:
  gradient_of: pd_op.matmul_double_grad
  operands: x y grad_out grad_grad_x? grad_grad_y? grad_x_grad? grad_y_grad? grad_grad_out_grad?
  attrs: *transposes
  results: x_grad? y_grad? grad_out_grad? grad_grad_x_grad? grad_grad_y_grad?
  parent_values: {grad_grad_x: grad_x_grad, grad_grad_y: grad_y_grad}
  cotangents: *of_double
  gradients: {grad_grad_x_grad: grad_x_grad, grad_grad_y_grad: grad_y_grad}

# Reductions and movements

pd_op.sum_grad: &reduction
  gradient_of: pd_op.sum
  operands: x out_grad axis=ints
  attrs: {keepdim: [bool, false], reduce_all: [bool, false]}
  results: x_grad
  domains: {axis: axis}
pd_op.mean_grad:
  gradient_of: pd_op.mean
  operands: x out_grad axis=ints
  attrs: {'keepdim': ['bool', False], 'reduce_all': ['bool', False]}
  results: x_grad
  domains: {axis: axis}

pd_op.reshape_grad: {gradient_of: pd_op.reshape, operands: x out_grad, results: x_grad}
pd_op.flatten_grad: {gradient_of: pd_op.flatten, operands: x out_grad, results: x_grad}

pd_op.transpose_grad:
  gradient_of: pd_op.transpose
  operands: out_grad
  attrs: {perm: i32s}
  results: x_grad

pd_op.channel_shuffle_grad:
  gradient_of: pd_op.channel_shuffle
  operands: out_grad
  attrs: {groups: i32, data_format: [str, NCHW]}
  results: x_grad

pd_op.slice_grad:
  gradient_of: pd_op.slice
  operands: input out_grad starts=ints ends=ints
  attrs: {axes: i64s, infer_flags: [i64s, []], decrease_axis: [i64s, []]}
  results: input_grad

pd_op.embedding_grad:
  gradient_of: pd_op.embedding
  operands: x weight out_grad
  attrs: {padding_idx: [i64, -1]}
  results: weight_grad

# Layers

pd_op.conv2d_grad: &convolution
  gradient_of: pd_op.conv2d
  operands: input filter out_grad
  attrs:
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0]]
    padding_algorithm: [str, EXPLICIT]
    dilations: [i32s, [1, 1]]
    groups: [i32, 1]
    data_format: [str, NCHW]
  results: input_grad? filter_grad?
pd_op.depthwise_conv2d_grad: {<<: *convolution, gradient_of: pd_op.depthwise_conv2d}

pd_op.pool2d_grad:
  gradient_of: pd_op.pool2d
  operands: x out out_grad kernel_size=ints
  attrs:
    strides: [i64s, [1, 1]]
    paddings: [i64s, [0, 0]]
    ceil_mode: [bool, false]
    exclusive: [bool, true]
    data_format: [str, NCHW]
    pooling_type: str
    global_pooling: [bool, false]
    adaptive: [bool, false]
    padding_algorithm: [str, EXPLICIT]
  results: x_grad

pd_op.batch_norm_grad:
  gradient_of: pd_op.batch_norm
  operands: x scale? bias? mean_out? variance_out? saved_mean saved_variance reserve_space? out_grad
  attrs:
    momentum: [f32, 0.9]
    epsilon: [f32, 1.0e-5]
    data_format: [str, NCHW]
    is_test: [bool, false]
    use_global_stats: [bool, false]
    trainable_statistics: [bool, false]
  results: x_grad? scale_grad? bias_grad?
  # The running statistics matter only where the op leaves them as they are.
  parent_values: {mean_out: mean, variance_out: variance}
  shaped_like: {mean: saved_mean, variance: saved_variance}
  domains: {scale: gain}

pd_op.layer_norm_grad:
  gradient_of: pd_op.layer_norm
  operands: x scale? bias? mean variance out_grad
  attrs: {epsilon: [f32, 1.0e-5], begin_norm_axis: [i32, 1]}
  results: x_grad? scale_grad? bias_grad?
  domains: {scale: gain, variance: gain}

pd_op.cross_entropy_with_softmax_grad:
  gradient_of: pd_op.cross_entropy_with_softmax
  operands: label softmax loss_grad
  attrs:
    soft_label: [bool, false]
    use_softmax: [bool, true]
    numeric_stable_mode: [bool, true]
    ignore_index: [i32, -100]
    axis: [i32, -1]
  results: input_grad
  shaped_like: {input: softmax}
  domains: {label: {kind: index, into: softmax, axis: axis, ignored: ignore_index}}
  note: The gradient is right for any soft labels; Paddle's only for those that sum to 1.

# Legacy gradient ops have no schema of their own in Paddle. `T_grad` is supported for every supported
# op T, with T's attributes and the regular layout (see ops/definitions/layouts.py). Only the others are listed.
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

conv2d_grad_grad: &convolution_double
  gradient_of: conv2d_grad
  parent_values: {Input: Input, Filter: Filter, grad_out: Output@GRAD}
  cotangents: {grad_input@GRAD: Input@GRAD, grad_filter@GRAD: Filter@GRAD}
  gradients: {Input@GRAD: Input, Filter@GRAD: Filter, grad_out@GRAD: Output@GRAD}
conv3d_grad_grad: {<<: *convolution_double, gradient_of: conv3d_grad}
depthwise_conv2d_grad_grad: {<<: *convolution_double, gradient_of: depthwise_conv2d_grad}
conv2d_transpose_grad_grad:
  <<: *convolution_double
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

# Paddle 3's named gradient ops. Each is computed from the rules of the op that it is the `gradient_of`;
# ops/core/layouts.py explains the other keys. Translation and `grad --native` emit those listed here.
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

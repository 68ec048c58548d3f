# Normalization layers. The `saved_variance` of batch and instance norm is 1 / sqrt(variance + epsilon).

pd_op.batch_norm:
  operands: x mean variance scale? bias?
  attrs:
    is_test: [bool, false]
    momentum: [f32, 0.9]
    epsilon: [f32, 1.0e-5]
    data_format: [str, NCHW]
    use_global_stats: [bool, false]
    trainable_statistics: [bool, false]
  results: out mean_out variance_out saved_mean saved_variance reserve_space?
  auxiliary: reserve_space
  in_place: {mean_out: mean, variance_out: variance}
  domains: {variance: gain, scale: gain}
  lod: x
  note: &saved With running statistics, the saved ones are those in use; Paddle leaves them unset.
  traits: has_test_mode

batch_norm:
  inputs: X Scale? Bias? Mean Variance MomentumTensor?
  outputs: Y MeanOut VarianceOut SavedMean SavedVariance ReserveSpace?
  attrs:
    is_test: [bool, false]
    momentum: [float, 0.9]
    epsilon: [float, 1.0e-5]
    data_layout: [string, NCHW]
    use_global_stats: [bool, false]
    trainable_statistics: [bool, false]
  ignore: MomentumTensor  # Paddle 2.6's kernel is never given it
  note: *saved
  pir: pd_op.batch_norm
  names: {out: "Y", data_format: data_layout, reserve_space: null}

pd_op.layer_norm:
  operands: x scale? bias?
  attrs: {epsilon: [f32, 1.0e-5], begin_norm_axis: [i32, 1]}
  results: out mean variance
  domains: {scale: gain}
  lod: x

layer_norm:
  inputs: X Scale? Bias?
  outputs: Y Mean Variance
  attrs:
    epsilon: [float, 1.0e-5]
    begin_norm_axis: [int, 1]
  pir: pd_op.layer_norm
  names: {out: "Y"}

pd_op.group_norm:
  operands: x scale? bias?
  attrs: {epsilon: [f64, 1.0e-5], groups: i32, data_format: [str, NCHW]}
  results: y mean variance
  domains: {scale: gain}

group_norm:
  inputs: X Scale? Bias?
  outputs: Y Mean Variance
  attrs:
    epsilon: [float, 1.0e-5]
    groups: [int, -1]
    data_layout: [string, NCHW]
  note: data_layout must be NCHW or NHWC.
  pir: pd_op.group_norm
  names: {data_format: data_layout}

pd_op.instance_norm:
  operands: x scale? bias?
  attrs: {epsilon: [f32, 1.0e-5]}
  results: y saved_mean saved_variance
  domains: {scale: gain}

instance_norm:
  inputs: X Scale? Bias?
  outputs: Y SavedMean SavedVariance
  attrs:
    epsilon: [float, 1.0e-5]
  pir: pd_op.instance_norm

pd_op.lrn:
  operands: x
  attrs:
    "n": [i32, 5]
    k: [f32, 2.0]
    alpha: [f32, 1.0e-4]
    beta: [f32, 0.75]
    data_format: [str, AnyLayout]
  results: out mid_out
  lod: x

lrn:
  inputs: X
  outputs: Out MidOut
  pir: pd_op.lrn
  one_way: true
  attrs:
    "n": [int, 5]
    k: [float, 2.0]
    alpha: [float, 1.0e-4]
    beta: [float, 0.75]
    data_format: [string, AnyLayout]

pd_op.affine_channel:
  operands: x scale bias
  attrs: {data_layout: [str, AnyLayout]}
  lod: x

affine_channel:
  inputs: X Scale Bias
  attrs:
    data_layout: [string, AnyLayout]
  pir: pd_op.affine_channel
  one_way: true

pd_op.rms_norm:
  operands: x scale?
  attrs:
    normalized_shape: [i64s, []]
    epsilon: [f64, 1.0e-5]
  results: y invvar
  domains: {scale: gain}
  note: Paddle has no CPU kernel for it, so a written file holds its composite.

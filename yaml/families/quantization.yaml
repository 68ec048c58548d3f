# Quantisation as Paddle simulates it: whole numbers of steps are held in floats.
# A scale is the largest magnitude that can be held, not the size of a step.

# The scale is measured on each run

pd_op.fake_quantize_abs_max: &pir_measured
  operands: x
  attrs: &pir_rounding {bit_length: [i32, 8], round_type: [i32, 1]}
  results: out out_scale
  auxiliary: out_scale
  lod: x
  traits: rounds

fake_quantize_abs_max: &measured
  inputs: X
  outputs: Out OutScale
  attrs: &rounding {bit_length: [int, 8], round_type: [int, 1]}
  pir: pd_op.fake_quantize_abs_max

pd_op.fake_quantize_dequantize_abs_max:
  <<: *pir_measured
  traits: rounds

fake_quantize_dequantize_abs_max: {<<: *measured, pir: pd_op.fake_quantize_dequantize_abs_max}

pd_op.fake_channel_wise_quantize_abs_max:
  <<: *pir_measured
  attrs: {<<: *pir_rounding, quant_axis: [i32, 0], is_test: [bool, false]}
  note: is_test is refused, since the op then reads its scales from its own result.
  traits: rounds

fake_channel_wise_quantize_abs_max:
  <<: *measured
  attrs: {<<: *rounding, quant_axis: [int, 0], is_test: [bool, false]}
  pir: pd_op.fake_channel_wise_quantize_abs_max
  note: With is_test, OutScale must be a parameter, and holds the scales.

pd_op.fake_channel_wise_quantize_dequantize_abs_max:
  <<: *pir_measured
  attrs: {<<: *pir_rounding, quant_axis: [i32, 0]}
  traits: rounds

fake_channel_wise_quantize_dequantize_abs_max:
  <<: *measured
  attrs: {<<: *rounding, quant_axis: [int, 0]}
  pir: pd_op.fake_channel_wise_quantize_dequantize_abs_max

# The scale is learnt in training, and stored

pd_op.fake_quantize_moving_average_abs_max: &pir_averaged
  operands: x in_scale in_accum? in_state?
  attrs: {moving_rate: [f32, 0.9], bit_length: [i32, 8], is_test: [bool, false], round_type: [i32, 1]}
  results: out out_scale out_state? out_accum?
  auxiliary: out_scale out_state out_accum
  in_place: {out_scale: in_scale}
  domains: {in_scale: gain, in_accum: gain, in_state: gain}
  lod: x
  traits: rounds has_test_mode

fake_quantize_moving_average_abs_max: &averaged
  inputs: X InScale InAccum? InState?
  outputs: Out OutScale OutState? OutAccum?
  attrs: {<<: *rounding, moving_rate: [float, 0.9], is_test: [bool, false]}
  pir: pd_op.fake_quantize_moving_average_abs_max

pd_op.fake_quantize_dequantize_moving_average_abs_max:
  <<: *pir_averaged
  traits: rounds has_test_mode

fake_quantize_dequantize_moving_average_abs_max:
  <<: *averaged
  pir: pd_op.fake_quantize_dequantize_moving_average_abs_max

pd_op.fake_quantize_range_abs_max:
  operands: x in_scale iter?
  attrs: {window_size: [i32, 10000], bit_length: [i32, 8], is_test: [bool, false], round_type: [i32, 1]}
  results: out out_scale out_scales?
  auxiliary: out_scale out_scales
  in_place: {out_scale: in_scale}
  domains: {in_scale: gain}
  lod: x
  note: &test_only Only with is_test. In training the op keeps a window of past scales in its own result.
  traits: rounds has_test_mode

fake_quantize_range_abs_max:
  inputs: X InScale Iter?
  outputs: Out OutScale OutScales?
  attrs: {<<: *rounding, window_size: [int, 10000], is_test: [bool, false]}
  pir: pd_op.fake_quantize_range_abs_max
  note: *test_only

pd_op.moving_average_abs_max_scale:
  operands: x in_accum? in_state?
  attrs: {moving_rate: [f32, 0.9], is_test: [bool, false]}
  results: out? out_scale out_state? out_accum?
  auxiliary: out_scale out_state out_accum
  domains: {in_accum: gain, in_state: gain}
  lod: x
  traits: has_test_mode

moving_average_abs_max_scale:
  inputs: X InAccum? InState?
  outputs: Out? OutScale OutState? OutAccum?
  attrs: {moving_rate: [float, 0.9], is_test: [bool, false]}
  pir: pd_op.moving_average_abs_max_scale

# Back from steps

pd_op.fake_dequantize_max_abs: &pir_dequantize
  operands: x scale
  attrs: {max_range: f32}
  domains: {scale: gain}
  lod: x

fake_dequantize_max_abs: &dequantize
  inputs: X Scale
  attrs: {max_range: float}
  pir: pd_op.fake_dequantize_max_abs

pd_op.dequantize_abs_max: *pir_dequantize

dequantize_abs_max: {<<: *dequantize, pir: pd_op.dequantize_abs_max}

pd_op.fake_channel_wise_dequantize_max_abs:
  operands: x scales*
  attrs: {quant_bits: [i32s, [8]], quant_axis: [i32, 0], x_num_col_dims: [i32, 1]}
  domains: {scales: gain}
  lod: x

fake_channel_wise_dequantize_max_abs:
  inputs: X Scales*
  attrs: {quant_bits: [ints, [8]], quant_axis: [int, 0], x_num_col_dims: [int, 1]}
  pir: pd_op.fake_channel_wise_dequantize_max_abs

# The form that tools call onnx_format

pd_op.quantize_linear: &pir_linear
  operands: x scale zero_point in_accum? in_state?
  attrs:
    quant_axis: [i32, 0]
    bit_length: [i32, 8]
    qmin: [i32, -128]
    qmax: [i32, 127]
    round_type: [i32, 0]
    is_test: [bool, true]
    only_observer: [bool, false]
  results: y out_state? out_accum? out_scale?
  auxiliary: out_state out_accum out_scale
  in_place: {out_scale: scale}
  domains: {scale: gain, zero_point: shape, in_accum: gain, in_state: gain}
  lod: x
  note: As in Paddle, zero_point is never read, and qmax alone gives the range. The float8 ranges are refused.
  traits: rounds has_test_mode

quantize_linear: &linear
  inputs: X Scale ZeroPoint InAccum? InState?
  outputs: Y OutState? OutAccum? OutScale?
  attrs:
    quant_axis: [int, 0]
    bit_length: [int, 8]
    round_type: [int, 0]
    is_test: [bool, true]
    only_observer: [bool, false]
    moving_rate: [float, 0.9]
  pir: pd_op.quantize_linear
  note: As in Paddle, ZeroPoint is never read. In training, moving_rate must be 0.9.

pd_op.dequantize_linear:
  <<: *pir_linear
  traits: ""
  note: >-
    As in Paddle, zero_point is never read, and qmax alone gives the range. Paddle 3 runs the wrong kernel
    for this op, so a .json gets the older dequantisers.

dequantize_linear:
  <<: *linear
  ignore: moving_rate
  pir: pd_op.dequantize_linear
  note: As in Paddle, ZeroPoint is never read.

# Gradients, which hand the cotangent on as it is

pd_op.straight_through_estimator_grad: &pir_straight
  operands: out_grad
  results: x_grad

# Paddle 2.6 spells it so.
stright_throuth_estimator_grad: &straight
  inputs: Out@GRAD
  outputs: X@GRAD
  ignore: bit_length moving_rate quant_axis round_type
  pir: pd_op.straight_through_estimator_grad
  names: {out_grad: Out@GRAD, x_grad: X@GRAD}

straight_through_estimator_grad: {<<: *straight, one_way: true}

fake_quantize_dequantize_grad: {<<: *straight, one_way: true}

pd_op.fake_quantize_dequantize_abs_max_grad: {<<: *pir_straight, attrs: *pir_rounding}

pd_op.fake_channel_wise_quantize_dequantize_abs_max_grad:
  <<: *pir_straight
  attrs: {<<: *pir_rounding, quant_axis: [i32, 0]}

pd_op.fake_quantize_dequantize_moving_average_abs_max_grad:
  <<: *pir_straight
  attrs: {<<: *pir_rounding, moving_rate: [f32, 0.9], is_test: [bool, false]}

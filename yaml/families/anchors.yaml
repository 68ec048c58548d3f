# The fixed boxes that the detectors of Paddle 1.x lay over a feature map.

pd_op.anchor_generator:
  operands: input
  attrs:
    anchor_sizes: f32s
    aspect_ratios: f32s
    variances: f32s
    stride: [f32s, [16.0, 16.0]]
    offset: [f32, 0.5]
  results: anchors variances_out
  domains: {input: shape}

anchor_generator:
  inputs: Input
  outputs: Anchors Variances
  attrs:
    anchor_sizes: floats
    aspect_ratios: floats
    variances: floats
    stride: [floats, [16.0, 16.0]]
    offset: [float, 0.5]
  pir: pd_op.anchor_generator
  names: {variances_out: Variances}

# Pooling each region of an image to one size.

pd_op.roi_pool:
  operands: x boxes boxes_num?
  attrs: {pooled_height: [i32, 1], pooled_width: [i32, 1], spatial_scale: [f32, 1.0]}
  results: out arg_max
  auxiliary: arg_max
  domains: &regions {boxes: boxes, boxes_num: {kind: row_counts, into: boxes}}

roi_pool:
  inputs: X ROIs RoisNum?
  outputs: Out Argmax
  attrs: {pooled_height: [int, 1], pooled_width: [int, 1], spatial_scale: [float, 1.0]}
  pir: pd_op.roi_pool
  names: &names {boxes: ROIs, boxes_num: RoisNum}

pd_op.psroi_pool:
  operands: x boxes boxes_num?
  attrs:
    pooled_height: [i32, 1]
    pooled_width: [i32, 1]
    output_channels: [i32, 1]
    spatial_scale: [f32, 1.0]
  domains: *regions

psroi_pool:
  inputs: X ROIs RoisNum?
  attrs:
    pooled_height: [int, 1]
    pooled_width: [int, 1]
    output_channels: [int, 1]
    spatial_scale: [float, 1.0]
  pir: pd_op.psroi_pool
  names: *names

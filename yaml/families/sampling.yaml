# Reading an image at coordinates that a tensor gives.

pd_op.grid_sample:
  operands: x grid
  attrs: {mode: [str, bilinear], padding_mode: [str, zeros], align_corners: [bool, true]}

grid_sampler:
  inputs: X Grid
  outputs: Output
  attrs:
    mode: [string, bilinear]
    padding_mode: [string, zeros]
    align_corners: [bool, true]
  pir: pd_op.grid_sample
  names: {out: Output}
  note: Mode nearest is translated into a gather, both ways, since Paddle 2.6 and 3.3 round halves differently.

pd_op.affine_grid:
  operands: input output_shape=ints
  attrs: {align_corners: [bool, true]}
  results: output

affine_grid:
  inputs: Theta OutputShape?
  outputs: Output
  attrs:
    output_shape: [ints, []]
    align_corners: [bool, true]
  pir: pd_op.affine_grid
  names: {input: Theta, output_shape: [OutputShape, output_shape]}

pd_op.roi_align:
  operands: x boxes boxes_num?
  attrs:
    pooled_height: [i32, 1]
    pooled_width: [i32, 1]
    spatial_scale: [f32, 1.0]
    sampling_ratio: [i32, -1]
    aligned: [bool, false]
  domains: {boxes_num: {kind: row_counts, into: boxes}}
  note: The number of boxes in each image must be an operand; a LoD on the boxes is not read.

roi_align:
  inputs: X ROIs RoisNum?
  attrs:
    pooled_height: [int, 1]
    pooled_width: [int, 1]
    spatial_scale: [float, 1.0]
    sampling_ratio: [int, -1]
    aligned: [bool, false]
  pir: pd_op.roi_align
  names: {boxes: ROIs, boxes_num: RoisNum}
  note: Without RoisNum, the LoD of ROIs divides them among the images.

# Resizing of the spatial axes. In Paddle the attribute interp_method, not the op's name, picks the
# method, so all these ops share one signature and one set of rules.

pd_op.nearest_interp: &pir
  operands: x out_size? size_tensor*? scale_tensor?
  attrs:
    data_format: [str, NCHW]
    out_d: [i32, -1]
    out_h: [i32, -1]
    out_w: [i32, -1]
    scale: [f64s, []]
    interp_method: str
    align_corners: [bool, false]
    align_mode: [i32, 0]
  results: output
  domains: {out_size: positive, size_tensor: positive}

pd_op.bilinear_interp: *pir

pd_op.bicubic_interp: *pir

pd_op.linear_interp: &pir_linear
  <<: *pir
  domains: {out_size: positive, size_tensor: positive}
  note: >-
    With align_mode 0, an axis resized to length 1 takes its centre in Paddle 3.3 and its first element
    in Paddle 2.6. Translation makes up for that.

pd_op.trilinear_interp: *pir_linear

nearest_interp_v2: &v2
  inputs: X OutSize? SizeTensor*? Scale?
  attrs: &v2_attrs
    data_layout: [string, NCHW]
    out_d: [int, 0]
    out_h: [int, 0]
    out_w: [int, 0]
    scale: [floats, []]
    interp_method: [string, bilinear]
    align_corners: [bool, true]
    align_mode: [int, 1]
  pir: pd_op.nearest_interp
  names: {scale_tensor: Scale, data_format: data_layout, output: Out}

bilinear_interp_v2: {<<: *v2, pir: pd_op.bilinear_interp}

bicubic_interp_v2: {<<: *v2, pir: pd_op.bicubic_interp}

linear_interp_v2: {<<: *v2, pir: pd_op.linear_interp}

trilinear_interp_v2: {<<: *v2, pir: pd_op.trilinear_interp}

# The first versions have one scale for all axes. It sets the size, but not the step between samples.
nearest_interp: &v1
  <<: *v2
  attrs: {<<: *v2_attrs, scale: [float, 0.0]}
  one_way: true

bilinear_interp: {<<: *v1, pir: pd_op.bilinear_interp}

bicubic_interp: {<<: *v1, pir: pd_op.bicubic_interp}

linear_interp: {<<: *v1, pir: pd_op.linear_interp}

trilinear_interp: {<<: *v1, pir: pd_op.trilinear_interp}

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
  domains: {boxes: boxes, boxes_num: {kind: row_counts, into: boxes}}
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

# Ops that move the elements of an image between its channels, its pixels and its frames.

pd_op.channel_shuffle:
  operands: x
  attrs: {groups: i32, data_format: [str, NCHW]}

channel_shuffle:
  inputs: X
  attrs:
    groups: int
    data_format: [string, NCHW]
  pir: pd_op.channel_shuffle

pd_op.shuffle_channel:
  operands: x
  attrs: {group: [i32, 1]}
  linear: x
  traits: moves_elements

shuffle_channel:
  inputs: X
  attrs:
    group: [int, 1]
  pir: pd_op.channel_shuffle
  names: {groups: group}
  fixed: {data_format: NCHW}
  one_way: true
  note: In float64, Paddle 2.6 copies only half of each channel; pirtool copies all of it.

pd_op.pixel_shuffle:
  operands: x
  attrs: {upscale_factor: [i32, 1], data_format: [str, NCHW]}

pixel_shuffle:
  inputs: X
  attrs:
    upscale_factor: [int, 1]
    data_format: [string, NCHW]
  pir: pd_op.pixel_shuffle

pd_op.pixel_unshuffle:
  operands: x
  attrs: {downscale_factor: [i32, 1], data_format: [str, NCHW]}

pixel_unshuffle:
  inputs: X
  attrs:
    downscale_factor: [int, 1]
    data_format: [string, NCHW]
  pir: pd_op.pixel_unshuffle

pd_op.temporal_shift:
  operands: x
  attrs: {seg_num: i32, shift_ratio: [f32, 0.25], data_format: [str, NCHW]}

temporal_shift:
  inputs: X
  attrs:
    seg_num: int
    shift_ratio: [float, 0.25]
    data_format: [string, NCHW]
  pir: pd_op.temporal_shift

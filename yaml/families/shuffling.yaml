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

# Convolution whose taps are moved by offsets that a tensor gives, and weighted by a mask.

pd_op.deformable_conv:
  operands: x offset filter mask?
  attrs:
    strides: i32s
    paddings: i32s
    dilations: i32s
    deformable_groups: i32
    groups: i32
    im2col_step: i32

deformable_conv:
  inputs: Input Offset Filter Mask
  outputs: Output
  attrs:
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    dilations: [ints, [1, 1]]
    deformable_groups: [int, 1]
    groups: [int, 1]
    im2col_step: [int, 64]
  pir: pd_op.deformable_conv
  names: &names {x: Input, out: Output}

deformable_conv_v1:
  inputs: Input Offset Filter
  outputs: Output
  attrs:
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    dilations: [ints, [1, 1]]
    groups: [int, 1]
    deformable_groups: [int, 1]
    im2col_step: [int, 64]
  pir: pd_op.deformable_conv
  names: *names
  one_way: true

# Convolutions and transposed convolutions. On the CPU a depthwise op is the plain one by another name.

pd_op.conv2d:
  operands: input filter
  attrs:
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0]]
    padding_algorithm: [str, EXPLICIT]
    dilations: [i32s, [1, 1]]
    groups: [i32, 1]
    data_format: [str, NCHW]
  traits: bilinear

conv2d: &conv2d
  inputs: Input Filter Bias? ResidualData?
  outputs: Output
  attrs:
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    padding_algorithm: [string, EXPLICIT]
    dilations: [ints, [1, 1]]
    groups: [int, 1]
    data_format: [string, NCHW]
  refuse: Bias ResidualData
  note: >-
    Bias and ResidualData are refused, since only fused oneDNN kernels read them. An input too small
    for one window is an error, where Paddle may give an empty output.
  pir: pd_op.conv2d
  names: {out: Output}

pd_op.depthwise_conv2d:
  operands: input filter
  attrs:
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0]]
    padding_algorithm: [str, EXPLICIT]
    groups: [i32, 1]
    dilations: [i32s, [1, 1]]
    data_format: [str, NCHW]
  traits: bilinear

depthwise_conv2d:
  <<: *conv2d
  pir: pd_op.depthwise_conv2d

pd_op.conv3d:
  operands: input filter
  attrs:
    strides: [i32s, [1, 1, 1]]
    paddings: [i32s, [0, 0, 0]]
    padding_algorithm: [str, EXPLICIT]
    groups: [i32, 1]
    dilations: [i32s, [1, 1, 1]]
    data_format: [str, NCDHW]
  traits: bilinear

conv3d:
  <<: *conv2d
  attrs:
    strides: [ints, [1, 1, 1]]
    paddings: [ints, [0, 0, 0]]
    padding_algorithm: [string, EXPLICIT]
    groups: [int, 1]
    dilations: [ints, [1, 1, 1]]
    data_format: [string, NCDHW]
  pir: pd_op.conv3d

pd_op.conv2d_transpose: &pir_conv2d_transpose
  operands: x filter output_size=ints
  attrs:
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0]]
    output_padding: [i32s, []]
    padding_algorithm: [str, EXPLICIT]
    groups: [i32, 1]
    dilations: [i32s, [1, 1]]
    data_format: [str, NCHW]
  traits: bilinear

conv2d_transpose: &conv2d_transpose
  inputs: Input Filter Bias?
  outputs: Output
  attrs:
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    output_padding: [ints, []]
    output_size: [ints, []]
    padding_algorithm: [string, EXPLICIT]
    groups: [int, 1]
    dilations: [ints, [1, 1]]
    data_format: [string, NCHW]
  tensor_attrs: output_size
  refuse: Bias
  note: Only the oneDNN kernel reads Bias, so it is refused without use_mkldnn.
  pir: pd_op.conv2d_transpose
  names: {x: Input, out: Output}

pd_op.depthwise_conv2d_transpose: *pir_conv2d_transpose

depthwise_conv2d_transpose:
  <<: *conv2d_transpose
  pir: pd_op.depthwise_conv2d_transpose

pd_op.conv3d_transpose:
  operands: x filter
  attrs:
    strides: [i32s, [1, 1, 1]]
    paddings: [i32s, [0, 0, 0]]
    output_padding: [i32s, []]
    output_size: [i32s, []]
    padding_algorithm: [str, EXPLICIT]
    groups: [i32, 1]
    dilations: [i32s, [1, 1, 1]]
    data_format: [str, NCHW]

conv3d_transpose:
  inputs: Input Filter
  outputs: Output
  attrs:
    strides: [ints, [1, 1, 1]]
    paddings: [ints, [0, 0, 0]]
    output_padding: [ints, []]
    output_size: [ints, []]
    padding_algorithm: [string, EXPLICIT]
    groups: [int, 1]
    dilations: [ints, [1, 1, 1]]
    data_format: [string, NCHW]
  pir: pd_op.conv3d_transpose
  names: {x: Input, out: Output}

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

# The windows of an image as columns, and back. Paddings are top, left, bottom, right.

pd_op.unfold:
  operands: x
  attrs:
    kernel_sizes: i32s
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0, 0, 0]]
    dilations: [i32s, [1, 1]]
  linear: x

unfold:
  inputs: X
  outputs: "Y"
  attrs: {kernel_sizes: ints, strides: ints, paddings: ints, dilations: ints}
  pir: pd_op.unfold
  names: {out: "Y"}

pd_op.fold:
  operands: x
  attrs:
    output_sizes: i32s
    kernel_sizes: i32s
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0, 0, 0]]
    dilations: [i32s, [1, 1]]
  linear: x

fold:
  inputs: X
  outputs: "Y"
  attrs: {output_sizes: ints, kernel_sizes: ints, strides: ints, paddings: ints, dilations: ints}
  pir: pd_op.fold
  names: {out: "Y"}

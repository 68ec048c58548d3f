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
  note: Bias is refused, since only the fused oneDNN kernel reads it.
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

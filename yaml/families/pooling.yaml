# Maximum and average pooling.

pd_op.pool2d:
  operands: x kernel_size=ints
  attrs:
    strides: [i64s, [1, 1]]
    paddings: [i64s, [0, 0]]
    ceil_mode: [bool, false]
    exclusive: [bool, true]
    data_format: [str, NCHW]
    pooling_type: str
    global_pooling: [bool, false]
    adaptive: [bool, false]
    padding_algorithm: [str, EXPLICIT]
  note: &limits >-
    A NaN anywhere in a window makes its maximum NaN; Paddle forgets one that a number follows.
    The gradient of a maximum needs a kernel size that is known before the program runs.

pool2d:
  inputs: X
  attrs:
    ksize: ints
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    ceil_mode: [bool, false]
    exclusive: [bool, true]
    data_format: [string, NCHW]
    pooling_type: [string, ""]
    global_pooling: [bool, false]
    adaptive: [bool, false]
    padding_algorithm: [string, EXPLICIT]
    use_cudnn: [bool, false]
  ignore: use_cudnn
  tensor_attrs: ksize
  note: *limits
  pir: pd_op.pool2d
  names: {kernel_size: ksize}

pd_op.pool3d:
  operands: x
  attrs:
    kernel_size: i64s
    strides: [i64s, [1, 1, 1]]
    paddings: [i64s, [0, 0, 0]]
    ceil_mode: [bool, false]
    exclusive: [bool, true]
    data_format: [str, NCDHW]
    pooling_type: str
    global_pooling: [bool, false]
    adaptive: [bool, false]
    padding_algorithm: [str, EXPLICIT]
  note: *limits

pool3d:
  inputs: X
  attrs:
    ksize: ints
    strides: [ints, [1, 1, 1]]
    paddings: [ints, [0, 0, 0]]
    ceil_mode: [bool, false]
    exclusive: [bool, true]
    data_format: [string, NCDHW]
    pooling_type: [string, ""]
    global_pooling: [bool, false]
    adaptive: [bool, false]
    padding_algorithm: [string, EXPLICIT]
    use_cudnn: [bool, false]
  ignore: use_cudnn
  note: *limits
  pir: pd_op.pool3d
  names: {kernel_size: ksize}

pd_op.max_pool2d_with_index:
  operands: x
  attrs:
    kernel_size: i32s
    strides: [i32s, [1, 1]]
    paddings: [i32s, [0, 0]]
    global_pooling: [bool, false]
    adaptive: [bool, false]
    ceil_mode: [bool, false]
  results: out mask
  auxiliary: mask

max_pool2d_with_index:
  inputs: X
  outputs: Out Mask
  attrs:
    ksize: ints
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    global_pooling: [bool, false]
    adaptive: [bool, false]
  pir: pd_op.max_pool2d_with_index
  names: {kernel_size: ksize}

pd_op.max_pool3d_with_index:
  operands: x
  attrs:
    kernel_size: i32s
    strides: [i32s, [1, 1, 1]]
    paddings: [i32s, [0, 0, 0]]
    global_pooling: [bool, false]
    adaptive: [bool, false]
    ceil_mode: [bool, false]
  results: out mask
  auxiliary: mask

max_pool3d_with_index:
  inputs: X
  outputs: Out Mask
  attrs:
    ksize: ints
    strides: [ints, [1, 1, 1]]
    paddings: [ints, [0, 0, 0]]
    global_pooling: [bool, false]
    adaptive: [bool, false]
  pir: pd_op.max_pool3d_with_index
  names: {kernel_size: ksize}

# Poolings that only one of the IRs has. Each is written in plain ops for the other.

pd_op.lp_pool2d:
  operands: x
  attrs:
    kernel_size: intarray
    strides: [i64s, [1, 1]]
    paddings: [i64s, [0, 0]]
    ceil_mode: [bool, false]
    exclusive: [bool, true]
    data_format: [str, NCHW]
    pooling_type: [str, ""]
    global_pooling: [bool, false]
    adaptive: [bool, false]
    padding_algorithm: [str, EXPLICIT]
    norm_type: [f32, 0.0]
  note: Adaptive windows are refused. Paddle takes the powers in float32, whatever the dtype.

pd_op.fractional_max_pool2d:
  operands: x
  attrs:
    output_size: i32s
    kernel_size: [i32s, [0, 0]]
    random_u: [f32, 0.0]
    return_mask: [bool, true]
  results: out mask
  auxiliary: mask
  note: &drawn With a random_u of 0 the windows are drawn at random.
  traits: random

pd_op.fractional_max_pool3d:
  operands: x
  attrs:
    output_size: i32s
    kernel_size: [i32s, [0, 0, 0]]
    random_u: [f32, 0.0]
    return_mask: [bool, true]
  results: out mask
  auxiliary: mask
  note: *drawn
  traits: random

spp:
  inputs: X
  traits: shared_formula
  attrs: {pyramid_height: int, pooling_type: string}
  note: The height and the width must be known before the program runs.

# Putting pooled maxima back in their places.

pd_op.unpool:
  operands: x indices output_size=ints
  attrs:
    ksize: i32s
    strides: i32s
    padding: i32s
    data_format: str
  domains: &places {indices: {kind: index, into: out, axis: 2}}

unpool:
  inputs: X Indices
  attrs:
    ksize: ints
    unpooling_type: string
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    output_size: [ints, [0, 0]]
    data_format: [string, NCHW]
  tensor_attrs: output_size
  pir: pd_op.unpool
  ignore: unpooling_type
  names: {padding: paddings}

pd_op.unpool3d:
  operands: x indices
  attrs:
    ksize: i32s
    strides: [i32s, [1, 1, 1]]
    paddings: [i32s, [0, 0, 0]]
    output_size: [i32s, [0, 0, 0]]
    data_format: [str, NCDHW]
  domains: *places

unpool3d:
  inputs: X Indices
  attrs:
    ksize: ints
    strides: [ints, [1, 1, 1]]
    paddings: [ints, [0, 0, 0]]
    output_size: [ints, [0, 0, 0]]
    data_format: [string, NCDHW]
  pir: pd_op.unpool3d

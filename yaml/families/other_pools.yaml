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
  attrs: {pyramid_height: int, pooling_type: string}
  note: The height and the width must be known before the program runs.

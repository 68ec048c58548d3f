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

# Ops that read or overwrite a rectangular part of a tensor.

pd_op.slice:
  operands: input starts=ints ends=ints
  attrs: {axes: i64s, infer_flags: [i64s, []], decrease_axis: [i64s, []]}
  known_elements: kernel
  note: Bounds that cross only at run time give an empty tensor, but an error once taken back to Paddle 2.6.
  traits: moves_elements
  linear: input

slice:
  inputs: Input StartsTensor? EndsTensor? StartsTensorList*? EndsTensorList*?
  attrs:
    axes: ints
    starts: [ints, []]
    ends: [ints, []]
    infer_flags: [ints, []]
    decrease_axis: [ints, []]
  pir: pd_op.slice
  names:
    starts: [StartsTensor, StartsTensorList, starts]
    ends: [EndsTensor, EndsTensorList, ends]

pd_op.strided_slice:
  operands: x starts=ints ends=ints strides=ints
  attrs: {axes: i32s}
  known_elements: kernel
  domains: {strides: step}
  traits: moves_elements
  linear: x

strided_slice:
  inputs: Input StartsTensor? StartsTensorList*? EndsTensor? EndsTensorList*? StridesTensor? StridesTensorList*?
  attrs:
    axes: ints
    starts: [ints, []]
    ends: [ints, []]
    strides: [ints, []]
    infer_flags: [ints, []]
    decrease_axis: [ints, []]
  note: The input must be a tensor, not a tensor array.
  pir: pd_op.strided_slice
  names:
    x: Input
    starts: [StartsTensor, StartsTensorList, starts]
    ends: [EndsTensor, EndsTensorList, ends]
    strides: [StridesTensor, StridesTensorList, strides]

pd_op.set_value:
  operands: x starts=ints ends=ints steps=ints
  attrs:
    axes: i64s
    decrease_axes: [i64s, []]
    none_axes: [i64s, []]
    shape: [i64s, [1]]
    values: scalars
  domains: {steps: step}
  traits: complex_gradient

pd_op.set_value_with_tensor:
  operands: x values starts=ints ends=ints steps=ints
  attrs: {axes: i64s, decrease_axes: [i64s, []], none_axes: [i64s, []]}
  domains: {steps: step}
  traits: complex_gradient

set_value:
  inputs: Input ValueTensor? StartsTensorList*? EndsTensorList*? StepsTensorList*?
  attrs:
    dtype: [dtype, float32]
    axes: longs
    starts: [longs, []]
    ends: [longs, []]
    steps: [longs, []]
    decrease_axes: [longs, []]
    none_axes: [longs, []]
    values: [scalars, []]
    shape: [longs, []]
    # Before Paddle 2.5, each dtype had a list of its own in place of `values`.
    bool_values: [ints, []]
    fp16_values: [floats, []]
    fp32_values: [floats, []]
    fp64_values: [float64s, []]
    int32_values: [ints, []]
    int64_values: [longs, []]
  ignore: dtype
  pir: pd_op.set_value
  names:
    x: Input
    starts: [StartsTensorList, starts]
    ends: [EndsTensorList, ends]
    steps: [StepsTensorList, steps]

pd_op.crop:
  operands: x shape=ints offsets=ints
  linear: x

crop_tensor:
  inputs: X Shape? ShapeTensor*? Offsets? OffsetsTensor*?
  attrs:
    shape: [ints, []]
    offsets: [ints, []]
  pir: pd_op.crop
  names: {shape: [Shape, ShapeTensor, shape], offsets: [Offsets, OffsetsTensor, offsets]}

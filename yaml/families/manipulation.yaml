# Ops that keep a tensor's elements and change its shape or the order of its axes.

pd_op.legacy_reshape:
  operands: x shape=ints
  lod: x
  linear: x

pd_op.reshape:
  operands: x shape=ints
  known_elements: kernel
  traits: moves_elements reshapes
  linear: x

reshape2:
  inputs: X Shape? ShapeTensor*?
  outputs: Out XShape
  attrs:
    shape: [ints, []]
    inplace: [bool, false]
  ignore: inplace
  note: If the input turns out empty at run time, a 0 for an unknown dimension gives 0 in PIR, not a copy.
  pir: pd_op.reshape
  names: {shape: [ShapeTensor, Shape, shape]}

reshape:
  inputs: X Shape? ShapeTensor*?
  attrs:
    shape: [ints, []]
  pir: pd_op.reshape
  names: {shape: [ShapeTensor, Shape, shape]}
  one_way: true

pd_op.squeeze:
  operands: x axis=ints
  known_elements: kernel
  domains: {axis: axis}
  note: As in Paddle, infermeta takes an unknown dimension to be 1 if it is listed, and not 1 otherwise.
  traits: moves_elements
  linear: x

squeeze2:
  inputs: X
  outputs: Out XShape
  attrs:
    axes: [ints, []]
  tensor_attrs: axes
  pir: pd_op.squeeze
  names: {axis: axes}

squeeze:
  inputs: X
  attrs:
    axes: [ints, []]
  pir: pd_op.squeeze
  names: {axis: axes}
  one_way: true

pd_op.unsqueeze:
  operands: x axis=ints
  known_elements: kernel
  domains: {axis: axis}
  traits: moves_elements
  linear: x

unsqueeze2:
  inputs: X AxesTensor? AxesTensorList*?
  outputs: Out XShape
  attrs:
    axes: [ints, []]
  pir: pd_op.unsqueeze
  names: {axis: [AxesTensor, AxesTensorList, axes]}

unsqueeze:
  inputs: X AxesTensor? AxesTensorList*?
  attrs:
    axes: [ints, []]
  pir: pd_op.unsqueeze
  names: {axis: [AxesTensor, AxesTensorList, axes]}
  one_way: true

pd_op.flatten:
  operands: x
  attrs: {start_axis: [i32, 0], stop_axis: [i32, -1]}
  known_elements: kernel
  traits: moves_elements reshapes
  linear: x

flatten_contiguous_range:
  inputs: X
  outputs: Out XShape
  attrs:
    start_axis: [int, 1]
    stop_axis: [int, 1]
  pir: pd_op.flatten

flatten2:
  inputs: X
  outputs: Out XShape
  attrs:
    axis: [int, 1]

flatten:
  inputs: X
  attrs:
    axis: [int, 1]

pd_op.transpose:
  operands: x
  attrs: {perm: i32s}
  traits: moves_elements
  linear: x

transpose2:
  inputs: X
  outputs: Out XShape
  attrs:
    axis: ints
    data_format: [string, AnyLayout]
  ignore: data_format
  pir: pd_op.transpose
  names: {perm: axis}

transpose:
  inputs: X
  attrs:
    axis: ints
    data_format: [string, AnyLayout]
  ignore: data_format
  pir: pd_op.transpose
  names: {perm: axis}
  one_way: true

pd_op.share_data:
  operands: x
  known_elements: kernel
  note: This is `detach`. No gradient flows through it.
  traits: moves_elements detaches complex_gradient

# Despite its name, it leaves its operand as it is.
pd_op.share_data_:
  operands: x
  in_place: {}
  known_elements: kernel
  traits: moves_elements detaches complex_gradient

share_data:
  inputs: X
  pir: pd_op.share_data

# Ops that repeat a tensor's elements.

pd_op.expand:
  operands: x shape=ints
  traits: moves_elements reshapes
  linear: x

expand_v2:
  inputs: X Shape? expand_shapes_tensor*?
  attrs:
    shape: [ints, []]
  pir: pd_op.expand
  names: {shape: [Shape, expand_shapes_tensor, shape]}

pd_op.expand_as:
  operands: x y?
  attrs: {target_shape: [i64s, []]}
  domains: {y: shape}
  traits: moves_elements reshapes
  linear: x

expand_as_v2:
  inputs: X Y?
  attrs:
    target_shape: [ints, []]
  pir: pd_op.expand_as

pd_op.tile:
  operands: x repeat_times=ints
  traits: moves_elements
  linear: x

tile:
  inputs: X RepeatTimes? repeat_times_tensor*?
  attrs:
    repeat_times: [ints, []]
  tensor_attrs: repeat_times
  pir: pd_op.tile
  names: {repeat_times: [RepeatTimes, repeat_times_tensor, repeat_times]}

expand:
  inputs: X ExpandTimes? expand_times_tensor*?
  attrs:
    expand_times: [ints, []]
  pir: pd_op.tile
  names: {repeat_times: [ExpandTimes, expand_times_tensor, expand_times]}
  one_way: true

pd_op.broadcast_tensors:
  operands: input*
  results: out*
  traits: complex_gradient

broadcast_tensors:
  inputs: X*
  outputs: Out*
  pir: pd_op.broadcast_tensors
  names: {input: X}

pd_op.meshgrid:
  operands: inputs*
  results: out*
  traits: complex_gradient

meshgrid:
  inputs: X*
  outputs: Out*
  pir: pd_op.meshgrid
  names: {inputs: X}

# Ops that join tensors, take one apart, or reorder one along its axes.

pd_op.concat:
  operands: x* axis=i32
  known_elements: kernel
  domains: {axis: axis}
  traits: moves_elements
  linear: x

concat:
  inputs: X* AxisTensor?
  attrs:
    axis: [int, 0]
  ignore: num sections  # as the gradient of a split, it is given that op's attributes
  pir: pd_op.concat
  names: {axis: [AxisTensor, axis]}

pd_op.stack:
  operands: x*
  attrs: {axis: [i32, 0]}
  known_elements: kernel
  traits: moves_elements
  linear: x

stack:
  inputs: X*
  outputs: Y
  attrs:
    axis: [int, 0]
  pir: pd_op.stack
  names: {out: Y}

pd_op.split:
  operands: x sections=ints axis=i32
  results: out*
  known_elements: kernel
  domains: {axis: axis}
  traits: moves_elements
  linear: x

pd_op.split_with_num:
  operands: x axis=i32
  attrs: {num: i32}
  results: out*
  known_elements: kernel
  domains: {axis: axis}
  traits: moves_elements
  linear: x

split:
  inputs: X AxisTensor? SectionsTensorList*?
  outputs: Out*
  attrs:
    sections: [ints, []]
    num: [int, 0]
    axis: [int, 0]
  pir: pd_op.split
  names: {sections: [SectionsTensorList, sections], axis: [AxisTensor, axis]}

pd_op.unbind:
  operands: input
  attrs: {axis: [i32, 0]}
  results: out*
  known_elements: kernel
  traits: moves_elements
  linear: input

unbind:
  inputs: X
  outputs: Out*
  attrs:
    axis: [int, 0]
  pir: pd_op.unbind
  names: {input: X}

pd_op.unstack:
  operands: x
  attrs: {axis: [i32, 0], num: i32}
  results: out*
  known_elements: kernel
  traits: moves_elements
  linear: x

unstack:
  inputs: X
  outputs: Y*
  attrs:
    axis: [int, 0]
    num: [int, 0]
  pir: pd_op.unstack
  names: {out: Y}

pd_op.flip:
  operands: x
  attrs: {axis: i32s}
  known_elements: kernel
  traits: moves_elements
  linear: x

flip:
  inputs: X
  attrs:
    axis: ints
  pir: pd_op.flip

pd_op.reverse:
  operands: x axis=ints
  domains: {axis: axis}
  traits: moves_elements

reverse:
  inputs: X
  attrs: {axis: ints}
  tensor_attrs: axis
  pir: pd_op.reverse
  note: A tensor array is refused.

pd_op.roll:
  operands: x shifts=ints
  attrs: {axis: [i64s, []]}
  traits: moves_elements
  linear: x

roll:
  inputs: X ShiftsTensor?
  attrs:
    shifts: [longs, []]
    axis: [longs, []]
  pir: pd_op.roll
  names: {shifts: [ShiftsTensor, shifts]}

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

crop:
  inputs: X Y? Offsets?
  attrs:
    shape: [ints, []]
    offsets: [ints, []]
  pir: pd_op.crop
  names: {offsets: [Offsets, offsets]}
  one_way: true

crop_tensor:
  inputs: X Shape? ShapeTensor*? Offsets? OffsetsTensor*?
  attrs:
    shape: [ints, []]
    offsets: [ints, []]
  pir: pd_op.crop
  names: {shape: [Shape, ShapeTensor, shape], offsets: [Offsets, OffsetsTensor, offsets]}

# Ops that add a border around a tensor.

pd_op.pad:
  operands: x pad_value=f32
  attrs: {paddings: i32s}
  traits: complex_gradient

pad:
  inputs: X
  attrs:
    paddings: ints
    pad_value: [float, 0.0]
  tensor_attrs: pad_value
  pir: pd_op.pad

pd_op.pad3d:
  operands: x paddings=ints
  attrs: {mode: [str, constant], pad_value: [f64, 0.0], data_format: [str, NCDHW]}
  traits: complex_gradient

pad3d:
  inputs: X Paddings?
  attrs:
    paddings: [ints, []]
    mode: [string, constant]
    value: [float, 0.0]
    data_format: [string, NCDHW]
  pir: pd_op.pad3d
  names: {paddings: [Paddings, paddings], pad_value: value}

pad2d:
  inputs: X Paddings?
  attrs:
    paddings: [ints, []]
    pad_value: [float, 0.0]
    mode: [string, constant]
    data_format: [string, NCHW]

# Ops that concern only a shape.

pd_op.empty:
  operands: shape=ints
  attrs: {dtype: [dtype, float32], place: [place, cpu]}
  note: &zeros It holds zeros here, and in Paddle whatever was in memory.

empty:
  inputs: ShapeTensor? ShapeTensorList*?
  attrs: {shape: [longs, []], dtype: [dtype, float32]}
  pir: pd_op.empty
  names: {shape: [ShapeTensor, ShapeTensorList, shape]}
  note: *zeros

pd_op.is_empty:
  operands: x
  domains: {x: shape}

is_empty:
  inputs: X
  pir: pd_op.is_empty

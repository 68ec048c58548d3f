# Sums, means, products and extremes along axes. An empty list of axes means all of them.

pd_op.sum:
  operands: x axis=ints
  attrs: {dtype: [dtype, null], keepdim: [bool, false]}
  known_elements: kernel
  domains: {axis: axis}
  traits: reduces
  linear: x

reduce_sum: &by_attribute
  inputs: X
  attrs:
    dim: [ints, [0]]
    keep_dim: [bool, false]
    reduce_all: [bool, false]
    in_dtype: [dtype, -1]
    out_dtype: [dtype, -1]
  ignore: in_dtype
  tensor_attrs: dim
  pir: pd_op.sum
  names: {axis: dim, dtype: out_dtype}

pd_op.reduce_as:
  operands: x target
  domains: {target: shape}
  traits: reshapes reduces primitive
  linear: x

pd_op.mean: &along_operand
  operands: x axis=ints
  attrs: {keepdim: [bool, false]}
  domains: {axis: axis}
  traits: reduces
  linear: x

reduce_mean: &keeping_dtype
  <<: *by_attribute
  ignore: in_dtype out_dtype
  pir: pd_op.mean
  names: {axis: dim}

pd_op.mean_all:
  operands: x
  traits: reduces

mean:
  inputs: X
  pir: pd_op.mean_all

pd_op.max: &extreme
  <<: *along_operand
  linear: ""
  domains: {axis: axis}
  note: Each of several equal extremes gets the whole gradient, as in Paddle 2.6. Paddle 3.3 shares it out.
  traits: reduces compares

reduce_max: {<<: *keeping_dtype, pir: pd_op.max}

pd_op.min: *extreme

reduce_min: {<<: *keeping_dtype, pir: pd_op.min}

pd_op.prod:
  operands: x axis=ints
  attrs: {keepdim: [bool, false], reduce_all: [bool, false]}
  known_elements: kernel
  domains: {axis: axis}
  note: The gradient needs axes that are known before the program runs.
  traits: reduces holomorphic

reduce_prod: {<<: *keeping_dtype, pir: pd_op.prod}

pd_op.amax: &along_attribute
  operands: x
  attrs: {axis: [i64s, []], keepdim: [bool, false]}
  traits: reduces

reduce_amax: &by_slot
  inputs: X AxisTensor? AxisTensorList*?
  attrs:
    dim: [longs, [0]]
    keep_dim: [bool, false]
    reduce_all: [bool, false]
    in_dtype: [dtype, -1]
    out_dtype: [dtype, -1]
  ignore: in_dtype out_dtype
  refuse: AxisTensor AxisTensorList
  pir: pd_op.amax
  names: {axis: dim}

pd_op.amin: *along_attribute

reduce_amin: {<<: *by_slot, pir: pd_op.amin}

pd_op.all: *along_attribute

reduce_all: {<<: *by_slot, pir: pd_op.all}

pd_op.any: *along_attribute

reduce_any: {<<: *by_slot, pir: pd_op.any}

pd_op.logsumexp:
  operands: x
  attrs: {axis: [i32s, []], keepdim: [bool, false], reduce_all: [bool, false]}
  traits: reduces

logsumexp:
  inputs: X
  attrs:
    axis: [ints, [0]]
    keepdim: [bool, false]
    reduce_all: [bool, false]
  pir: pd_op.logsumexp

# Running sums, products and extremes along one axis.

pd_op.cumsum:
  operands: x axis=i32
  attrs: {flatten: [bool, false], exclusive: [bool, false], reverse: [bool, false]}
  domains: {axis: axis}
  traits: reduces keeps_sign
  linear: x

cumsum:
  inputs: X
  attrs: &scan
    axis: [int, -1]
    flatten: [bool, false]
    exclusive: [bool, false]
    reverse: [bool, false]
  tensor_attrs: axis
  pir: pd_op.cumsum

pd_op.logcumsumexp:
  operands: x
  attrs: {axis: [i32, -1], flatten: [bool, false], exclusive: [bool, false], reverse: [bool, false]}
  note: Along an axis of unknown length n, the gradient takes n times the operand's memory.
  traits: reduces

logcumsumexp:
  inputs: X
  attrs: *scan
  pir: pd_op.logcumsumexp

pd_op.cumprod:
  operands: x
  attrs: {dim: i32, exclusive: [bool, false], reverse: [bool, false]}
  note: Along an axis of unknown length n, the gradient takes n times the operand's memory.
  traits: reduces holomorphic

cumprod:
  inputs: X
  attrs: {dim: int}
  pir: pd_op.cumprod

pd_op.cummax: &running_extreme
  operands: x
  attrs: {axis: [i32, -1], dtype: [dtype, int64]}
  results: out indices
  auxiliary: indices
  traits: reduces

cummax: &legacy_running_extreme
  inputs: x
  outputs: out indices
  attrs:
    axis: [int, -1]
    dtype: [dtype, int64]
  pir: pd_op.cummax

pd_op.cummin: *running_extreme

cummin: {<<: *legacy_running_extreme, pir: pd_op.cummin}

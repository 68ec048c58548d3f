# Legacy ops that only Paddle 3 has. Each is its PIR op under the old IR, with the slots in the same order.

baddbmm:
  inputs: Input X Y
  attrs: {Beta: [float, 1.0], Alpha: [float, 1.0]}
  pir: pd_op.baddbmm
  one_way: true

binomial: {inputs: count prob, outputs: out, pir: pd_op.binomial, one_way: true}

bitwise_left_shift: &shift
  inputs: x y
  outputs: out
  attrs: {is_arithmetic: [bool, true]}
  pir: pd_op.bitwise_left_shift
  one_way: true

bitwise_right_shift: {<<: *shift, pir: pd_op.bitwise_right_shift}

copysign: {inputs: x y, outputs: out, pir: pd_op.copysign, one_way: true}

fractional_max_pool2d: &fractional
  inputs: x
  outputs: out mask
  attrs: &fractional_attrs
    output_size: ints
    kernel_size: [ints, [0, 0]]
    random_u: [float, 0.0]
    return_mask: [bool, true]
  pir: pd_op.fractional_max_pool2d
  one_way: true

fractional_max_pool3d:
  <<: *fractional
  attrs: {<<: *fractional_attrs, kernel_size: [ints, [0, 0, 0]]}
  pir: pd_op.fractional_max_pool3d

gammaincc: {inputs: x y, outputs: out, pir: pd_op.gammaincc, one_way: true}

gammaln: {inputs: x, outputs: out, pir: pd_op.gammaln, one_way: true}

lp_pool2d:
  inputs: x KernelSizeTensor? KernelSizeTensorList*?
  outputs: out
  attrs:
    kernel_size: longs
    strides: [ints, [1, 1]]
    paddings: [ints, [0, 0]]
    ceil_mode: [bool, false]
    exclusive: [bool, true]
    data_format: [string, NCHW]
    pooling_type: [string, ""]
    global_pooling: [bool, false]
    adaptive: [bool, false]
    padding_algorithm: [string, EXPLICIT]
    norm_type: [float, 0.0]
  refuse: KernelSizeTensor KernelSizeTensorList adaptive
  pir: pd_op.lp_pool2d
  one_way: true

lu_solve: {inputs: b lu pivots, outputs: out, attrs: {trans: string}, pir: pd_op.lu_solve, one_way: true}

masked_fill: {inputs: x mask value, outputs: out, pir: pd_op.masked_fill, one_way: true}

matrix_rank_atol_rtol:
  inputs: x atol rtol?
  outputs: out
  attrs: {hermitian: [bool, false]}
  pir: pd_op.matrix_rank_atol_rtol
  one_way: true

median:
  inputs: x AxisTensor? AxisTensorList*?
  outputs: out medians
  attrs: {axis: [longs, []], keepdim: [bool, true], mode: [string, avg]}
  refuse: AxisTensor AxisTensorList
  pir: pd_op.median
  one_way: true

range_v2: {inputs: Start End Step, pir: pd_op.range_v2, one_way: true}

reduce_as: {inputs: x target, outputs: out, pir: pd_op.reduce_as, one_way: true}

shape64: {inputs: input, outputs: out, pir: pd_op.shape64, one_way: true}

slogdet_v2: {inputs: x, outputs: sign logdet, pir: pd_op.slogdet_v2, one_way: true}

standard_gamma: {inputs: x, outputs: out, pir: pd_op.standard_gamma, one_way: true}

svdvals: {inputs: x, outputs: s, pir: pd_op.svdvals, one_way: true}

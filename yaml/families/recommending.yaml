# The layers of click-through and tree-based recommendation models.

pd_op.partial_concat: &partial
  operands: x*
  attrs: {start_index: [i32, 0], length: [i32, -1]}

partial_concat: &legacy_partial
  inputs: X*
  attrs: {start_index: [int, 0], length: [int, -1]}
  pir: pd_op.partial_concat

pd_op.partial_sum: *partial
partial_sum: {<<: *legacy_partial, pir: pd_op.partial_sum}

pd_op.cvm:
  operands: x cvm
  attrs: {use_cvm: [bool, true]}
  results: out
  domains: {x: positive}
  lod: x

cvm:
  inputs: X CVM
  outputs: "Y"
  attrs: {use_cvm: [bool, true]}
  pir: pd_op.cvm
  names: {out: "Y"}

cvm_grad:
  gradient_of: cvm
  note: As in Paddle, the first two columns get CVM, which must have a row for each of X. That is no gradient.

data_norm:
  inputs: X BatchSize BatchSum BatchSquareSum scale_w? bias?
  outputs: Y Means Scales
  attrs:
    epsilon: [float, 1.0e-4]
    slot_dim: [int, -1]
    summary_decay_rate: [float, 0.9999999]
    enable_scale_and_shift: [bool, false]
    data_layout: [string, NCHW]
    sync_stats: [bool, false]
  ignore: epsilon summary_decay_rate data_layout sync_stats

data_norm_grad:
  gradient_of: data_norm
  outputs: BatchSize BatchSum BatchSquareSum
  refuse: slot_dim
  note: As in Paddle, the three sums get the statistics of the batch, which are no gradients.

pd_op.tdm_child:
  operands: x tree_info
  attrs: {child_nums: i32, dtype: [dtype, int32]}
  results: child leaf_mask
  domains: {x: &node {kind: index, into: tree_info, axis: 0}, tree_info: *node}

tdm_child:
  inputs: X TreeInfo
  outputs: Child LeafMask
  attrs: {child_nums: int, dtype: [dtype, int32]}
  pir: pd_op.tdm_child

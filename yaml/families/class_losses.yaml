# Losses over an axis of classes.

pd_op.cross_entropy_with_softmax:
  operands: input label
  attrs:
    soft_label: [bool, false]
    use_softmax: [bool, true]
    numeric_stable_mode: [bool, true]
    ignore_index: [i32, -100]
    axis: [i32, -1]
  results: softmax loss
  domains: {label: {kind: index, into: input, axis: axis, ignored: ignore_index}}

softmax_with_cross_entropy:
  inputs: Logits Label
  outputs: Softmax Loss
  attrs:
    soft_label: [bool, false]
    use_softmax: [bool, true]
    numeric_stable_mode: [bool, true]
    ignore_index: [int, -100]
    axis: [int, -1]
  pir: pd_op.cross_entropy_with_softmax
  names: {input: Logits}

cross_entropy:
  inputs: X Label
  outputs: Y
  attrs: {soft_label: [bool, false], ignore_index: [int, -100]}

cross_entropy2:
  inputs: X Label
  outputs: Y XShape MatchX
  attrs: {ignore_index: [int, -100]}

pd_op.nll_loss:
  operands: input label weight?
  attrs: {ignore_index: [i64, -100], reduction: [str, mean]}
  results: out total_weight
  domains: {label: {kind: index, into: input, axis: 1, ignored: ignore_index}}

nll_loss:
  inputs: X Label Weight?
  outputs: Out Total_weight
  attrs: {ignore_index: [long, -100], reduction: [string, mean]}
  pir: pd_op.nll_loss
  names: {input: X}

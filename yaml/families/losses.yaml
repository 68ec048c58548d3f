# Losses that compare two tensors element by element, and label smoothing.

pd_op.bce_loss:
  operands: input label

bce_loss:
  inputs: X Label
  pir: pd_op.bce_loss
  names: {input: X}

pd_op.huber_loss:
  operands: input label
  attrs: {delta: f32}
  results: out residual

huber_loss:
  inputs: X Y
  outputs: Out Residual
  attrs: {delta: float}
  pir: pd_op.huber_loss
  names: {input: X, label: Y}

pd_op.kldiv_loss:
  operands: x label
  attrs: {reduction: [str, mean], log_target: [bool, false]}

kldiv_loss:
  inputs: X Target
  outputs: Loss
  attrs: {reduction: [string, mean]}
  pir: pd_op.kldiv_loss
  names: {label: Target, out: Loss}

pd_op.label_smooth:
  operands: label prior_dist?
  attrs: {epsilon: [f32, 0.0]}

label_smooth:
  inputs: X PriorDist?
  attrs: {epsilon: [float, 0.0]}
  pir: pd_op.label_smooth
  names: {label: X}

pd_op.sigmoid_cross_entropy_with_logits:
  operands: x label pos_weight?
  attrs: {normalize: [bool, false], ignore_index: [i32, -100]}

sigmoid_cross_entropy_with_logits:
  inputs: X Label pos_weight?
  attrs: {normalize: [bool, false], ignore_index: [int, -100]}
  pir: pd_op.sigmoid_cross_entropy_with_logits
  note: Paddle 2.6 and 3 apply pos_weight differently, so with it the op is written out in simpler ones.

# More losses that compare scores with labels element by element, or row by row.

pd_op.log_loss:
  operands: input label
  attrs: {epsilon: f32}
  domains: {input: probability, label: probability}

log_loss:
  inputs: Predicted Labels
  outputs: Loss
  attrs: {epsilon: float}
  pir: pd_op.log_loss
  names: {input: Predicted, label: Labels, out: Loss}

pd_op.hinge_loss:
  operands: logits labels
  results: loss

hinge_loss:
  inputs: Logits Labels
  outputs: Loss
  pir: pd_op.hinge_loss

pd_op.identity_loss:
  operands: x
  attrs: {reduction: [i32, 1]}

identity_loss:
  inputs: X
  attrs: {reduction: [int, 1]}
  pir: pd_op.identity_loss

bpr_loss:
  inputs: X Label
  outputs: Y

rank_loss:
  inputs: Label Left Right

modified_huber_loss:
  inputs: X Y
  outputs: IntermediateVal Out

teacher_student_sigmoid_loss:
  inputs: X Label
  outputs: Y
  attrs: {soft_max_up_bound: [float, 15.0], soft_max_lower_bound: [float, -15.0]}
  ignore: soft_max_up_bound soft_max_lower_bound
  note: The bounds change only Paddle's gradient, which they set to 0. pirtool's is the slope of the loss.

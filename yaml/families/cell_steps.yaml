# One step of a recurrent cell, on an input that is already projected.

pd_op.gru_unit:
  operands: input hidden_prev weight bias?
  attrs: {activation: [i32, 2], gate_activation: [i32, 1], origin_mode: [bool, false]}
  results: gate reset_hidden_prev hidden

gru_unit:
  inputs: Input HiddenPrev Weight Bias?
  outputs: Hidden Gate ResetHiddenPrev
  attrs:
    activation: [int, 2]
    gate_activation: [int, 1]
    origin_mode: [bool, false]
  pir: pd_op.gru_unit

lstm_unit:
  inputs: X C_prev
  outputs: H C
  attrs:
    forget_bias: [float, 0.0]

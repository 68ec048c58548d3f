# Recurrent cells over ragged sequences. The input is already projected.

pd_op.lstm:
  operands: input h0? c0? weight bias
  attrs:
    use_peepholes: [bool, true]
    is_reverse: [bool, false]
    is_test: [bool, false]
    gate_activation: [str, sigmoid]
    cell_activation: [str, tanh]
    candidate_activation: [str, tanh]
  results: hidden cell batch_gate batch_cell_pre_act
  auxiliary: batch_gate batch_cell_pre_act
  note: &scratch The results whose names begin with "batch" are Paddle's scratch space, and are not computed.
  traits: reads_lod

lstm:
  inputs: Input H0? C0? Weight Bias
  outputs: Hidden Cell BatchGate BatchCellPreAct
  attrs: &lstm
    use_peepholes: [bool, true]
    is_reverse: [bool, false]
    gate_activation: [string, sigmoid]
    cell_activation: [string, tanh]
    candidate_activation: [string, tanh]
  pir: pd_op.lstm
  note: *scratch
  traits: reads_lod

lod.lstmp:
  operands: input h0? c0? weight proj_weight bias
  attrs:
    use_peepholes: [bool, true]
    is_reverse: [bool, false]
    cell_clip: [f32, 0.0]
    proj_clip: [f32, 0.0]
    gate_activation: [str, sigmoid]
    cell_activation: [str, tanh]
    candidate_activation: [str, tanh]
    proj_activation: [str, tanh]
  results: projection cell
  traits: reads_lod

lstmp:
  inputs: Input H0? C0? Weight ProjWeight Bias
  outputs: Projection Cell BatchGate BatchCellPreAct BatchHidden
  attrs:
    <<: *lstm
    cell_clip: [float, 0.0]
    proj_clip: [float, 0.0]
    proj_activation: [string, tanh]
  pir: lod.lstmp
  one_way: true
  note: As in Paddle 1.8, a proj_activation other than identity applies the cell_activation.
  traits: reads_lod

pd_op.gru:
  operands: input h0? weight bias?
  attrs:
    activation: [str, tanh]
    gate_activation: [str, sigmoid]
    is_reverse: [bool, false]
    origin_mode: [bool, false]
    is_test: [bool, false]
  results: batch_gate batch_reset_hidden_prev batch_hidden hidden
  auxiliary: batch_gate batch_reset_hidden_prev batch_hidden
  note: *scratch
  traits: reads_lod

gru:
  inputs: Input H0? Weight Bias?
  outputs: Hidden BatchGate BatchResetHiddenPrev BatchHidden
  attrs:
    activation: [string, tanh]
    gate_activation: [string, sigmoid]
    is_reverse: [bool, false]
    origin_mode: [bool, false]
  pir: pd_op.gru
  note: *scratch
  traits: reads_lod

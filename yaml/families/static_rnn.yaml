# StaticRNN: a block that runs once for each item along the first axis of its inputs.

recurrent:
  inputs: inputs* initial_states*? parameters*?
  outputs: outputs* step_scopes
  attrs:
    sub_block: block
    has_states: [bool, false]
    ex_states: [strings, []]
    states: [strings, []]
    reverse: [bool, false]
    is_train: [bool, true]
  ignore: parameters has_states is_train
  note: It becomes a `while`, which `pirtool grad` differentiates. Paddle's own `recurrent_grad` is not supported.

rnn_memory_helper:
  inputs: X
  attrs:
    dtype: [dtype, float32]
  ignore: dtype
  pir: pd_op.assign
  one_way: true

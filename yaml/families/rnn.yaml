# Ops that step through time.

pd_op.rnn:
  operands: x pre_state* weight_list* sequence_length? dropout_state_in?
  attrs:
    dropout_prob: [f32, 0.0]
    is_bidirec: [bool, false]
    input_size: [i32, 10]
    hidden_size: [i32, 100]
    num_layers: [i32, 1]
    mode: [str, RNN_TANH]
    seed: [i32, 0]
    is_test: [bool, false]
  results: out dropout_state_out state* reserve
  auxiliary: dropout_state_out reserve
  in_place: {dropout_state_out: dropout_state_in}
  domains: {sequence_length: positive}
  note: &dropout >-
    Dropout between layers in training mode is translated, but not run or differentiated.
    The dropout state and the reserve are scratch space of Paddle's kernel, and hold nothing here.
  traits: has_test_mode

rnn:
  inputs: Input PreState* WeightList* SequenceLength?
  outputs: Out DropoutState State* Reserve
  attrs:
    dropout_prob: [float, 0.0]
    is_bidirec: [bool, false]
    input_size: [int, 10]
    hidden_size: [int, 100]
    num_layers: [int, 1]
    mode: [string, RNN_TANH]
    seed: [int, 0]
    is_test: [bool, false]
  pir: pd_op.rnn
  names: {x: Input, reserve: null}
  note: *dropout

pd_op.viterbi_decode:
  operands: potentials transition_params lengths
  attrs: {include_bos_eos_tag: [bool, true]}
  results: scores path
  auxiliary: path

viterbi_decode:
  inputs: Input Transition Length
  outputs: Scores Path
  attrs:
    include_bos_eos_tag: [bool, true]
  pir: pd_op.viterbi_decode
  names: {potentials: Input, transition_params: Transition, lengths: Length}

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
  traits: shared_formula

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

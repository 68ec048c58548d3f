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

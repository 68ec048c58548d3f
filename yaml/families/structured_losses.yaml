# Losses over many classes that look at only some of them, and the loss of a transducer.

pd_op.hsigmoid_loss:
  operands: x label w bias? path? code?
  attrs: {num_classes: i32, is_sparse: bool}
  results: out pre_out w_out
  auxiliary: pre_out w_out
  domains: {label: {kind: index, into: w, axis: 0}, path: {kind: index, into: w, axis: 0}}
  note: &padded As in Paddle, a path that is shorter than the longest adds log 2 for each step that it lacks.

hierarchical_sigmoid:
  inputs: X W Label PathTable? PathCode? Bias?
  outputs: Out PreOut W_Out
  attrs:
    num_classes: [int, 2]
    trainer_id: [int, 0]
    height_sections: [longs, []]
    epmap: [strings, []]
    table_names: [strings, []]
    is_sparse: [bool, false]
  pir: pd_op.hsigmoid_loss
  ignore: trainer_id height_sections epmap table_names
  names: {path: PathTable, code: PathCode}
  note: *padded

nce:
  inputs: Input Label Weight Bias? SampleWeight? CustomDistProbs? CustomDistAlias? CustomDistAliasProbs?
  outputs: Cost SampleLogits SampleLabels
  attrs:
    num_total_classes: int
    num_neg_samples: [int, 10]
    sampler: [int, 0]
    seed: [int, 0]
    is_sparse: [bool, false]
    remote_prefetch: [bool, false]
    is_test: [bool, false]
    custom_neg_classes: [ints, []]
  ignore: >-
    CustomDistAlias CustomDistAliasProbs is_sparse is_test remote_prefetch
    trainer_id height_sections epmap table_names

pd_op.margin_cross_entropy:
  operands: logits label
  attrs:
    return_softmax: [bool, false]
    ring_id: [i32, 0]
    rank: [i32, 0]
    nranks: [i32, 1]
    margin1: [f32, 1.0]
    margin2: [f32, 0.5]
    margin3: [f32, 0.0]
    scale: [f32, 64.0]
  results: softmax loss
  domains: {logits: probability, label: {kind: index, into: logits, axis: 1}}
  note: &one_rank >-
    Paddle runs it only on a GPU, so it is translated into plain ops. Classes that are spread over several
    processes are refused.

margin_cross_entropy:
  inputs: Logits Label
  outputs: Softmax Loss
  attrs:
    return_softmax: [bool, false]
    ring_id: [int, 0]
    rank: [int, 0]
    nranks: [int, 1]
    margin1: [float, 1.0]
    margin2: [float, 0.5]
    margin3: [float, 0.0]
    scale: [float, 64.0]
  pir: pd_op.margin_cross_entropy
  one_way: true
  refuse: rank nranks
  note: *one_rank

pd_op.warprnnt:
  operands: input label input_lengths label_lengths
  attrs: {blank: [i32, 0], fastemit_lambda: [f32, 0.0]}
  results: loss warprnntgrad
  auxiliary: warprnntgrad
  domains:
    label: {kind: index, into: input, axis: 3}
    input_lengths: positive
    label_lengths: {kind: index, into: input, axis: 2}
  note: &as_on_cpu >-
    As in Paddle on the CPU, the input holds logarithms of probabilities. fastemit_lambda changes Paddle's
    gradient, and pirtool's is the slope of the loss.

warprnnt:
  inputs: input label input_lengths label_lengths
  outputs: loss warprnntgrad
  attrs: {blank: [int, 0], fastemit_lambda: [float, 0.0]}
  pir: pd_op.warprnnt
  note: *as_on_cpu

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

# Losses of scores against labels, element by element or row by row.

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
  traits: shared_formula

rank_loss:
  inputs: Label Left Right
  traits: shared_formula

modified_huber_loss:
  inputs: X Y
  outputs: IntermediateVal Out
  traits: shared_formula

teacher_student_sigmoid_loss:
  inputs: X Label
  outputs: Y
  attrs: {soft_max_up_bound: [float, 15.0], soft_max_lower_bound: [float, -15.0]}
  ignore: soft_max_up_bound soft_max_lower_bound
  note: The bounds change only Paddle's gradient, which they set to 0. pirtool's is the slope of the loss.
  traits: shared_formula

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
    CustomDistAlias CustomDistAliasProbs is_sparse remote_prefetch
    trainer_id height_sections epmap table_names
  traits: shared_formula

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

# Scoring and decoding sequences of labels. Each op takes them ragged, or padded and with their lengths.

pd_op.crf_decoding:
  operands: emission transition label? length?
  results: viterbi_path
  domains: &tags
    label: {kind: index, into: transition, axis: 1}
    length: {kind: index, into: emission, axis: 1}
  traits: reads_lod

crf_decoding:
  inputs: Emission Transition Label? Length?
  outputs: ViterbiPath
  pir: pd_op.crf_decoding
  traits: reads_lod

lod.linear_chain_crf:
  operands: emission transition label length?
  results: log_likelihood
  domains: *tags
  traits: reads_lod

linear_chain_crf:
  inputs: Emission Transition Label Length?
  outputs: LogLikelihood Alpha EmissionExps TransitionExps
  pir: lod.linear_chain_crf
  note: Only LogLikelihood is computed. The other outputs are Paddle's scratch space.
  traits: reads_lod

pd_op.warpctc:
  operands: logits label logits_length? labels_length?
  attrs: {blank: [i32, 0], norm_by_times: [bool, false]}
  results: loss warpctcgrad
  auxiliary: warpctcgrad
  domains:
    label: {kind: index, into: logits, axis: -1}
    logits_length: {kind: index, into: logits, axis: 0}
    labels_length: {kind: index, into: label, axis: 1}
  note: &norm The gradient is that of the loss. Paddle's is divided by the length if norm_by_times is set.
  traits: reads_lod

warpctc:
  inputs: Logits Label LogitsLength? LabelLength?
  outputs: Loss WarpCTCGrad
  attrs:
    blank: [int, 0]
    norm_by_times: [bool, false]
  pir: pd_op.warpctc
  names: {labels_length: LabelLength}
  note: *norm
  traits: reads_lod

pd_op.ctc_align:
  operands: input input_length?
  attrs: {blank: [i32, 0], merge_repeated: [bool, true], padding_value: [i32, 0]}
  results: output output_length?
  domains: {input: positive, input_length: {kind: index, into: input, axis: 1}}
  traits: reads_lod

ctc_align:
  inputs: Input InputLength?
  outputs: Output OutputLength?
  attrs:
    blank: [int, 0]
    merge_repeated: [bool, true]
    padding_value: [int, 0]
  pir: pd_op.ctc_align
  traits: reads_lod

pd_op.edit_distance:
  operands: hyps refs hypslength? refslength?
  attrs: {normalized: [bool, false]}
  results: sequencenum out
  domains:
    hyps: positive
    refs: positive
    hypslength: {kind: index, into: hyps, axis: 1}
    refslength: {kind: index, into: refs, axis: 1}
  traits: reads_lod

edit_distance:
  inputs: Hyps Refs HypsLength? RefsLength?
  outputs: Out SequenceNum
  attrs:
    normalized: [bool, false]
  pir: pd_op.edit_distance
  traits: reads_lod

# Scores of a classifier or a ranking, which gather their counts over many batches.

pd_op.auc:
  operands: x label stat_pos stat_neg ins_tag_weight?
  attrs: {curve: [str, ROC], num_thresholds: [i32, 8191], slide_steps: [i32, 1]}
  results: auc stat_pos_out stat_neg_out
  in_place: {stat_pos_out: stat_pos, stat_neg_out: stat_neg}
  domains: {x: probability, stat_pos: positive, stat_neg: positive}
  note: As in Paddle, the curve is the ROC whatever `curve` says.

auc:
  inputs: Predict Label StatPos StatNeg InsTagWeight?
  outputs: AUC StatPosOut StatNegOut
  attrs: {curve: [string, ROC], num_thresholds: [int, 8191], slide_steps: [int, 1]}
  pir: pd_op.auc
  names: {x: Predict}

precision_recall:
  inputs: MaxProbs Indices Labels Weights? StatesInfo?
  outputs: BatchMetrics AccumMetrics AccumStatesInfo
  attrs: {class_number: int}
  ignore: MaxProbs
  traits: shared_formula

positive_negative_pair:
  inputs: Score Label QueryID AccumulatePositivePair? AccumulateNegativePair? AccumulateNeutralPair? Weight?
  outputs: PositivePair NegativePair NeutralPair?
  attrs: {column: [int, 0]}
  note: Its memory grows with the square of the batch.
  traits: shared_formula

# Scores of the chunks, such as names, that a tagger finds in a sentence.

pd_op.chunk_eval:
  operands: inference label seq_length?
  attrs: {num_chunk_types: i32, chunk_scheme: [str, IOB], excluded_chunk_types: [i32s, []]}
  results: precision recall f1_score num_infer_chunks num_label_chunks num_correct_chunks
  domains: {seq_length: {kind: index, into: label, axis: 1}}
  traits: reads_lod

chunk_eval:
  inputs: Inference Label SeqLength?
  outputs: Precision Recall F1-Score NumInferChunks NumLabelChunks NumCorrectChunks
  attrs: {num_chunk_types: int, chunk_scheme: [string, IOB], excluded_chunk_types: [ints, []]}
  pir: pd_op.chunk_eval
  names: {f1_score: F1-Score}
  traits: reads_lod

# Scores of the chunks, such as names, that a tagger finds in a sentence.

pd_op.chunk_eval:
  operands: inference label seq_length?
  attrs: {num_chunk_types: i32, chunk_scheme: [str, IOB], excluded_chunk_types: [i32s, []]}
  results: precision recall f1_score num_infer_chunks num_label_chunks num_correct_chunks
  domains: {seq_length: {kind: index, into: label, axis: 1}}
  note: For padded sentences with their lengths; a LoD is refused.

chunk_eval:
  inputs: Inference Label SeqLength?
  outputs: Precision Recall F1-Score NumInferChunks NumLabelChunks NumCorrectChunks
  attrs: {num_chunk_types: int, chunk_scheme: [string, IOB], excluded_chunk_types: [ints, []]}
  pir: pd_op.chunk_eval
  names: {f1_score: F1-Score}

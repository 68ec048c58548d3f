# Beam search. Each step's LoD has two levels: the hypotheses of each source, and what each one was extended by.

pd_op.beam_search:
  operands: pre_ids pre_scores ids? scores
  attrs: {level: i32, beam_size: i32, end_id: i32, is_accumulated: [bool, true]}
  results: selected_ids selected_scores parent_idx?
  auxiliary: selected_ids parent_idx
  note: &ties Of equal scores in one row of candidates, Paddle may keep another.
  traits: reads_lod

beam_search:
  inputs: pre_ids pre_scores ids? scores
  outputs: selected_ids selected_scores parent_idx?
  attrs:
    level: int
    beam_size: int
    end_id: int
    is_accumulated: [bool, true]
  pir: pd_op.beam_search
  one_way: true  # Paddle could not measure the offsets of its results, which have more sequences than rows
  note: *ties
  traits: reads_lod

pd_op.beam_search_decode:
  operands: ids scores
  attrs: {beam_size: i32, end_id: i32}
  results: sentence_ids sentence_scores
  state: array
  traits: reads_lod

beam_search_decode:
  inputs: Ids Scores
  outputs: SentenceIds SentenceScores
  attrs:
    beam_size: int
    end_id: int
  pir: pd_op.beam_search_decode
  one_way: true
  traits: reads_lod

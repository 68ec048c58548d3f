# Holding a detector's boxes against the true ones, to train it or to score it. PIR has none of these ops.

mine_hard_examples:
  inputs: ClsLoss LocLoss? MatchIndices MatchDist
  outputs: NegIndices UpdatedMatchIndices
  attrs:
    neg_pos_ratio: [float, 1.0]
    neg_dist_threshold: [float, 0.5]
    sample_size: [int, 0]
    mining_type: [string, max_negative]
  note: Of equal numbers, Paddle may rank another first.
  traits: reads_lod shared_formula

detection_map:
  inputs: DetectRes Label HasState? PosCount? TruePos? FalsePos?
  outputs: MAP AccumPosCount AccumTruePos AccumFalsePos
  attrs:
    class_num: int
    background_label: [int, 0]
    overlap_threshold: [float, 0.5]
    evaluate_difficult: [bool, true]
    ap_type: [string, integral]
  note: >-
    As in Paddle, a class is left out if its number of true boxes, not its label, equals background_label.
    Paddle runs the translation only if TruePos has at least as many rows as there are classes.
  traits: reads_lod shared_formula

# Box ops of Paddle 1.x detectors, which PIR lacks. A box is (left, top, right, bottom).

density_prior_box:
  inputs: Input Image
  outputs: Boxes Variances
  attrs:
    variances: floats
    clip: [bool, true]
    flatten_to_2d: [bool, false]
    step_w: [float, 0.0]
    step_h: [float, 0.0]
    offset: [float, 0.5]
    fixed_sizes: [floats, []]
    fixed_ratios: [floats, []]
    densities: [ints, []]

iou_similarity:
  inputs: X Y
  attrs: {box_normalized: [bool, true]}

box_decoder_and_assign:
  inputs: PriorBox PriorBoxVar TargetBox BoxScore
  outputs: DecodeBox OutputAssignBox
  attrs: {box_clip: [float, 4.135]}

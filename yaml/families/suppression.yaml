# Non-maximum suppression: dropping the boxes that overlap better ones.

pd_op.nms:
  operands: x
  attrs: {threshold: [f32, 1.0]}
  domains: {x: boxes}
  traits: may_select_nothing
  positions: out

nms:
  inputs: Boxes
  outputs: KeepBoxesIdxs
  attrs:
    iou_threshold: [float, 1.0]
  pir: pd_op.nms
  names: {x: Boxes, threshold: iou_threshold, out: KeepBoxesIdxs}

pd_op.multiclass_nms3:
  operands: bboxes scores rois_num?
  attrs:
    score_threshold: f32
    nms_top_k: i32
    keep_top_k: i32
    nms_threshold: [f32, 0.3]
    normalized: [bool, true]
    nms_eta: [f32, 1.0]
    background_label: [i32, 0]
  results: out index nms_rois_num?
  domains: {bboxes: boxes, rois_num: {kind: row_counts, into: bboxes}}
  note: &limits No gradient and no polygons. Scores of rank 2 need the number of boxes in each image, or in a legacy program a LoD.
  traits: may_select_nothing

multiclass_nms3:
  inputs: BBoxes Scores RoisNum?
  outputs: Out Index NmsRoisNum?
  attrs: &multiclass
    score_threshold: float
    nms_top_k: int
    keep_top_k: int
    nms_threshold: [float, 0.3]
    normalized: [bool, true]
    nms_eta: [float, 1.0]
    background_label: [int, 0]
  pir: pd_op.multiclass_nms3
  note: *limits

multiclass_nms2:
  inputs: BBoxes Scores
  outputs: Out Index
  attrs: *multiclass
  pir: pd_op.multiclass_nms3
  one_way: true
  note: &old_limits No gradient and no polygons.

multiclass_nms:
  inputs: BBoxes Scores
  attrs: *multiclass
  pir: pd_op.multiclass_nms3
  one_way: true
  note: *old_limits

pd_op.matrix_nms:
  operands: bboxes scores
  attrs:
    score_threshold: f32
    nms_top_k: i32
    keep_top_k: i32
    post_threshold: [f32, 0.0]
    use_gaussian: [bool, false]
    gaussian_sigma: [f32, 2.0]
    background_label: [i32, 0]
    normalized: [bool, true]
  results: out index roisnum?
  domains: {bboxes: boxes}
  note: &ties No gradient. Boxes with equal scores stay in their order, which Paddle leaves to an unstable sort.
  traits: may_select_nothing

matrix_nms:
  inputs: BBoxes Scores
  outputs: Out Index RoisNum?
  attrs:
    score_threshold: float
    nms_top_k: int
    keep_top_k: int
    post_threshold: [float, 0.0]
    use_gaussian: [bool, false]
    gaussian_sigma: [float, 2.0]
    background_label: [int, 0]
    normalized: [bool, true]
  pir: pd_op.matrix_nms
  note: *ties

# The regions that a two-stage detector proposes, and their division among the levels of a feature pyramid.

pd_op.generate_proposals:
  operands: scores bbox_deltas im_shape anchors variances
  attrs:
    pre_nms_top_n: i32
    post_nms_top_n: i32
    nms_thresh: f32
    min_size: f32
    eta: f32
    pixel_offset: [bool, true]
  results: rpn_rois rpn_roi_probs rpn_rois_num?
  domains: {im_shape: positive, anchors: boxes, variances: gain}
  note: &no_gradient No gradient.
  traits: may_select_nothing

generate_proposals_v2:
  inputs: Scores BboxDeltas ImShape Anchors Variances
  outputs: RpnRois RpnRoiProbs RpnRoisNum?
  attrs:
    pre_nms_topN: int
    post_nms_topN: int
    nms_thresh: float
    min_size: float
    eta: float
    pixel_offset: [bool, true]
  pir: pd_op.generate_proposals
  note: *no_gradient

generate_proposals:
  inputs: Scores BboxDeltas ImInfo Anchors Variances
  outputs: RpnRois RpnRoiProbs RpnRoisNum?
  attrs:
    pre_nms_topN: int
    post_nms_topN: int
    nms_thresh: float
    min_size: float
    eta: float
  pir: pd_op.generate_proposals
  names: {im_shape: ImInfo}
  one_way: true
  note: *no_gradient

pd_op.distribute_fpn_proposals:
  operands: fpn_rois rois_num?
  attrs:
    min_level: i32
    max_level: i32
    refer_level: i32
    refer_scale: i32
    pixel_offset: bool
  results: multi_fpn_rois* multi_level_rois_num*? restore_index
  domains: {fpn_rois: boxes, rois_num: {kind: row_counts, into: fpn_rois}}
  note: *no_gradient
  traits: may_select_nothing

distribute_fpn_proposals:
  inputs: FpnRois RoisNum?
  outputs: MultiFpnRois* RestoreIndex MultiLevelRoIsNum*?
  attrs:
    min_level: int
    max_level: int
    refer_level: int
    refer_scale: int
    pixel_offset: [bool, true]
  pir: pd_op.distribute_fpn_proposals
  note: *no_gradient

pd_op.collect_fpn_proposals:
  operands: multi_level_rois* multi_level_scores* multi_level_rois_num*?
  attrs: {post_nms_topn: i32}
  results: fpn_rois rois_num?
  domains: {multi_level_rois: boxes, multi_level_rois_num: {kind: row_counts, into: multi_level_rois}}
  note: &miscount No gradient. Paddle miscounts the images after one that has no boxes; pirtool does not.

collect_fpn_proposals:
  inputs: MultiLevelRois* MultiLevelScores* MultiLevelRoIsNum*?
  outputs: FpnRois RoisNum?
  attrs: {post_nms_topN: int}
  pir: pd_op.collect_fpn_proposals
  note: *miscount

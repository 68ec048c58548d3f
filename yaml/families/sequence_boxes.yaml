# Boxes that a LoD divides among images.

pd_op.box_clip:
  operands: input im_info
  results: output
  domains: {im_info: positive}
  traits: reads_lod

box_clip:
  inputs: Input ImInfo
  outputs: Output
  pir: pd_op.box_clip
  traits: reads_lod

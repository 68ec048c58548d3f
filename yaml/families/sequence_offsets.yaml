# Reading and setting a LoD. The dialect `lod` is pirtool's own: no file for Paddle holds its ops.

lod.offsets:
  operands: x
  attrs: {level: [i32, -1]}
  domains: {x: shape}
  note: One level of a LoD, counted back from -1, the innermost. It is written in other ops.
  traits: reads_lod

lod.attach:
  operands: x offsets*?
  note: The rows of x with another LoD. It is written as `lod_reset`, where that is needed.
  traits: moves_elements reads_lod

pd_op.lod_reset:
  operands: x y?
  attrs: {target_lod: [i32s, []], append: [bool, false]}
  traits: moves_elements reads_lod

lod_reset:
  inputs: X Y?
  attrs:
    target_lod: [ints, []]
    append: [bool, false]
  pir: pd_op.lod_reset
  traits: reads_lod

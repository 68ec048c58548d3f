# Histograms, medians, modes, and runs of equal elements.

pd_op.histogram:
  operands: input weight?
  attrs: {bins: [i64, 100], min: [f32, 0.0], max: [f32, 0.0], density: [bool, false]}

histogram:
  inputs: X
  attrs: {bins: [long, 100], min: [int, 0], max: [int, 0]}
  pir: pd_op.histogram
  names: {input: X}

pd_op.mode:
  operands: x
  attrs: {axis: [i32, -1], keepdim: [bool, false]}
  results: out indices
  auxiliary: indices

mode:
  inputs: X
  outputs: Out Indices
  attrs: {axis: [int, -1], keepdim: [bool, false]}
  pir: pd_op.mode

pd_op.median: &median
  operands: x
  attrs: {axis: [intarray, []], keepdim: [bool, true], mode: [str, avg]}
  results: out medians
  auxiliary: medians

pd_op.nanmedian: *median

nanmedian:
  inputs: X
  outputs: Out MedianIndex
  attrs: {axis: [ints, []], keepdim: [bool, true]}
  pir: pd_op.nanmedian
  fixed: {mode: avg}
  note: MedianIndex is Paddle's own working memory, and cannot be read.

pd_op.unique_consecutive:
  operands: x
  attrs: {return_inverse: [bool, false], return_counts: [bool, false], axis: [i32s, []], dtype: [dtype, int64]}
  results: out index? counts?
  auxiliary: index counts

unique_consecutive:
  inputs: X
  outputs: Out Index? Counts?
  attrs: {return_inverse: [bool, false], return_counts: [bool, false], axis: [ints, []], dtype: [dtype, float32]}
  pir: pd_op.unique_consecutive

unique_with_counts:
  inputs: X
  outputs: Out Index Count
  attrs: {dtype: dtype}

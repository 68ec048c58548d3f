title: OpenVINO
every_op: {dtypes: bool int32 int64 float32}
ops:
  {relu: , conv2d: , batch_norm: , elementwise_add: , pool2d: , reshape2: , matmul_v2: , softmax: , scale: , flatten_contiguous_range: }

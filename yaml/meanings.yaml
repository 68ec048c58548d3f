# Where a legacy op means something else than in Paddle 2.6. tools/release_sweep.py finds such ops.
# The kernels are in ops/releases/, and the handlers in translator/op_translator/releases/.

# Ops that computed something else before the release given.
until:
  elementwise_floordiv: "2.6"  # rounded towards zero
  elementwise_mod: "2.0"  # had the sign of X

# Ops that compute something else from the release given on.
since: {}

# Slots and attributes beyond those of Paddle 2.6's schema, in the notation of families/.
paddle1: {}

paddle3: {}

"""Fused layers become plain ops, which run on every device and in every runtime."""

from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.plain_ops import decomposed

forward.for_the_rest("layer_fusions")(decomposed)

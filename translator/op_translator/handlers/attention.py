"""Paddle runs most of these ops only on a GPU, or on some processors, so all become plain ops."""

from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.plain_ops import decomposed

forward.for_the_rest("attention")(decomposed)

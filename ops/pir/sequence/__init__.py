"""Ops on sequences with a LoD, as in `paddle.static.nn.sequence_*`."""

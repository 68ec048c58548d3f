"""Boxes, proposals and their suppression, as in `paddle.vision.ops`."""

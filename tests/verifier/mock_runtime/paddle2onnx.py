"""Stands in for Paddle2ONNX. What it writes is the path of the model."""

from pathlib import Path


def export(model, weights, output, **settings):
    Path(output).write_text(model)

"""Runs what the mock of Paddle2ONNX writes."""

from pathlib import Path
from types import SimpleNamespace

from openvino import Network


class InferenceSession(Network):
    def __init__(self, path):
        super().__init__(Path(path).read_text())

    def get_inputs(self):
        return [SimpleNamespace(name=str(port)) for port in self.inputs]

    def run(self, names, feeds):
        return self.outputs(feeds)

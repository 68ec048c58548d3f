"""Runs a `.pdmodel` in OpenVINO: run_openvino.py MODEL IN.npz OUT.npz. It imports nothing from pirtool."""

import sys

import numpy as np
import openvino


def main(model: str, inputs: str, outputs: str) -> None:
    core = openvino.Core()
    # On processors that have bfloat16, OpenVINO would otherwise compute in it.
    compiled = core.compile_model(core.read_model(model), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    results = compiled(dict(np.load(inputs)))
    np.savez(outputs, *(results[output] for output in compiled.outputs))


if __name__ == "__main__":
    main(*sys.argv[1:])

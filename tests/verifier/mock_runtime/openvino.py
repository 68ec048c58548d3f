"""Stands in for OpenVINO: pirtool's own executor, with the fault that MOCK_FAULT names, as `abort:tanh`."""

import os
import time
from types import SimpleNamespace

import numpy as np

import pirtool
from pirtool.ops.running.runtime import Runtime
from pirtool.verifier.executors.execution import run_steps
from pirtool.verifier.executors.observer import Observer

FAULT, _, FAULTY_OP = os.environ.get("MOCK_FAULT", "").partition(":")


class Faulty(Observer):
    def after(self, op, results):
        if (getattr(op, "type", None) or op.name) != FAULTY_OP:
            return
        if FAULT == "abort":
            os.write(2, b"[I 12:00] some chatter\nCheck failed: no such kernel\n")
            os._exit(134)
        if FAULT == "exit":
            os._exit(0)
        if FAULT == "raise":
            raise RuntimeError("No creator found")
        if FAULT == "hang":
            time.sleep(60)
        results.update({key: data + 1 for key, data in results.items()})


class Port(str):
    def get_names(self):
        return {str(self)}


class Network:
    def __init__(self, path):
        self.model = pirtool.load(path)._model
        self.inputs = list(map(Port, self.model.input_types()))

    def outputs(self, feeds):
        outputs = run_steps(self.model, feeds, Runtime(), observer=Faulty()).outputs.values()
        return [np.atleast_1d(data).astype("float64") if FAULT == "widen" else data for data in outputs]

    def __call__(self, feeds):
        return SimpleNamespace(to_tuple=lambda: self.outputs(feeds))


class Core:
    def compile_model(self, path, device, settings):
        return Network(path)

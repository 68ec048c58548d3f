"""OpenVINO, which reads a `.pdmodel`."""

from pirtool.translator.targets import paddle2
from pirtool.translator.targets.lowerings import LOWERINGS
from pirtool.translator.targets.table import Table
from pirtool.translator.targets.target import Target

TARGET = Target("openvino", "legacy", paddle2.TARGET.rewrites, table=Table("openvino"), lowerings=LOWERINGS)

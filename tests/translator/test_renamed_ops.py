"""Paddle 3.3 gave the name `rms_norm` to a new op, and runs that only on a GPU."""

import json

import pytest

import pirtool
from pirtool.ops.core.errors import PirtoolError
from pirtool.translator.export import encode
from tests.sampling import floats, pir_case


@pytest.mark.parametrize("release", [None, "3.0", "3.3"])
def test_no_written_file_holds_an_op_without_a_cpu_kernel(release):
    model = pir_case("rms_norm", floats(2, 3), floats(3), normalized_shape=[3]).model()
    ops = json.loads(encode(model, "json", release))["program"]["regions"][0]["blocks"][0]["ops"]
    names = [op["#"] for op in ops]
    assert "1.rsqrt" in names
    assert "1.rms_norm" not in names


def test_an_older_file_means_the_fused_op(tmp_path):
    text = encode(pir_case("relu", floats(2, 3)).model(), "json", "3.2")
    (tmp_path / "a.json").write_bytes(text.replace(b'"1.relu"', b'"1.rms_norm"'))
    with pytest.raises(PirtoolError, match=r"fused_rms_norm_quant\): takes 5 operands"):
        pirtool.save(tmp_path / "a.json", tmp_path / "b.pdmodel")

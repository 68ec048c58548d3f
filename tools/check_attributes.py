"""Holds the attributes that yaml/common.yaml calls irrelevant against Paddle 2.6.2.

    python -m tools.check_attributes [FAMILY...] [--share 0.1]

Each legacy sample is run with them set otherwise. Where Paddle's answer then changes, pirtool must give
the new answer too, or refuse the program. A setting on which Paddle fails says nothing.
"""

import argparse
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import BASELINE
from pirtool.ops.definitions.schemas import schema_of
from pirtool.translator.formats import loading, pdiparams
from pirtool.translator.formats.proto_writer import write_binary
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.tool_notes import kind_by_value
from pirtool.verifier.runtimes.process import PaddleFailed, StockPaddle
from tests.sample_checks import assert_same, is_random, run
from tests.sampling import family_module, family_names, recorded_answers, seeded_share
from tools.paddles import paddle_python
from tools.samples import declare_bare_variables

NUMBERS = "Scale_in Scale_in_eltwise Scale_out Scale_x Scale_y scale_out scale_x scale_y fuse_alpha fuse_beta"
OTHERWISE = {
    **dict.fromkeys(f"{NUMBERS} fuse_activation_alpha fuse_activation_beta".split(), 3.0),
    **dict.fromkeys(["fuse_activation_scale", "fuse_brelu_threshold"], 0.5),
    **dict.fromkeys(["exhaustive_search", "force_cpu", "force_fp32_output", "use_addto", "use_cudnn"], True),
    **dict.fromkeys(["is_test", "use_onednn", "use_quantizer", "with_quant_attr"], True),
    **dict.fromkeys(["@ENABLE_CACHE_RUNTIME_CONTEXT@"], True),
    **dict.fromkeys(["grad_merge_cond_name", "op_namescope", "pirtool.slots", "struct_name"], "a"),
    **dict.fromkeys(["op_callstack", "op_role_var", "skip_eager_deletion_vars"], ("a", "b")),
    **dict.fromkeys(["x_data_format", "y_data_format"], "NHWC"),
    **{
        "op_device": "cpu",
        "op_role": 1,
        "workspace_size_MB": 1,
        "Scale_weights": (3.0,),
        "use_mkldnn": False,
    },
}
SETTINGS = {
    "without oneDNN": OTHERWISE | {"mkldnn_data_type": "bfloat16"},
    "oneDNN": {"use_mkldnn": True},
    "oneDNN in bfloat16": {"use_mkldnn": True, "mkldnn_data_type": "bfloat16"},
    "oneDNN and the others": OTHERWISE | {"use_mkldnn": True},
}


def written(sample, setting, folder):
    """Write the sample with the setting on each op that does not declare it for itself."""
    model = sample.model()
    declare_bare_variables(model.program)
    for _, op in model.program.all_ops():
        own = schema_of(op.type).attrs.keys() - schema_of(op.type).ignored
        added = {n: list(v) if isinstance(v, tuple) else v for n, v in setting.items() if n not in own}
        op.attrs, op.kinds = op.attrs | added, op.kinds | {n: kind_by_value(v) for n, v in added.items()}
    (path := Path(folder, "model.pdmodel")).write_bytes(write_binary(model.program))
    if model.weights:
        path.with_suffix(".pdiparams").write_bytes(b"".join(pdiparams.encode(model.weights)))
    return path


def differs(got, want):
    try:
        assert_same(got, want, "")
    except AssertionError:
        return True
    return False


def outcome(paddle, sample, setting):
    with tempfile.TemporaryDirectory() as folder:
        try:
            usual = paddle.run(written(sample, {}, folder), sample.feeds)
            answer = paddle.run(path := written(sample, setting, folder), sample.feeds)
        except PaddleFailed:
            return "fails in Paddle"
        if not differs(answer, usual):
            return "unchanged"
        with suppress(PirtoolError):
            return "MISSED" if differs(run(loading.load(path), sample), answer) else "followed"
    return "refused"


def culprits(paddle, sample, setting):
    """Return the attributes of a setting that are missed each by itself."""
    switch = {"use_mkldnn": setting["use_mkldnn"]}
    return [
        name for name, value in setting.items() if outcome(paddle, sample, switch | {name: value}) == "MISSED"
    ]


def cases(families, share):
    """Yield each sample with the settings to try. Only the first of an op needs those without oneDNN."""
    with_kernel, seen = set(Path(__file__).with_name("onednn_kernels.txt").read_text().split()), set()
    for family in families:
        for sample in seeded_share(family_module(family).SAMPLES, share, 0):
            if sample.key not in recorded_answers(family) or is_random(sample):
                continue
            if (
                not isinstance((model := sample.model()).program, LegacyProgram)
                or model.program.release != BASELINE
            ):
                continue
            types = set(model.op_types())
            names = ["without oneDNN"] * (not seen >= types)
            names += [name for name in SETTINGS if name.startswith("oneDNN") and types & with_kernel]
            seen |= types
            yield from ((sample, name) for name in names)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--share", type=float, default=1.0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    untried = set(tables.table("common")["irrelevant"]) - OTHERWISE.keys()
    counts = Counter()
    with StockPaddle(paddle_python("2.6.2")) as paddle:
        for sample, name in cases(args.families or family_names(), args.share):
            counts[found := outcome(paddle, sample, SETTINGS[name])] += 1
            if found == "MISSED":
                print(f"MISSED with {culprits(paddle, sample, SETTINGS[name])[:4]}: {sample}", flush=True)
    print(dict(counts), *(f"no other value is known for {name}" for name in untried))
    return int(bool(counts["MISSED"] or untried))


if __name__ == "__main__":
    sys.exit(main())

"""Records what Paddle does when an attribute is not set. Both sides of a diff share pirtool's defaults.

python -m tools.record_defaults tables      the defaults of all of Paddle's ops, into fixtures/defaults.json
python -m tools.record_defaults answers     Paddle 2.6.2's results for each op's sample without attributes
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.translator.formats import pdiparams
from pirtool.translator.formats.proto_writer import write_binary
from pirtool.verifier.runtimes.process import PaddleFailed, StockPaddle
from tests.defaults import DEFAULTS, REFUSED, bare_samples, is_refusal, remove_defaults, samples_by_op
from tests.sampling import ANSWERS, Sample, recorded_answers
from tools.check_tables import facts_of
from tools.paddles import paddle_python
from tools.samples import declare_bare_variables


def from_cpp(text: str) -> Any:
    """A default as a C++ header spells it."""
    if dtype := re.fullmatch(r"phi::DataType::(\w+)", text):
        return None if dtype[1] == "UNDEFINED" else dtype[1].lower()
    if limit := re.fullmatch(r"INT(\d+)_MAX", text):
        return 2 ** (int(limit[1]) - 1) - 1
    if shift := re.fullmatch(r"\((\d+) << (\d+)\) - (\d+)", text):
        return (int(shift[1]) << int(shift[2])) - int(shift[3])
    numbers = text if '"' in text else re.sub(r"(?<=[\d.])[fFL]+\b", "", text)
    if ratio := re.fullmatch(r"([\d.]+)/([\d.]+)", numbers):
        return float(ratio[1]) / float(ratio[2])
    for parse in (json.loads, float):
        try:
            return parse(numbers)
        except ValueError:
            continue
    return text


def record_tables() -> None:
    table = {}
    for name, facts in (facts_of("2.6.2") | facts_of("3.3.1")).items():
        stated = {
            attr: entry[1] for attr, entry in facts["attrs"].items() if entry[1:] and entry[0] != "place"
        }
        if "." in name:
            stated = {attr: from_cpp(text) for attr, text in stated.items()}
        if defaults := facts.get("extra_attrs", {}) | stated:
            table[name] = defaults
    lines = (f"{json.dumps(name)}: {json.dumps(table[name], sort_keys=True)}" for name in sorted(table))
    DEFAULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"{len(table)} ops have defaults")


def answer(paddle: StockPaddle, sample: Sample, kept: set[str]) -> list[Array]:
    """The file leaves the attributes out, so that Paddle fills them in and pirtool does not."""
    model = sample.model()
    declare_bare_variables(model.program)
    remove_defaults(model.program, sample.name, kept)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pdmodel")
        path.write_bytes(write_binary(model.program))
        if model.weights:
            path.with_suffix(".pdiparams").write_bytes(b"".join(pdiparams.encode(model.weights)))
        return paddle.run(path, sample.feeds)


def record_answers() -> None:
    """For each op, the first of its samples that Paddle takes, and the refusals before that."""
    known, found = recorded_answers("defaults"), {}
    with StockPaddle(paddle_python("2.6.2")) as paddle:
        for type in samples_by_op():
            for sample, kept in bare_samples(type):
                try:
                    found[sample.key] = known.get(sample.key) or answer(paddle, sample, kept)
                except PaddleFailed:
                    found[sample.key] = [REFUSED]
                if not is_refusal(found[sample.key]):
                    break
            else:
                print(f"{type}: Paddle takes no sample without its attributes")
    arrays = {
        f"{key}.{index}": array for key, answers in found.items() for index, array in enumerate(answers)
    }
    np.savez_compressed(ANSWERS / "defaults.npz", **arrays)


if __name__ == "__main__":
    actions = {"tables": record_tables, "answers": record_answers}
    if not sys.argv[1:] or not set(sys.argv[1:]) <= set(actions):
        sys.exit(__doc__)
    for action in sys.argv[1:]:
        actions[action]()

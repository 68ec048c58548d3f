"""Starts a new op in every place that it needs, and finishes it once its rules are written.

    python -m tools.new_op start FAMILY TYPE [PIR_NAME]   drafts from Paddle's own declarations of the op
    python -m tools.new_op finish FAMILY                  records Paddle's answers, updates the docs, tests

docs/adding-an-op.md says what to write in between.
"""

import argparse
import keyword
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from tools.check_tables import facts_of
from tools.paddle_facts import draft

ROOT = Path(__file__).parent.parent
TO_BE_WRITTEN = 'raise NotImplementedError("write the op in other ops, as pd.exp(x) * 2")'

_HEADS = {
    "yaml/families/{}.yaml": "# The family `{}`.\n",
    "ops/pir/{}.py": '"""The family `{}`."""\n',
    "ops/legacy/{}.py": '"""The family `{}`."""\n',
    "tests/samples/{}.py": "SAMPLES = []\n",
}
_IMPORTS = (
    "",
    "from typing import Any\nfrom pirtool.ops.definitions.registry import composite\n"
    "from pirtool.ops.notation.terms import Term, pd\n",
    "from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel\n"
    "from pirtool.ops.notation.terms import emit\n",
    "from tests.sampling import case, floats\n",
)


def drafts(type: str, name: str, legacy: dict[str, Any], pir: dict[str, Any]) -> list[str]:
    """What to append to each file of `_HEADS`. Slots, operands and results are paired in their order."""
    slots, outputs = ([port.rstrip("*?") for port in legacy[key]] for key in ("inputs", "outputs"))
    operands = [port.partition("=")[0] for port in pir["operands"]]
    pairs = dict(zip([*operands, *pir["results"]], [*slots, *outputs], strict=False))
    renames = ", ".join(f"{ours}: {theirs}" for ours, theirs in pairs.items() if ours != theirs.lower())
    table = f"{draft(f'pd_op.{name}', pir)}\n\n{draft(type, legacy)}\n  pir: pd_op.{name}\n"
    parameters = [f"{operand}{'_' * keyword.iskeyword(operand)}: Term" for operand in operands]
    rule = f'@composite("{name}")\ndef {name}({", ".join([*parameters, "**attrs: Any"])}) -> Any:\n'
    arguments = [f'op.input("{slot}")' for slot in slots]
    arguments += [
        "**{" + ", ".join(f'"{a}": op.attr("{a}")' for a in legacy["attrs"] if a in pir["attrs"]) + "}"
    ]
    kernel = (
        f'@legacy_kernel("{type}")\ndef {type}(op: Call) -> Outputs:\n'
        f'    results = emit("{name}", {", ".join(each for each in arguments if each != "**{}")})\n'
        f"    return dict(zip({outputs!r}, results, strict=False))\n"
    )
    inputs = ", ".join(f'"{slot}": floats(2, 3)' for slot in slots)
    return [
        table + (f"  names: {{{renames}}}\n" if renames else ""),
        f"{rule}    {TO_BE_WRITTEN}\n",
        kernel,
        f'SAMPLES += [case("{type}", {{{inputs}}})]  # add samples until each attribute is set by one\n',
    ]


def start(root: Path, family: str, texts: list[str]) -> list[Path]:
    paths = []
    for (pattern, head), imports, text in zip(_HEADS.items(), _IMPORTS, texts, strict=True):
        paths.append(path := root / pattern.format(family))
        old = path.read_text(encoding="utf-8") if path.exists() else head.replace("{}", family)
        # Imports go below a docstring. `finish` has ruff merge them with those that are there.
        at = old.index('"""', 3) + 4 if old.startswith('"""') else 0
        path.write_text(f"{old[:at]}{imports}{old[at:]}\n{text}", encoding="utf-8")
    return paths


def finish(family: str) -> None:
    def run(*words: str, **options: Any) -> None:
        subprocess.run([sys.executable, "-m", *words], check=True, cwd=ROOT, **options)

    sources = [pattern.format(family) for pattern in _HEADS if pattern.endswith(".py")]
    run("ruff", "check", "--quiet", "--fix", "--exit-zero", *sources)
    run("ruff", "format", "--quiet", *sources)
    run("tools.samples", "record", family)
    run("tools.record_defaults", "answers")
    with (ROOT / "docs/ops.md").open("wb") as page:
        run("pirtool", "ops", "--markdown", stdout=page)
    tests = ("tests/ops/test_samples.py", "tests/ops/test_defaults.py")
    run("pytest", "-q", *tests, env=os.environ | {"FAMILIES": family, "THOROUGH": "1"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["start", "finish"])
    parser.add_argument("family")
    parser.add_argument("type", nargs="?", help="the legacy op")
    parser.add_argument("name", nargs="?", help="the PIR op without `pd_op.`, if it is named otherwise")
    args = parser.parse_args()
    if args.step == "finish":
        return finish(args.family)
    name = args.name or args.type
    legacy, pir = facts_of("2.6.2").get(args.type), facts_of("3.3.1").get(f"pd_op.{name}")
    if legacy is None or pir is None:
        parser.error(f"Paddle 2.6.2 must have the op {args.type}, and Paddle 3.3.1 pd_op.{name}")
    print(*start(ROOT, args.family, drafts(args.type, name, legacy, pir)), sep="\n")
    return None


if __name__ == "__main__":
    main()

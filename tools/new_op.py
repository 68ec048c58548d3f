"""Starts a new op in every place that it needs, and finishes it once its rules are written.

    python -m tools.new_op start FAMILY [TYPE] [pd_op.NAME]   drafts a legacy op, a PIR op, or the pair
    python -m tools.new_op finish FAMILY                      records answers, regenerates files, runs tests

docs/adding-an-op.md says what to write in between.
"""

import argparse
import json
import keyword
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pirtool.ops.definitions import tables
from tools.check_tables import facts_of
from tools.paddle_facts import draft

ROOT = Path(__file__).parent.parent
TO_BE_WRITTEN = 'raise NotImplementedError("to be written")'
LEGACY, OLDEST_PIR, NEWEST_PIR = "2.6.2", "3.0.0", "3.3.1"

_TERMS = "from pirtool.ops.notation.terms import Ints, Scalar, Term, emit, pd\n"
_IMPORTS = {
    "yaml/families": "",
    "ops/pir": f"from typing import Any\nfrom pirtool.ops.definitions.registry import composite\n{_TERMS}",
    "ops/shared": f"from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula\n{_TERMS}",
    "ops/legacy": "from pirtool.ops.running.legacy_attrs import attrs_of\n"
    f"from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel\n{_TERMS}",
    "tests/samples": "from tests.sampling import case, floats, pir_case\n",
}


class Declaration(NamedTuple):
    """An op as Paddle declares it. `name` has no `pd_op.`, and `facts` come from tools/paddle_facts.py."""

    name: str
    facts: dict[str, Any]

    def ports(self, key: str) -> list[str]:
        return [port.partition("=")[0].rstrip("*?") for port in self.facts[key]]


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _paired(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """Pair PIR ports with legacy slots by name, and the rest in order if they match the required slots."""
    slots = {_plain(slot.rstrip("*?")): slot for slot in theirs}
    pairs = {name: slots.pop(_plain(name)) for name in ours if _plain(name) in slots}
    rest = [name for name in ours if name not in pairs]
    required = [slot for slot in slots.values() if not slot.endswith("?")]
    if len(rest) == len(required):
        pairs |= zip(rest, required, strict=True)
    return {name: slot.rstrip("*?") for name, slot in pairs.items()}


def _pairs(legacy: Declaration, pir: Declaration) -> dict[str, str]:
    """Return the legacy slot of each PIR operand and result that has an evident one."""
    tensors = [operand for operand in pir.facts["operands"] if "=" not in operand]
    return _paired(tensors, legacy.facts["inputs"]) | _paired(pir.facts["results"], legacy.facts["outputs"])


def _composite(pir: Declaration) -> str:
    parameters = []
    for operand in pir.facts["operands"]:
        name, _, kind = operand.partition("=")
        type = {"": "Term", "ints": "Ints"}.get(kind, "Scalar")
        parameters.append(f"{name}{'_' * keyword.iskeyword(name)}: {type}")
    result = "Term" if len(pir.facts["results"]) == 1 else "tuple[Term, ...]"
    head = f"def {pir.name}({', '.join([*parameters, '**attrs: Any'])}) -> {result}:"
    return f'@composite("{pir.name}")\n{head}\n    {TO_BE_WRITTEN}\n'


def _kernel(legacy: Declaration, pir: Declaration) -> str:
    head = f'@legacy_kernel("{legacy.name}")\ndef {legacy.name}(op: Call) -> Outputs:\n'
    if _unpaired(legacy, pir):
        return f"{head}    {TO_BE_WRITTEN}\n"
    pairs, arguments = _pairs(legacy, pir), []
    for operand in pir.ports("operands"):
        if slot := pairs.get(operand):
            (mark,) = (port[len(slot) :] for port in legacy.facts["inputs"] if port.rstrip("*?") == slot)
            arguments.append(f'op.{"inputs" if "*" in mark else "optional" if mark else "input"}("{slot}")')
        else:
            arguments.append(f'op.attr("{operand}")')
    if pir.facts["attrs"]:
        arguments.append(f'**attrs_of(op, "{" ".join(pir.facts["attrs"])}")')
    slots = [pairs[result] for result in pir.facts["results"]]
    return (
        f'{head}    results = emit("{pir.name}", {", ".join(arguments)})\n'
        f"    return dict(zip({slots!r}, results, strict=True))\n"
    )


def _unpaired(legacy: Declaration, pir: Declaration) -> list[str]:
    """Return the PIR operands, results and attributes that have no evident source in the legacy op."""
    known = {*_pairs(legacy, pir), *legacy.facts["attrs"]}
    return [name for key in ("operands", "results", "attrs") for name in pir.ports(key) if name not in known]


def _sample(legacy: Declaration | None, pir: Declaration | None) -> str:
    if legacy:
        slots = [slot for slot in legacy.facts["inputs"] if not slot.endswith("?")]
        data = (f'"{s[:-1]}": [floats(2, 3)]' if "*" in s else f'"{s}": floats(2, 3)' for s in slots)
        return f'SAMPLES += [case("{legacy.name}", {{{", ".join(data)}}})]\n'
    assert pir is not None
    data = (
        "[1]" if "=ints" in name else "1" if "=" in name else "floats(2, 3)" for name in pir.facts["operands"]
    )
    return f'SAMPLES += [pir_case("{pir.name}", {", ".join(data)})]\n'


def drafts(legacy: Declaration | None, pir: Declaration | None) -> dict[str, str]:
    """Return what to append to the family's file in each folder."""
    entries, texts = [], {}
    if pir:
        entries.append(draft(f"pd_op.{pir.name}", pir.facts))
        texts["ops/pir"] = _composite(pir)
    if legacy and pir:
        renames = {ours: slot for ours, slot in _pairs(legacy, pir).items() if _plain(ours) != _plain(slot)}
        names = f"\n  names: {json.dumps(renames)}" if renames else ""
        entries.append(f"{draft(legacy.name, legacy.facts)}\n  pir: pd_op.{pir.name}{names}")
        texts["ops/legacy"] = _kernel(legacy, pir)
    elif legacy:
        entries.append(f"{draft(legacy.name, legacy.facts)}\n  traits: shared_formula")
        head = f'@shared_formula("{legacy.name}")\ndef {legacy.name}(op: LegacyView) -> Term:'
        texts["ops/shared"] = f"{head}\n    {TO_BE_WRITTEN}\n"
    return {"yaml/families": "\n\n".join(entries) + "\n", **texts, "tests/samples": _sample(legacy, pir)}


def start(root: Path, family: str, texts: dict[str, str], module: str) -> list[Path]:
    """Append the drafts. Where the family is a folder, they go into its `module`."""
    paths = []
    for folder, text in texts.items():
        is_table, stem = folder.startswith("yaml"), root / folder / family
        path = (stem / module if (stem / "__init__.py").exists() else stem).with_suffix(
            ".yaml" if is_table else ".py"
        )
        title = f"The family `{family}`."
        head = f"# {title}\n" if is_table else "SAMPLES = []\n" if "samples" in folder else f'"""{title}"""\n'
        old = path.read_text(encoding="utf-8") if path.exists() else head
        # Imports go below a docstring. `finish` has ruff merge them with those that are there.
        at = old.index('"""', 3) + 4 if old.startswith('"""') else 0
        path.write_text(f"{old[:at]}{_IMPORTS[folder]}{old[at:]}\n{text}", encoding="utf-8")
        paths.append(path)
    return paths


def warnings(
    legacy: Declaration | None, pir: Declaration | None, oldest: dict[str, Any] | None
) -> Iterator[str]:
    """Yield what the drafts cannot settle. `oldest` is the PIR op as the oldest Paddle 3 declares it."""
    for op, release in ((legacy, LEGACY), (pir, NEWEST_PIR)):
        if op and not op.facts["has_cpu_kernel"]:
            yield f"Paddle {release} has no CPU kernel named {op.name}; see 'An op with no CPU kernel'"
    if pir and oldest is None:
        yield f"Paddle {OLDEST_PIR} lacks pd_op.{pir.name}; see 'Other releases'"
    elif pir and oldest and any(oldest[key] != pir.facts[key] for key in ("operands", "attrs", "results")):
        entry = draft(f"pd_op.{pir.name}", oldest)
        yield f"Paddle {OLDEST_PIR} declares the op otherwise; see 'Other releases'\n{entry}"
    if legacy and pir and (unpaired := _unpaired(legacy, pir)):
        yield f"the legacy op has nothing evident for {', '.join(unpaired)}; complete `names` and the kernel"


def _declared(name: str, release: str) -> Declaration:
    if tables.family_of(name):
        sys.exit(f"{name} is in the family {tables.family_of(name)} already")
    if (facts := facts_of(release, "--kernels").get(name)) is None:
        sys.exit(f"Paddle {release} has no op {name}")
    return Declaration(name.removeprefix("pd_op."), facts)


def finish(family: str) -> None:
    def run(*words: str, **options: Any) -> bytes:
        done = subprocess.run([sys.executable, "-m", *words], check=False, cwd=ROOT, **options)
        if done.returncode:
            sys.exit(f"`python -m {' '.join(words)}` failed; mend what it reports, and run `finish` again")
        return bytes(done.stdout or b"")

    if not (ROOT / f"yaml/families/{family}.yaml").exists():
        sys.exit(f"there is no family {family}")
    patterns = [f"{folder}/{family}{rest}" for folder in _IMPORTS for rest in (".py", "/*.py")]
    sources = [path for pattern in patterns for path in ROOT.glob(pattern)]
    if unwritten := [str(path) for path in sources if TO_BE_WRITTEN in path.read_text(encoding="utf-8")]:
        sys.exit(f"a rule is still to be written in {', '.join(unwritten)}")
    run("ruff", "check", "--quiet", "--fix-only", *map(str, sources))
    run("ruff", "format", "--quiet", *map(str, sources))
    run("tools.write_stub")
    run("tools.samples", "record", family)
    run("tools.record_defaults", "answers")
    (ROOT / "docs/ops.md").write_bytes(run("pirtool", "ops", "--markdown", stdout=subprocess.PIPE))
    tests = (f"tests/ops/test_{name}.py" for name in ("samples", "defaults"))
    run("pytest", "-q", *tests, env=os.environ | {"FAMILIES": family, "THOROUGH": "1"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["start", "finish"])
    parser.add_argument("family")
    parser.add_argument("ops", nargs="*", help="a legacy op, a PIR op with its `pd_op.`, or one of each")
    parser.add_argument("--module", help="the module, in a family that is a folder (default: the op's name)")
    args = parser.parse_args()
    if args.step == "finish":
        finish(args.family)
        return
    names = {NEWEST_PIR if name.startswith("pd_op.") else LEGACY: name for name in args.ops}
    if not names or len(names) != len(args.ops):
        parser.error("give a legacy op, a PIR op with its `pd_op.`, or one of each")
    legacy = _declared(names[LEGACY], LEGACY) if LEGACY in names else None
    pir = _declared(names[NEWEST_PIR], NEWEST_PIR) if NEWEST_PIR in names else None
    module = args.module or args.ops[-1].removeprefix("pd_op.")
    print(*start(ROOT, args.family, drafts(legacy, pir), module), sep="\n")
    for warning in warnings(legacy, pir, facts_of(OLDEST_PIR).get(names[NEWEST_PIR]) if pir else None):
        print(f"warning: {warning}")


if __name__ == "__main__":
    main()

"""Ops that users define. docs/plugins.md describes this interface."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pirtool._programs import PathLike, TensorSpec
from pirtool.ops.core.errors import InputError, Invalid, PirtoolError, Unsupported, require, suggestion
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import ITEM_SIZES, TensorType, from_paddle_dims, shapes_compatible, show_shape
from pirtool.ops.definitions import plugins, registry, tables
from pirtool.ops.definitions.paddle_ops import paddle_names
from pirtool.ops.definitions.registry import Rule
from pirtool.ops.definitions.signatures import parse_ports
from pirtool.ops.notation import terms
from pirtool.ops.notation.custom import PIR_KINDS, free_name
from pirtool.ops.running.eager import type_of
from pirtool.ops.symbols import symbolic
from pirtool.translator.legacy.attributes import as_kind

_SLOT = re.compile(r"[\w@]+\*?\??", re.ASCII)


def load_plugin(path: PathLike) -> None:
    """Run a Python file that calls `define_op`. Do so before loading the programs that use its ops."""
    plugins.load_file(Path(os.fspath(path)))


def define_op(
    name: str,
    *,
    inputs: str = "X",
    outputs: str = "Out",
    attrs: Mapping[str, str | tuple[str, Any]] | None = None,
    shape: Rule | None = None,
    kernel: Rule | None = None,
    gradient: Rule | None = None,
    composite: Rule | None = None,
) -> None:
    """Add an op to both IRs.

    `inputs` and `outputs` name the slots in Paddle's order, with `*` after a list and `?` after an optional
    one. `attrs` gives each attribute's kind, or its kind and default. Each rule takes the inputs by position
    and the attributes by keyword: `shape` as `TensorSpec`s, `kernel` as NumPy arrays, and `composite` as
    terms for `pd`. `gradient` takes the cotangent and the output first, and gives a term for each input.
    """
    kinds = {
        attr: [entry] if isinstance(entry, str) else list(entry) for attr, entry in (attrs or {}).items()
    }
    _check_definition(name, inputs, outputs, kinds)
    if shape is None and composite is None:
        raise InputError(f"op '{name}' needs `shape` or `composite`")
    # One of Paddle's own ops that pirtool lacks keeps its dialect.
    is_paddles = f"pd_op.{name}" in paddle_names("pir") and f"pd_op.{name}" not in tables.families()
    pir_name = f"pd_op.{name}" if is_paddles else free_name(name)
    pir_attrs = {a: [PIR_KINDS[k], as_kind(d[0], k)] if d else PIR_KINDS[k] for a, (k, *d) in kinds.items()}
    rules = _Rules(name, pir_name, shape)
    registry.define_op(
        pir_name,
        {"operands": inputs, "results": outputs, "attrs": pir_attrs},
        infer=shape and rules.infer,
        kernel=partial(rules.run, kernel) if kernel else None if composite else rules.refuse_to_run,
        gradient=gradient and partial(rules.differentiate, gradient),
        composite=composite and partial(rules.expand, composite),
    )
    legacy_attrs = {attr: entry if entry[1:] else entry[0] for attr, entry in kinds.items()}
    tables.add_entry(name, {"inputs": inputs, "outputs": outputs, "attrs": legacy_attrs, "pir": pir_name})
    plugins.pir_names[name] = pir_name


def _check_definition(name: str, inputs: str, outputs: str, attrs: dict[str, list[Any]]) -> None:
    if not (isinstance(name, str) and name.isidentifier() and name.isascii()):
        raise InputError(f"an op's name must be letters, digits and underscores, found {name!r}")
    if name in tables.families():
        raise InputError(f"op '{name}' is defined already")
    for side in (inputs, outputs):
        if not isinstance(side, str) or not all(map(_SLOT.fullmatch, side.split())) or not outputs:
            raise InputError(f"op '{name}': slots are named in one string such as 'X Weights* Bias?'")
    for attr, (kind, *default) in attrs.items():
        if kind not in PIR_KINDS:
            raise InputError(f"op '{name}': the kind of '{attr}' must be one of {', '.join(PIR_KINDS)}")
        try:
            for value in default:
                as_kind(value, kind)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"op '{name}': the default of '{attr}' must be of kind {kind}") from None
    names = [port.name.lower().replace("_", "") for port in parse_ports(inputs)]
    if len(set(names)) < len(names):
        raise InputError(f"op '{name}': two inputs have the same name")


def _each(convert: Callable[[Any], Any], node: Any) -> Any:
    if isinstance(node, list | tuple):
        return [_each(convert, member) for member in node]
    return None if node is None else convert(node)


class _Rules:
    """Calls a user's rules, and holds what they give against the op's definition."""

    def __init__(self, name: str, pir_name: str, shape: Rule | None) -> None:
        self._name, self._pir_name, self._shape = name, pir_name, shape

    @contextmanager
    def _blaming(self, rule: str) -> Iterator[None]:
        try:
            yield
        except (PirtoolError, MemoryError):
            raise
        except Exception as error:
            if symbolic.decider.get():  # in a proof, where it may only be that the rule takes no symbols
                raise symbolic.Untraceable from None
            raise Invalid(
                f"the plugin's {rule} for '{self._name}' raised {plugins.described(error)}"
            ) from None

    def _per_output(self, rule: str, returned: Any) -> list[Any]:
        ports = registry.op_def(self._pir_name).signature.results
        results = [returned] if len(ports) == 1 else returned
        fits = isinstance(results, list | tuple) and len(results) == len(ports)
        fits = fits and all(
            port.optional if result is None else isinstance(result, list | tuple) == port.is_list
            for port, result in zip(ports, results, strict=True)
        )
        require(
            fits, f"the plugin's {rule} must give one result for each of {', '.join(p.name for p in ports)}"
        )
        return list(results)

    def infer(self, /, *types: Any, **attrs: Any) -> tuple[Any, ...]:
        assert self._shape is not None
        with self._blaming("shape rule"):
            returned = self._shape(*_each(lambda type: TensorSpec(type.dtype, type.shape), types), **attrs)
            return tuple(_each(_tensor_type, self._per_output("shape rule", returned)))

    def run(self, kernel: Rule, /, *arrays: Any, **attrs: Any) -> tuple[Any, ...]:
        with self._blaming("kernel"):
            results = _each(
                np.asarray, self._per_output("kernel", kernel(*_each(_read_only, arrays), **attrs))
            )
        if self._shape is None:
            return tuple(results)
        return tuple(_as_inferred(results, self.infer(*_each(type_of, arrays), **attrs)))

    def refuse_to_run(self, /, *_: object, **__: object) -> None:
        raise Unsupported(f"the plugin gives '{self._name}' no kernel")

    def differentiate(self, gradient: Rule, g: Any, out: Any, /, *operands: Any, **attrs: Any) -> Any:
        with self._blaming("gradient"):
            returned = gradient(g, out, *operands, **attrs)
        gradients = returned if isinstance(returned, tuple) else (returned,)
        is_complete = len(gradients) == len(operands)
        require(is_complete, f"the plugin's gradient must give {len(operands)} results, one for each input")
        return gradients

    def expand(self, composite: Rule, /, *operands: Any, **attrs: Any) -> tuple[Any, ...]:
        with self._blaming("composite"):
            return tuple(self._per_output("composite", composite(*operands, **attrs)))


def _tensor_type(spec: Any) -> TensorType:
    require(
        isinstance(spec, TensorSpec), f"the plugin's shape rule must give TensorSpecs, found {spec!r:.60}"
    )
    require(spec.dtype in ITEM_SIZES, f"the plugin's shape rule gives the unknown dtype {spec.dtype!r}")
    return TensorType(spec.dtype, from_paddle_dims(-1 if size is None else int(size) for size in spec.shape))


def _read_only(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


def _as_inferred(result: Any, type: Any) -> Any:
    """NumPy often widens a dtype unasked, so that is put right. Another shape is a fault."""
    if isinstance(result, list):
        require(
            len(result) == len(type), "the plugin's kernel and shape rule give lists of different lengths"
        )
        return list(map(_as_inferred, result, type))
    if result is None or type is None:
        return None
    found, wanted = show_shape(result.shape), show_shape(type.shape)
    is_alike = shapes_compatible(result.shape, type.shape)
    require(is_alike, f"the plugin's kernel gives shape {found}, but its shape rule {wanted}")
    return result.astype(type.dtype)


class _Notation:
    """`pd.relu(x)` applies PIR's `pd_op.relu`, or a plugin's op. Several results come as a tuple."""

    def __init__(self) -> None:
        self.__name__ = "pd"

    def __getattr__(self, name: str) -> Rule:
        full_name = plugins.pir_names.get(name, f"pd_op.{name}")
        if full_name not in tables.families():
            known = (each.removeprefix("pd_op.") for each in tables.families() if each.startswith("pd_op."))
            raise AttributeError(f"pd has no op '{name}'{suggestion(name, known)}")

        def apply(*operands: Any, **attrs: Any) -> Any:
            results = terms.emit(full_name, *operands, **attrs)
            return results[0] if len(results) == 1 else tuple(results)

        return apply


pd = _Notation()

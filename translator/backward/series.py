"""Taylor coefficients of a program's values along one direction, from the gradient rules alone.

A linear op acts on each coefficient, and a product convolves them. For any other op, the gradient rule
gives the slope y' as a few more ops, and coefficient k of y is coefficient k-1 of that slope, over k.
The slope of `tanh` reads only `tanh` itself, so the recursion closes, and order k costs O(k²) ops.
"""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from pirtool.ops.autodiff.complex_rules import holds_complex
from pirtool.ops.autodiff.gradients import Application, Cotangents, Tape, pull_back
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions.registry import OpDef, op_def, stop
from pirtool.ops.notation.algebra import broadcast_like, cast, zeros_like
from pirtool.ops.notation.terms import Term, emitting, expand, leaves, pd
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.passes.cleanup import SimplifyingBuilder


def is_unary_pointwise(op: OpDef) -> bool:
    return op.signature.traits.pointwise and len(op.signature.operands) == 1


class Series:
    """Emits each coefficient when it is first asked for. None stands for zeros."""

    def __init__(
        self, builder: SimplifyingBuilder, source: Term, direction: Term, constants: Iterable[Term]
    ) -> None:
        self._builder = builder
        self._known: dict[tuple[Term, int], Term | None] = {(value, 1): None for value in constants}
        self._known[source, 1] = direction
        self._source = source
        self._slopes: dict[Term, Term | None] = {}
        """For the result of an op that is neither linear nor a product, its slope."""
        self._twins: dict[Term, Term] = {}
        """For the result of a composite, the same value from the ops that it is made of."""
        self._handles: dict[Term, Term] = {}
        self._behind: dict[Term, Term] = {}

    def coefficient(self, term: Term, k: int) -> Term | None:
        """The k-th derivative over k!."""
        if k == 0:
            return term
        if (term, k) not in self._known:
            can_vary = term.is_differentiable and term is not self._source
            found = self._derived(term, k) if can_vary and (k == 1 or self._varies(term)) else None
            self._known[term, k] = found and cast(found, term.dtype)
        return self._known[term, k]

    def _varies(self, term: Term) -> bool:
        return self.coefficient(term, 1) is not None

    def _derived(self, term: Term, k: int) -> Term | None:
        if term in self._behind:
            return _times(self.coefficient(self._behind[term], k + 1), k + 1)
        if term in self._twins:
            return self.coefficient(self._twins[term], k)
        if term in self._slopes:
            slope = self._slopes[term]
            return slope and _times(self.coefficient(slope, k - 1), 1 / k)
        step = self._application(term)
        if not (moving := self._moving(step)):
            return None
        if holds_complex(step.operands, step.results):
            raise Unsupported("there are no series of complex numbers")
        return self._through(step, moving, term, k)

    def _through(self, step: Application, moving: dict[int, list[Term]], term: Term, k: int) -> Term | None:
        signature = step.op.signature
        name = signature.name.removeprefix("pd_op.")
        if name in ("add", "subtract"):
            return self._sum(step, -1 if name == "subtract" else 1, k)
        if moving.keys() <= set(linear := (0,) if name == "scale" else signature.linear):
            return self._linear(step, linear, term, k)
        if signature.traits.bilinear:
            return self._product(step, k)
        if name == "square":
            return self._square(step.operands[0], k)
        if name == "divide":
            return self._quotient(step, k)
        self._expand(step, list(dict.fromkeys(leaves(list(moving.values())))))
        if term not in self._twins and term not in self._slopes:
            raise Unsupported(f"a result of {step.op.signature.name} has no gradient rule")
        return self._derived(term, k)

    def _application(self, term: Term) -> Application:
        value = as_value(term)
        split = value.made_by("builtin.split")
        whole = as_value(split.operands[0]) if split else value
        if (op := whole.op) is None or op.regions or op_def(op.name).signature.state:
            raise Unsupported("there are no series through branches, loops and arrays")
        results = [split.results if split and r is whole else self._builder.unpack(r) for r in op.results]
        return Application(op_def(op.name), list(map(self._builder.unpack, op.operands)), op.attrs, results)

    def _moving(self, step: Application) -> dict[int, list[Term]]:
        """By the position of each operand that the results vary with, its members that vary."""
        if step.op.gradient is stop:
            return {}
        read = (at for at in range(len(step.operands)) if step.op.signature.domain(at).kind != "shape")
        return {at: found for at in read if (found := list(filter(self._varies, leaves(step.operands[at]))))}

    def _linear(self, step: Application, positions: Sequence[int], term: Term, k: int) -> Term | None:
        def replaced(operand: Any) -> Any:
            if isinstance(operand, list):
                return list(map(replaced, operand))
            return self.coefficient(operand, k) or zeros_like(operand)

        if not any(self.coefficient(x, k) for at in positions for x in leaves(step.operands[at])):
            return None
        operands = [replaced(x) if at in positions else x for at, x in enumerate(step.operands)]
        attrs = step.attrs | {"bias": 0.0} if "bias" in step.attrs else step.attrs
        made = dict(zip(leaves(step.results), leaves(self._apply(step, operands, attrs)), strict=True))
        self._known.update(((old, k), new) for old, new in made.items() if old.is_differentiable)
        return made[term]

    def _sum(self, step: Application, sign: int, k: int) -> Term | None:
        a, b = (self.coefficient(x, k) for x in step.operands)
        if a and b:
            return a + b if sign > 0 else a - b
        alone = a or _times(b, sign)
        return alone and broadcast_like(alone, step.results[0])

    def _product(self, step: Application, k: int) -> Term | None:
        x, y, *settings = step.operands
        pairs = self._pairs(x, y, k, range(k + 1))
        return _total(self._apply(step, [a, b, *settings], step.attrs)[0] for a, b in pairs)

    def _square(self, x: Term, k: int) -> Term | None:
        twice = _times(_total(a * b for a, b in self._pairs(x, x, k, range((k + 1) // 2))), 2)
        middle = None if k % 2 else self.coefficient(x, k // 2)
        return _total([twice, middle and middle * middle])

    def _quotient(self, step: Application, k: int) -> Term | None:
        """From x = out * y, solved for the last coefficient of `out`."""
        (x, y), (out,) = step.operands, step.results
        own, rest = self.coefficient(x, k), _total(a * b for a, b in self._pairs(out, y, k, range(k)))
        left = own - rest if own and rest else own or _times(rest, -1)
        return left and left / y

    def _pairs(self, x: Term, y: Term, k: int, orders: Iterable[int]) -> list[tuple[Term, Term]]:
        """Coefficient j of x with coefficient k-j of y, where neither is zeros."""
        return [(a, b) for j in orders if (a := self.coefficient(x, j)) and (b := self.coefficient(y, k - j))]

    def _apply(self, step: Application, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        return self._builder.emit(step.op, operands, dict(attrs))

    def _expand(self, step: Application, moving: list[Term]) -> None:
        """Express the results of an op, or their slopes, in other ops."""
        op = step.op
        if op.gradient is None and op.composite is not None:
            twins = expand(op, step.operands, step.attrs)
            for result, twin in zip(step.results, twins, strict=True):
                self._twins.update(zip(leaves(result), leaves(twin), strict=False))
        elif is_unary_pointwise(op):
            # The Jacobian is diagonal, and so its own transpose.
            seed = Cotangents({step.results[0]: self._handle(moving[0])})
            parts = pull_back(step, seed, moving.__contains__)
            self._slopes[step.results[0]] = _total(part for _, part in parts)
        else:
            self._slopes.update(self._transposed(step, moving))

    def _transposed(self, step: Application, moving: list[Term]) -> dict[Term, Term | None]:
        """A gradient rule is linear in its cotangent, so its own gradient by that is the slope."""
        signature = step.op.signature
        ports = zip(signature.results, step.results, strict=True)
        main = leaves([result for port, result in ports if port.name not in signature.auxiliary])
        with emitting(self._builder.verbatim):
            cotangents = {result: zeros_like(result) for result in main if result.is_differentiable}
        with emitting(tape := Tape(self._builder)):
            parts = pull_back(step, Cotangents(dict(cotangents)), moving.__contains__)
        sums = Cotangents()
        for operand, part in parts:
            sums.add(part, self._handle(operand))
        tape.sweep(sums, list(cotangents.values()))
        return {result: sums.get(cotangent) for result, cotangent in cotangents.items()}

    def _handle(self, term: Term) -> Term:
        """The slope of a term as a value of its own, whose coefficients are read off the term's."""
        if term not in self._handles:
            slope = as_value(self.coefficient(term, 1))
            with emitting(self._builder.verbatim):
                self._handles[term] = pd.assign(slope)
            self._behind[self._handles[term]] = term
        return self._handles[term]


def _times(term: Term | None, factor: float) -> Term | None:
    return term if term is None or factor == 1 else term * factor


def _total(terms: Iterable[Term | None]) -> Term | None:
    present = filter(None, terms)
    first = next(present, None)
    return first and reduce(operator.add, present, first)

"""Seeded random networks. A recipe lists layers, and any of them can be left out, which is how one shrinks.

Every layer takes whatever it is given, and converts it if need be. So the ops meet in all kinds of order.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.notation.algebra import constant, dims
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running import loops
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model
from pirtool.translator.passes.dce import remove_dead_code

WIDTHS = (4, 8, 8, 16)


@dataclass(frozen=True)
class Layer:
    kind: str
    seed: int
    """Decides its settings, and is the name by which other layers read it. The input is 0."""
    reads: tuple[int, int]
    body: tuple["Layer", ...] = ()
    is_fetched: bool = False


@dataclass(frozen=True)
class Recipe:
    seed: int
    layers: tuple[Layer, ...]
    dtype: str = "float32"


@dataclass(frozen=True)
class Feature:
    """An image [N, C, H, W], its tokens [N, H * W, C], or one vector an image [N, C]."""

    term: Term
    level: int | None
    """How often its sides were halved. None for 1 by 1."""
    grid: Term | None = None
    """For tokens, an image with their height and width."""

    @property
    def width(self) -> int:
        return self.term.shape[2 if self.term.rank == 3 else 1]

    def holding(self, term: Term) -> "Feature":
        return replace(self, term=term)


class Net:
    """The network being built, and the random numbers of the layer that is being added."""

    def __init__(self, builder: Builder, count: Term, dtype: str) -> None:
        self.builder, self.count, self.dtype = builder, count, dtype
        self.weights: dict[str, Array] = {}
        self.fetched: list[Term] = []
        self.rng, self._layer, self._made = random.Random(), 0, 0
        self._top, self._parameters = builder.block, {}

    def pick(self, *options):
        return self.rng.choice(options)

    def weight(self, *shape: int, low: float = -1.0, high: float = 1.0, fan_in: int = 1) -> Term:
        """Return a parameter. A loop's body may be built twice, and gets the same ones again."""
        name, self._made = f"w{self._layer}_{self._made}", self._made + 1
        values = np.random.default_rng(self.rng.getrandbits(32)).uniform(low, high, shape) / fan_in**0.5
        if name not in self._parameters:
            self.weights[name] = values.astype(self.dtype)
            with self.builder.at(self._top):
                self._parameters[name] = self.builder.parameter(name, TensorType(self.dtype, shape))
            self._top.ops.insert(0, self._top.ops.pop())
        return self._parameters[name]

    def gain(self, *shape: int) -> Term:
        return self.weight(*shape, low=0.5, high=1.5)

    def add(self, layers: tuple[Layer, ...], known: dict[int, Feature], last: Feature) -> Feature:
        known = dict(known)
        for layer in layers:
            self.rng, self._layer, self._made = random.Random(layer.seed), layer.seed, 0
            x, y = (known.get(name, last) for name in layer.reads)
            body = [partial(self._body, layer, known)] if layer.kind in NESTING else []
            last = known[layer.seed] = LAYERS[layer.kind](self, x, y, *body)
            self.fetched += [last.term] * layer.is_fetched
        return last

    def _body(self, layer: Layer, known: dict[int, Feature], x: Feature) -> Term:
        result = self.add(layer.body, known | {layer.seed: x}, x)
        self.rng, self._layer, self._made = random.Random(-layer.seed), layer.seed, 100
        return conformed(self, result, x).term


LAYERS: dict[str, Callable[..., Feature]] = {}
_DRAWN: list[str] = []
NESTING = ("branch", "loop")


def layer(times: int) -> Callable:
    """Register a kind of layer, with how often it is drawn."""

    def register(function: Callable) -> Callable:
        LAYERS[function.__name__] = function
        _DRAWN.extend([function.__name__] * times)
        return function

    return register


# Conversions


def image(x: Feature) -> Feature:
    if x.term.rank == 2:
        return x.holding(pd.unsqueeze(x.term, [2, 3]))
    if x.term.rank == 3:
        sides = dims(x.grid)[2:]
        return Feature(pd.reshape(pd.transpose(x.term, perm=[0, 2, 1]), [0, x.width, *sides]), x.level)
    return x


def tokens(x: Feature) -> Feature:
    if x.term.rank == 3:
        return x
    grid = image(x).term
    return Feature(pd.transpose(pd.flatten(grid, start_axis=2, stop_axis=3), perm=[0, 2, 1]), x.level, grid)


def vector(x: Feature) -> Feature:
    if x.term.rank == 4:
        pooled = pd.pool2d(x.term, [1, 1], pooling_type="avg", adaptive=True)
        return Feature(pd.flatten(pooled, start_axis=1, stop_axis=3), None)
    return x if x.term.rank == 2 else Feature(pd.mean(x.term, [1]), None)


def conformed(net: Net, y: Feature, x: Feature, keeps_width: bool = False) -> Feature:
    """Return y in the shape of x."""
    if x.level is None and y.level is not None:
        y = vector(y)
    if y.width != x.width and not keeps_width:
        y = dense(net, y, x.width) if y.term.rank < 4 else y.holding(convolved(net, y, x.width, 1))
    if y.level != x.level:
        y = Feature(resized(net, image(y).term, size=dims(x.term if x.grid is None else x.grid)[2:]), x.level)
    return {2: vector, 3: tokens, 4: image}[x.term.rank](y)


def convolved(net: Net, x: Feature, width: int, side: int, groups: int = 1, **attrs) -> Term:
    kernel = net.weight(
        width, x.width // groups, side, side, fan_in=x.width // groups * side * side // 2 or 1
    )
    name = "depthwise_conv2d" if groups == x.width == width else "conv2d"
    pad = side // 2 * attrs.get("dilations", [1])[0]
    return with_bias(net, getattr(pd, name)(x.term, kernel, paddings=[pad, pad], groups=groups, **attrs))


def with_bias(net: Net, x: Term) -> Term:
    return x + pd.reshape(net.weight(x.shape[1]), [1, -1, 1, 1]) if net.pick(True, False) else x


def dense(net: Net, x: Feature, width: int) -> Feature:
    out = pd.matmul(x.term, net.weight(x.width, width, fan_in=x.width // 2))
    return x.holding(out + net.weight(width) if net.pick(True, True, False) else out)


def resized(net: Net, x: Term, size: list | None = None) -> Term:
    method = net.pick("nearest", "nearest", "bilinear")
    attrs = {
        "interp_method": method,
        "align_mode": 0,
        "align_corners": method != "nearest" and net.pick(0, 0, 1),
    }
    if size is None:
        return getattr(pd, f"{method}_interp")(x, None, None, None, scale=[2.0, 2.0], **attrs)
    if all(isinstance(side, int) for side in size):
        return getattr(pd, f"{method}_interp")(x, None, None, None, out_h=size[0], out_w=size[1], **attrs)
    sides = [
        constant(side, "int32") if isinstance(side, int) else pd.cast(side, dtype="int32") for side in size
    ]
    sides = [pd.reshape(side, [1]) for side in sides]
    given = net.pick((None, sides), (pd.concat(sides, 0), None))
    return getattr(pd, f"{method}_interp")(x, *given, None, **attrs)


# Layers


@layer(8)
def conv(net: Net, x: Feature, _: Feature) -> Feature:
    x = image(x)
    groups, stride = net.pick(1, 1, 1, 2, x.width), net.pick(1, 1, 2) if x.level in (-1, 0, 1) else 1
    attrs = {"strides": [stride] * 2, "dilations": [net.pick(1, 1, 1, 2)] * 2}
    out = convolved(net, x, x.width if groups > 2 else net.pick(*WIDTHS), net.pick(1, 3), groups, **attrs)
    return Feature(out, x.level + 1 if stride == 2 else x.level)


@layer(1)
def channels_last(net: Net, x: Feature, _: Feature) -> Feature:
    x, width = image(x), x.width
    out, last = pd.transpose(x.term, perm=[0, 2, 3, 1]), {"data_format": "NHWC"}
    for kind in net.rng.choices(("conv", "bias", "norm", "pool", "activation"), k=3):
        if kind == "conv":
            out = pd.conv2d(out, net.weight(width, width, 3, 3, fan_in=4 * width), paddings=[1, 1], **last)
        elif kind == "norm":
            values = net.weight(width), net.gain(width), net.gain(width), net.weight(width)
            out = pd.batch_norm(out, *values, is_test=True, use_global_stats=True, **last)
        elif kind == "pool":
            out = pd.pool2d(out, [3, 3], paddings=[1, 1], pooling_type="max", **last)
        else:
            out = out + net.weight(1, 1, 1, width) if kind == "bias" else net.pick(*_ACTIVATIONS)(out)
    return x.holding(pd.transpose(out, perm=[0, 3, 1, 2]))


@layer(1)
def deconv(net: Net, x: Feature, y: Feature) -> Feature:
    if (x := image(x)).level in (None, -1):
        return conv(net, x, y)
    side, kernel = net.pick(2, 4), (x.width, net.pick(*WIDTHS))
    kernel = net.weight(*kernel, side, side, fan_in=x.width)
    out = pd.conv2d_transpose(x.term, kernel, [], strides=[2, 2], paddings=[side // 4] * 2)
    return Feature(with_bias(net, out), x.level - 1)


@layer(4)
def batch_norm(net: Net, x: Feature, _: Feature) -> Feature:
    x, width = image(x) if x.term.rank == 3 else x, x.width
    values = net.weight(width), net.gain(width), net.gain(width), net.weight(width)
    return x.holding(pd.batch_norm(x.term, *values, is_test=True, use_global_stats=True))


@layer(3)
def norm(net: Net, x: Feature, _: Feature) -> Feature:
    affine, kind = (net.gain(x.width), net.weight(x.width)), net.pick("layer", "group", "instance", "by hand")
    if kind == "by hand":
        axis = [2 if x.term.rank == 3 else 1]
        centred = x.term - pd.mean(x.term, axis, keepdim=True)
        squares = pd.pow(centred, y=2.0) if net.pick(True, False) else centred * centred
        return x.holding(centred / pd.sqrt(pd.mean(squares, axis, keepdim=True) + 0.01))
    if kind == "layer" or x.level is None:
        x = tokens(x) if x.term.rank == 4 else x
        return x.holding(pd.layer_norm(x.term, *affine, epsilon=1e-3, begin_norm_axis=x.term.rank - 1))
    x, settings = image(x), {"groups": 2} if kind == "group" else {}
    return x.holding(getattr(pd, f"{kind}_norm")(x.term, *affine, epsilon=1e-3, **settings))


_PLAIN = (
    "relu relu relu relu6 sigmoid tanh hardswish hardsigmoid swish silu mish elu softplus sin abs erf gelu"
)
_ACTIVATIONS = [
    *(partial(lambda name, x: getattr(pd, name)(x), name) for name in _PLAIN.split()),
    lambda x: pd.gelu(x, approximate=True),
    lambda x: pd.leaky_relu(x, negative_slope=0.1),
    lambda x: pd.clip(x, -0.5, 1.5),
    lambda x: pd.scale(x, 0.5, bias=0.25),
    lambda x: pd.scale(x, 0.5, bias=0.25, bias_after_scale=False),
    lambda x: pd.scale(x, 0.7),
    lambda x: pd.scale(x, 1.0),
    lambda x: pd.sqrt(pd.abs(x) + 1),
    lambda x: pd.log(pd.square(x) + 1),
    lambda x: pd.exp(pd.clip(x, -2, 2)),
    lambda x: x * pd.sigmoid(x),
    lambda x: pd.softmax(x, axis=1),
    lambda x: pd.softmax(x, axis=-1),
    lambda x: pd.log_softmax(pd.clip(x, -20, 20), axis=-1),  # beyond -64 Paddle's own kernels differ
    lambda x: pd.dropout(x, None, 0.1, is_test=True, mode="upscale_in_train"),
    lambda x: pd.dropout(x, None, 0.1, is_test=True, mode="downgrade_in_infer"),
    lambda x: pd.assign(x),
]


@layer(10)
def activation(net: Net, x: Feature, _: Feature) -> Feature:
    if x.term.rank == 4 and net.rng.random() < 0.05:
        return x.holding(pd.prelu(x.term, net.weight(x.width), mode="channel"))
    return x.holding(net.pick(*_ACTIVATIONS)(x.term))


@layer(3)
def pool(net: Net, x: Feature, _: Feature) -> Feature:
    x, kind = image(x), net.pick("max", "avg")
    if x.level is None or net.rng.random() < 0.25:
        return Feature(pd.pool2d(x.term, [1, 1], pooling_type=kind, global_pooling=True), None)
    stride = net.pick(1, 2) if x.level < 2 else 1
    side = net.pick(2, 3) if stride == 2 else 3
    attrs = {"strides": [stride] * 2, "paddings": [side // 3] * 2, "exclusive": net.pick(True, True, False)}
    out = pd.pool2d(x.term, [side] * 2, pooling_type=kind, ceil_mode=side == 2 and net.pick(0, 1), **attrs)
    return Feature(out, x.level + stride - 1)


@layer(2)
def resize(net: Net, x: Feature, y: Feature) -> Feature:
    x = image(x)
    return pool(net, x, y) if x.level in (None, -1) else Feature(resized(net, x.term), x.level - 1)


def _combined(net: Net, a: Term, b: Term) -> Term:
    a, b = net.pick((a, b), (a, b), (b, a))
    kind = net.pick("add", "add", "add", "multiply", "subtract", "maximum", "minimum", "divide")
    return getattr(pd, kind)(a, pd.abs(b) + 1 if kind == "divide" else b)


@layer(7)
def skip(net: Net, x: Feature, y: Feature) -> Feature:
    other = conformed(net, y, x).term
    if net.rng.random() < 0.08:
        return x.holding(pd.where(pd.greater_than(x.term, other), x.term, other))
    return x.holding(pd.add_n([x.term, other]) if net.rng.random() < 0.08 else _combined(net, x.term, other))


@layer(4)
def broadcast(net: Net, x: Feature, y: Feature) -> Feature:
    """Combine with a parameter, a gate for each channel, or a reduction along one axis."""
    kind, rank = net.pick("parameter", "parameter", "gate", "reduction"), x.term.rank
    if kind == "parameter":
        shapes = [(x.width, 1, 1), (1, x.width, 1, 1)] if rank == 4 else [(x.width,)]
        other = net.weight(*net.pick((1,), *shapes, *shapes))
    elif kind == "gate":
        gate = pd.sigmoid(dense(net, vector(y), x.width).term)
        other = gate if rank == 2 else pd.unsqueeze(gate, [1] if rank == 3 else [2, 3])
    else:
        reduce = net.pick(pd.mean, pd.max, pd.min)
        other = reduce(conformed(net, y, x).term, [net.rng.randrange(1, rank)], keepdim=True)
    return x.holding(_combined(net, x.term, other))


@layer(4)
def rearrange(net: Net, x: Feature, y: Feature) -> Feature:
    kind, axis = (
        net.pick("concat", "concat", "split", "slice", "shuffle", "shift", "flip"),
        1 + (x.term.rank == 3),
    )
    if kind == "concat" and x.width + y.width <= 32:
        return x.holding(pd.concat([x.term, conformed(net, y, x, keeps_width=True).term], axis))
    if kind == "split":
        first, second = pd.split_with_num(x.term, axis, num=2)
        return x.holding(pd.concat([net.pick(*_ACTIVATIONS)(second), first], axis))
    if kind == "slice" and x.width % 8 == 0:
        start = net.pick(0, 1, x.width // 2)
        return x.holding(pd.slice(x.term, [start], [start + x.width // 2], axes=[axis], infer_flags=[1]))
    x = image(x)
    if kind == "shuffle":
        sides = dims(x.term)[2:]
        split = pd.reshape(x.term, [0, 2, x.width // 2, *sides])
        return x.holding(pd.reshape(pd.transpose(split, perm=[0, 2, 1, 3, 4]), [0, x.width, *sides]))
    if kind == "shift":
        if mode := net.pick("constant", "replicate", None):
            padded = pd.squeeze(pd.pad3d(pd.unsqueeze(x.term, [2]), [1, 0, 0, 0, 0, 0], mode=mode), [2])
        else:
            padded = pd.pad(x.term, 0.5, paddings=[0] * 6 + [1, 0])
        return x.holding(pd.slice(padded, [0], [-1], axes=[3], infer_flags=[1]))
    return x.holding(pd.flip(x.term, axis=[net.pick(1, 3)]))


@layer(4)
def linear(net: Net, x: Feature, _: Feature) -> Feature:
    return dense(net, net.pick(tokens, tokens, vector)(x) if x.term.rank == 4 else x, net.pick(*WIDTHS))


@layer(2)
def attention(net: Net, x: Feature, y: Feature) -> Feature:
    x, y = (tokens(each) for each in (x, net.pick(x, y)))
    width = x.width

    def heads(of: Feature) -> Term:
        return pd.transpose(pd.reshape(dense(net, of, width).term, [0, 0, 2, width // 2]), perm=[0, 2, 1, 3])

    query, key, value = heads(x), heads(y), heads(y)
    if net.pick(True, False):
        scores = pd.matmul(query * 0.5, key, transpose_y=True)
    else:
        scores = pd.matmul(query, pd.transpose(key, perm=[0, 1, 3, 2])) * 0.5
    if net.pick(True, False):
        scores = scores + pd.unsqueeze(pd.mean(y.term, [2]), [1, 2])
    mixed = pd.transpose(pd.matmul(pd.softmax(scores, axis=-1), value), perm=[0, 2, 1, 3])
    return x.holding(pd.reshape(mixed, [0, 0, width]))


@layer(2)
def branch(net: Net, x: Feature, y: Feature, body: Callable[[Feature], Term]) -> Feature:
    condition = pd.greater_than(net.count, loops.index(net.pick(0, 1, 2)))
    other = conformed(net, y, x).term
    otherwise = net.pick(lambda: [x.term], lambda: [other], lambda: [pd.cos(x.term)], lambda: [other * 2])
    return x.holding(loops.branch(condition, lambda: [body(x)], otherwise)[0])


@layer(2)
def loop(net: Net, x: Feature, y: Feature, body: Callable[[Feature], Term]) -> Feature:
    limit, start = net.pick(net.count, net.count, loops.index(2)), loops.index(0)
    step = net.pick(pd.increment, lambda index: index + 1)
    total = net.pick(None, None, conformed(net, y, x).term, pd.full_like(x.term, 0.0))

    def trip(state: list[Term]) -> tuple[Term, list[Term]]:
        index, out = step(state[0]), body(x.holding(state[1]))
        return pd.less_than(index, limit), [index, out, *(each + out for each in state[2:])]

    state = [start, x.term] + ([] if total is None else [total])
    return x.holding(loops.while_loop(pd.less_than(start, limit), state, trip)[-1])


# Recipes


def random_recipe(seed: int) -> Recipe:
    rng = random.Random(seed)

    def layers(count: int, known: list[int], depth: int) -> tuple[Layer, ...]:
        made, known = [], list(known)
        for _ in range(count):
            kind, name = (
                rng.choice([k for k in _DRAWN if depth < 2 or k not in NESTING]),
                rng.randrange(1, 10**6),
            )
            reads = known[-1] if rng.random() < 0.8 else rng.choice(known), rng.choice(known[-4:])
            body = layers(rng.randint(1, 3), [*known, name], depth + 1) if kind in NESTING else ()
            made.append(Layer(kind, name, reads, body, not depth and rng.random() < 0.1))
            known.append(name)
        return tuple(made)

    return Recipe(seed, layers(rng.randint(3, 12), [0], 0))


def smaller_recipes(recipe: Recipe) -> Iterator[Recipe]:
    """Yield the recipe without one layer or one output. What read that layer reads its input."""
    return (replace(recipe, layers=layers) for layers in _without_one(recipe.layers) if layers)


def _without_one(layers: tuple[Layer, ...]) -> Iterator[tuple[Layer, ...]]:
    for at, each in reversed(list(enumerate(layers))):
        yield (*layers[:at], *_reading(layers[at + 1 :], each.seed, each.reads[0]))
        for changed in [replace(each, is_fetched=False)] * each.is_fetched + [
            replace(each, body=body) for body in _without_one(each.body)
        ]:
            yield (*layers[:at], changed, *layers[at + 1 :])


def _reading(layers: tuple[Layer, ...], old: int, new: int) -> tuple[Layer, ...]:
    return tuple(
        replace(
            each,
            reads=tuple(new if name == old else name for name in each.reads),
            body=_reading(each.body, old, new),
        )
        for each in layers
    )


def build(recipe: Recipe) -> tuple[Model, dict[str, Array]]:
    """Return the network in PIR, and inputs for it."""
    rng = random.Random(-recipe.seed)
    shape = (rng.choice((1, 2)), rng.choice(WIDTHS), 8, rng.choice((8, 12)))
    unknown = rng.choice([(), (0,), (0,), (0, 2, 3)])
    builder = Builder((program := PirProgram(f"network {recipe.seed}")).block)
    with builder.at(program.block):
        declared = tuple(None if axis in unknown else size for axis, size in enumerate(shape))
        x = Feature(builder.input("x", TensorType(recipe.dtype, declared)), 0)
        net = Net(builder, builder.input("count", TensorType("int64", (1,))), recipe.dtype)
        last = net.add(recipe.layers, {0: x}, x)
        for column, term in enumerate(dict.fromkeys([last.term, *net.fetched])):
            builder.fetch(term, f"out{column}", column)
    if not net.count.uses:
        program.block.ops.remove(net.count.op)
    program = remove_dead_code(program)
    values = np.random.default_rng(recipe.seed).standard_normal(shape).astype(recipe.dtype)
    feeds = {"x": values, "count": np.array([rng.randrange(4)])}
    weights = {name: net.weights[name] for name in program.parameters()}
    return Model(program, weights), {name: feeds[name] for name in program.inputs()}

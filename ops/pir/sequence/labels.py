"""Conditional random fields, CTC, the edit distance and beam search. Ragged operands are padded first."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from pirtool.ops.autodiff.gradients import Cotangents, Tape
from pirtool.ops.core.errors import require
from pirtool.ops.core.types import Array, ArrayType, TensorType
from pirtool.ops.definitions.registry import composite, infer, kernel, no_gradient
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.lod.offsets import expect_lod, lengths_of, lod_of, offsets_of, part, with_lod
from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, dims, ones_like, select, zeros_like
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, emit, emitting, pd
from pirtool.ops.running import loops
from pirtool.ops.running.eager import EAGER, unwrap, wrap
from pirtool.ops.running.loops import item, scan
from pirtool.ops.symbols.shapes import expect_float, expect_integer, expect_rank, merge_dims, merge_shapes

# The logarithm of a probability of zero. With an infinity, gradients would be NaN.
_IMPOSSIBLE = -1e30


def _batch(x: Term, length: Term | None, name: str) -> tuple[Term, Term]:
    """Return an operand as [sequences, steps, ...], and its lengths. Without `length` it is ragged."""
    if length is not None:
        expect_integer(length.tensor_type, f"the lengths of {name}")
        require(x.rank > 1, f"with its lengths given, {name} must be [sequences, steps, ...], found {x.type}")
        return with_lod(x, []), seq.given_lengths(length, x)
    rows, offsets = seq.one_level(x, name)
    lengths = lengths_of(offsets)
    return seq.padded(rows, offsets, seq.longest(lengths)), lengths


def _label_batch(x: Term, length: Term | None, name: str) -> tuple[Term, Term]:
    """Return labels as [sequences, steps], with zeros past each end, and their lengths."""
    expect_integer(x.tensor_type, name)
    labels, lengths = _batch(x, length, name)
    labels = cast(pd.reshape(labels, dims(labels)[:2]) if labels.rank > 2 else labels, "int64")
    return select(seq.within(lengths, dim(labels, 1)), labels, 0), lengths


def _at(x: Term, at: Term) -> Term:
    """Return `x[n, at[n]]` for each n."""
    merged = pd.flatten(x, start_axis=0, stop_axis=1)
    return pd.gather(merged, positions(dim(x, 0)) * dim(x, 1) + at, 0)


def _chain(emission: Term, transition: Term, length: Term | None) -> tuple[Term, Term, Term, Term, Term]:
    """Return the padded scores, their lengths, and the scores of the first tag, the last and each move."""
    expect_float(emission.tensor_type, "the emission")
    expect_rank(emission.tensor_type, 2 if length is None else 3, "the emission")
    tags = emission.shape[-1]
    merge_shapes(
        transition.shape, (tags and tags + 2, tags), "the found and expected shapes of the transition"
    )
    return (
        *_batch(emission, length, "the emission"),
        item(transition, 0),
        item(transition, 1),
        part(transition, 2),
    )


def _forward(scores: Term, start: Term, moves: Term, combine: Callable[[Term], Term]) -> Term:
    """Return the combined scores of all paths up to each step and tag, as [steps, sequences, tags]."""

    def step(arriving: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        here = arriving[0] + items[0]
        return [combine(pd.unsqueeze(here, [2]) + moves)], [here]

    return scan(step, [zeros_like(item(scores, 0, axis=1)) + start], [seq.swapped(scores)])[1][0]


@composite("crf_decoding")
def crf_decoding(emission: Term, transition: Term, label: Term | None, length: Term | None) -> Term:
    scores, lengths, start, end, moves = _chain(emission, transition, length)
    best = _forward(scores, start, moves, lambda paths: pd.max(paths, [1]))
    into = pd.concat([seq.swapped(moves), pd.unsqueeze(end, [0])], 0)  # the end is one more tag to go to
    steps_left = lengths - seq.column(positions(dim(scores, 1)))

    def back(following: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        target = select(pd.greater_than(items[1], 1), following[0], zeros_like(lengths) + dim(moves, 0))
        tag = pd.argmax(items[0] + pd.gather(into, target, 0), 1)
        return [tag], [tag]

    path = seq.swapped(scan(back, [zeros_like(lengths)], [best, steps_left], reverse=True)[1][0])
    lod = lod_of(emission) if length is None else []
    if lod:
        path = seq.column(seq.unpadded(path, lod[0], dim(emission, 0)))
    if label is not None:
        path = cast(pd.equal(path, pd.reshape(cast(label, "int64"), dims(path))), "int64")
    return with_lod(path if lod else select(seq.within(lengths, dim(scores, 1)), path, 0), lod)


@composite("lod.linear_chain_crf")
def linear_chain_crf(emission: Term, transition: Term, label: Term, length: Term | None) -> Term:
    """Return minus the logarithm of the likelihood, despite the output's name."""
    scores, lengths, start, end, moves = _chain(emission, transition, length)
    tags, _ = _label_batch(label, length, "the label")
    merge_shapes(tags.shape, scores.shape[:2], "the sequences and steps of the label and of the emission")
    final, steps = pd.maximum(lengths - 1, 0), dim(scores, 1)
    paths = seq.swapped(_forward(scores, start, moves, lambda paths: pd.logsumexp(paths, axis=[1])))
    every = pd.logsumexp(_at(paths, final) + end, axis=[1])
    emitted = pd.squeeze(pd.take_along_axis(scores, seq.column(tags, 3), axis=2), [2])
    moved = seq.rows_at(seq.flat(moves), tags * dim(moves, 0) + pd.roll(tags, [-1], axis=[1]))
    along = select(seq.within(lengths, steps), emitted, 0) + select(seq.within(final, steps), moved, 0)
    own = (
        pd.sum(along, [1]) + pd.gather(start, item(tags, 0, axis=1), 0) + pd.gather(end, _at(tags, final), 0)
    )
    return with_lod(seq.column(select(pd.greater_than(lengths, 0), every - own, 0)), [])


@infer("warpctc")
def infer_warpctc(
    logits: TensorType,
    label: TensorType,
    logits_length: TensorType | None,
    labels_length: TensorType | None,
    *,
    blank: int,
    **_: object,
) -> tuple[TensorType, TensorType]:
    is_padded, classes = logits_length is not None, logits.shape[-1] if logits.rank else None
    require(
        is_padded == (labels_length is not None),
        "the logits and the label must both have lengths, or neither",
    )
    expect_float(logits, "the logits")
    expect_integer(label, "the label")
    expect_rank(logits, 3 if is_padded else 2, "the logits")
    require(classes is None or 0 <= blank < classes, f"blank must be a class of {logits}, found {blank}")
    if not is_padded:
        expect_lod(logits, "the logits")
        expect_lod(label, "the label")
    count = merge_dims(logits.shape[1], label.shape[0], "the batch sizes") if is_padded else None
    return logits.with_shape((count, 1)), logits.with_shape(
        logits.shape if is_padded else (None, None, classes)
    )


def _shifted(x: Term, by: int, fill: float) -> Term:
    return part(pd.concat([seq.filled([dim(x, 0), by], fill, x.dtype), x], 1), 0, -by, axis=1)


@composite("warpctc")
def warpctc(
    logits: Term,
    label: Term,
    logits_length: Term | None,
    labels_length: Term | None,
    *,
    blank: int,
    **_: object,
) -> Term:
    """Return the CTC loss. As in Paddle, it is 0 for a label that its sequence is too short for."""
    scores, lengths = _batch(
        logits if logits_length is None else seq.swapped(logits), logits_length, "the logits"
    )
    labels, sizes = _label_batch(label, labels_length, "the label")
    merge_dims(scores.shape[0], labels.shape[0], "the batch sizes")
    # A blank before each label, and one at the end.
    blanks = zeros_like(labels) + blank
    paired = pd.flatten(pd.stack([blanks, labels], axis=2), start_axis=1, stop_axis=2)
    states = pd.concat([paired, seq.filled([dim(labels, 0), 1], blank, "int64")], 1)
    chosen = pd.expand(pd.unsqueeze(states, [1]), [*dims(scores)[:2], dim(states, 1)])
    emitted = pd.take_along_axis(scores - pd.logsumexp(scores, axis=[2], keepdim=True), chosen, axis=2)
    is_blank = pd.equal(positions(dim(states, 1)) // 2 * 2, positions(dim(states, 1)))
    cannot_skip = pd.logical_or(pd.equal(states, _shifted(states, 2, -1)), is_blank)
    barrier = cast(cannot_skip, logits.dtype) * _IMPOSSIBLE

    def step(arriving: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        here = arriving[0] + items[0]
        ways = [here, _shifted(here, 1, _IMPOSSIBLE), _shifted(here, 2, _IMPOSSIBLE) + barrier]
        onward = pd.logsumexp(pd.stack(ways, axis=0), axis=[0])
        return [onward], [onward]

    is_late = pd.greater_than(positions(dim(states, 1)), 1)
    first = zeros_like(barrier) + cast(is_late, logits.dtype) * _IMPOSSIBLE
    # What would arrive at the last blank one step after the end is all that ends on it, or on the last label.
    arriving = seq.swapped(scan(step, [first], [seq.swapped(emitted)])[1][0])
    total = _at(_at(arriving, pd.maximum(lengths - 1, 0)), sizes * 2)
    is_possible = pd.logical_and(pd.greater_than(total, _IMPOSSIBLE / 2), pd.greater_than(lengths, 0))
    return with_lod(seq.column(select(is_possible, -total, 0)), [])


@kernel("warpctc")
def warpctc_with_slopes(logits: Array, *others: Array | None, **attrs: Any) -> tuple[Array, Array | None]:
    """Return the loss and, for padded logits, its slopes, which `warpctc_grad` reads."""
    scores, slopes = wrap(logits), Cotangents()
    with emitting(EAGER):
        with emitting(tape := Tape(EAGER)):
            loss = warpctc(scores, *map(wrap, others), **attrs)
        if others[1] is None:
            return unwrap(loss), None
        slopes.add(loss, ones_like(loss))
        tape.sweep(slopes, [scores])
        return unwrap(loss), unwrap(slopes.get(scores))


@composite("ctc_align")
def ctc_align(
    x: Term, length: Term | None, *, blank: int, merge_repeated: bool, padding_value: int
) -> Term | tuple[Term, Term]:
    """Drop blanks and repeats. As in Paddle, a ragged result with no label at all is [[-1]]."""
    labels, lengths = _label_batch(x, length, "the input")
    keep = pd.logical_and(seq.within(lengths, steps := dim(labels, 1)), pd.not_equal(labels, blank))
    if merge_repeated:
        keep = pd.logical_and(keep, pd.not_equal(labels, _shifted(labels, 1, -1)))
    left, offsets = seq.kept(seq.flat(labels), positions(dim(labels, 0) + 1) * steps, seq.flat(keep))
    if length is not None:
        aligned = pd.reshape(seq.padded(left, offsets, steps, padding_value), dims(x))
        return with_lod(cast(aligned, x.dtype), []), cast(seq.column(lengths_of(offsets)), x.dtype)
    rows = positions(pd.maximum(seq.last(offsets), 1))
    aligned = pd.gather(pd.concat([left, constant(-1, "int64", [1])], 0), rows, 0)
    return with_lod(cast(seq.column(aligned), x.dtype), [offsets])


@composite("edit_distance")
def edit_distance(
    hyps: Term, refs: Term, hyps_length: Term | None, refs_length: Term | None, *, normalized: bool
) -> tuple[Term, Term]:
    guesses, guess_lengths = _label_batch(hyps, hyps_length, "hyps")
    truths, lengths = _label_batch(refs, refs_length, "refs")
    merge_dims(guesses.shape[0], truths.shape[0], "the batch sizes")
    places = positions(dim(truths, 1) + 1)

    def step(above: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        """Return one more row of the table of distances. Insertions along it are a running minimum."""
        replaced = part(above[0], 0, -1, axis=1) + cast(pd.not_equal(truths, seq.column(items[0])), "int64")
        deleted = above[0] + 1
        best = pd.minimum(pd.concat([part(deleted, 0, 1, axis=1), replaced], 1), deleted)
        row = pd.cummin(best - places, axis=1) + places
        return [row], [row]

    first = seq.column(zeros_like(lengths)) + places
    table = pd.concat([pd.unsqueeze(first, [0]), scan(step, [first], [seq.swapped(guesses)])[1][0]], 0)
    distances = cast(_at(_at(seq.swapped(table), guess_lengths), lengths), "float32")
    if normalized:
        seq.on_data(lambda found: found.all(), "a reference is empty: their lengths are {}", lengths)
        distances = distances / cast(lengths, "float32")
    return pd.reshape(as_tensor(dim(lengths, 0), "int64"), [1]), with_lod(seq.column(distances), [])


no_gradient("crf_decoding", "ctc_align", "edit_distance")


# Beam search, with all sources side by side: each has `beam_size` places, of which some may be idle.


def _ranks(scores: Term, is_valid: Term, precedence: Term) -> Term:
    """Count the valid candidates of its source that beat each one. Ties go by `precedence`."""
    mine, theirs = pd.unsqueeze(scores, [2]), pd.unsqueeze(scores, [1])
    goes_first = pd.greater_than(precedence, seq.column(precedence))
    is_better = pd.logical_or(
        pd.greater_than(theirs, mine), pd.logical_and(pd.equal(theirs, mine), goes_first)
    )
    is_better = pd.logical_or(is_better, pd.logical_not(pd.unsqueeze(is_valid, [2])))
    return pd.sum(cast(pd.logical_and(is_better, pd.unsqueeze(is_valid, [1])), "int64"), [2])


def _side_by_side(x: Term) -> Term:
    return pd.flatten(x, start_axis=1, stop_axis=x.rank - 1)


@composite("beam_search")
def beam_search(
    pre_ids: Term,
    pre_scores: Term,
    ids: Term | None,
    scores: Term,
    *,
    level: int,
    beam_size: int,
    end_id: int,
    is_accumulated: bool,
) -> tuple[Term, Term, Term]:
    scores, lod = seq.apart(scores, "scores")
    require(0 <= level < len(lod), f"level must be from 0 to {len(lod) - 1}, found {level}")
    require(beam_size > 0, f"beam_size must be positive, found {beam_size}")
    sources = reduce(lambda outer, inner: pd.gather(inner, outer, 0), lod[level:])
    scores, earlier = _side_by_side(seq.column(scores)), seq.column(seq.flat(with_lod(pre_scores, [])))
    scores = scores if is_accumulated else earlier + pd.log(scores)

    # Only the best `beam_size` of a row can be chosen. A hypothesis that has ended only repeats its end.
    size = dim(scores, 1)
    width = min(size, beam_size) if isinstance(size, int) else pd.minimum(size, beam_size)
    best, words = emit("topk", scores, width, axis=1)
    words = (
        words
        if ids is None
        else pd.take_along_axis(_side_by_side(seq.column(with_lod(ids, []))), words, axis=1)
    )
    has_ended = pd.equal(seq.flat(with_lod(pre_ids, [])), end_id)
    best = seq.where_rows(has_ended, zeros_like(best) + earlier, best)
    words = seq.where_rows(pd.logical_not(has_ended), words, end_id)
    is_candidate = pd.logical_or(pd.logical_not(seq.column(has_ended)), pd.equal(positions(width), 0))

    # Of equal scores, a later row wins.
    most = seq.longest(lengths_of(sources))
    precedence = seq.flat(seq.column(positions(most)) * width - positions(width))
    is_valid = cast(_side_by_side(seq.padded(cast(is_candidate, "int64"), sources, most)), "bool")
    ranks = _ranks(_side_by_side(seq.padded(best, sources, most)), is_valid, precedence)
    ranks = seq.unpadded(pd.reshape(ranks, [dim(ranks, 0), most, width]), sources, dim(scores, 0))
    is_chosen = cast(pd.logical_and(is_candidate, pd.less_than(ranks, beam_size)), "int64")

    # A source is dropped once all that is chosen for it had ended before.
    going_on = seq.totals(pd.sum(is_chosen, [1]) * cast(pd.logical_not(has_ended), "int64"), sources)
    is_alive = pd.gather(pd.greater_than(going_on, 0), seq.owners(sources, dim(scores, 0)), 0)
    keep = is_chosen * seq.column(cast(is_alive, "int64"))
    chosen, rows = seq.nonzero(seq.flat(keep)), offsets_of(pd.sum(keep, [1]))
    found = (with_lod(seq.column(pd.gather(seq.flat(x), chosen, 0)), [sources, rows]) for x in (words, best))
    return next(found), next(found), cast(chosen // width, "int32")


@composite("beam_search_decode")
def beam_search_decode(ids: Term, scores: Term, *, beam_size: int, end_id: int) -> tuple[Term, Term]:
    """Return `beam_size` sentences for each source, the best first. Those with no hypothesis are empty."""
    require(
        isinstance(ids.type, ArrayType) and isinstance(scores.type, ArrayType), "expected two tensor arrays"
    )
    first_scores, count = pd.array_read(scores, loops.index(0)), pd.array_length(ids)
    shape = [dim(_two_levels(pd.array_read(ids, loops.index(0)))[0], 0) - 1, beam_size]
    history = [pd.create_array(dtype=dtype) for dtype in ("int64", first_scores.dtype, "int64")]

    def step_back(done: Term, state: list[Term]) -> list[Term]:
        """Go back one step. The state is the row that each place has reached, or -1, and its last score."""
        step = count - done - 1
        words = pd.array_read(ids, step)
        sources, parents = _two_levels(words)
        bounds = pd.gather(parents, sources, 0)
        is_idle = seq.column(pd.less_than(pd.max(state[0], [1]), 0))
        begins = pd.logical_and(is_idle, seq.within(lengths_of(bounds), beam_size))
        rows = select(begins, seq.column(part(bounds, 0, -1)) + positions(beam_size), state[0])
        is_live = pd.greater_equal(rows, 0)
        word, score = (
            seq.rows_or(seq.flat(with_lod(x, [])), rows, is_live)
            for x in (words, pd.array_read(scores, step))
        )
        counts = pd.logical_or(begins, pd.logical_and(is_live, pd.not_equal(word, end_id)))
        for array, value in zip(history, (word, score, cast(counts, "int64")), strict=True):
            loops.write(array, done, value)
        parent = seq.rows_or(seq.owners(parents, dim(words, 0)), rows, is_live, -1)
        return [parent, select(begins, score, state[1])]

    start = [seq.filled(shape, -1, "int64"), seq.filled(shape, 0, first_scores.dtype)]
    reached, final = loops.repeat(count, step_back, start)
    ranks = _ranks(final, pd.greater_equal(reached, 0), -positions(beam_size))
    keys = ranks * beam_size + positions(beam_size)
    order = seq.flat(emit("argsort", keys, axis=1)[1] + seq.column(positions(shape[0]) * beam_size))

    def by_sentence(array: Term) -> Term:
        steps = pd.flip(_side_by_side(pd.array_to_tensor(array, axis=0, use_stack=True)), axis=[0])
        return pd.gather(seq.swapped(steps), order, 0)

    words, marks, counts = map(by_sentence, history)
    chosen = seq.nonzero(seq.flat(counts))
    lod = [positions(shape[0] + 1) * beam_size, offsets_of(pd.sum(counts, [1]))]
    return with_lod(pd.gather(seq.flat(words), chosen, 0), lod), with_lod(
        pd.gather(seq.flat(marks), chosen, 0), lod
    )


def _two_levels(step: Term) -> list[Term]:
    levels = step.tensor_type.lod_level
    require(levels == 2, f"each step's ids must have two levels of LoD, found {levels}")
    return lod_of(step)

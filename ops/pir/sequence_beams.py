"""Beam search, with all sources side by side: each has `beam_size` places, of which some may be idle."""

from functools import reduce

from pirtool.ops.core import loops
from pirtool.ops.core.algebra import cast, dim, select, zeros_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lod import lengths_of, lod_of, offsets_of, part, with_lod
from pirtool.ops.core.registry import composite
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.core.types import ArrayType
from pirtool.ops.numerics import sequence_rows as seq


def _ranks(scores: Term, is_valid: Term, precedence: Term) -> Term:
    """For [sources, candidates], how many valid ones of the source are better. Ties go by `precedence`."""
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
    is_candidate = pd.logical_or(pd.logical_not(seq.column(has_ended)), pd.equal(seq.counting(width), 0))

    # Of equal scores, a later row wins.
    most = seq.longest(lengths_of(sources))
    precedence = seq.flat(seq.column(seq.counting(most)) * width - seq.counting(width))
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
    """Each source has `beam_size` sentences, the best first. Those with no hypothesis are empty."""
    require(
        isinstance(ids.type, ArrayType) and isinstance(scores.type, ArrayType), "expected two tensor arrays"
    )
    first_scores, count = pd.array_read(scores, loops.index(0)), pd.array_length(ids)
    shape = [dim(_two_levels(pd.array_read(ids, loops.index(0)))[0], 0) - 1, beam_size]
    history = [pd.create_array(dtype=dtype) for dtype in ("int64", first_scores.dtype, "int64")]

    def step_back(done: Term, state: list[Term]) -> list[Term]:
        """The state is the row that each place has reached, or -1, and the score that it ends with."""
        step = count - done - 1
        words = pd.array_read(ids, step)
        sources, parents = _two_levels(words)
        bounds = pd.gather(parents, sources, 0)
        is_idle = seq.column(pd.less_than(pd.max(state[0], [1]), 0))
        begins = pd.logical_and(is_idle, seq.within(lengths_of(bounds), beam_size))
        rows = select(begins, seq.column(part(bounds, 0, -1)) + seq.counting(beam_size), state[0])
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
    ranks = _ranks(final, pd.greater_equal(reached, 0), -seq.counting(beam_size))
    keys = ranks * beam_size + seq.counting(beam_size)
    order = seq.flat(emit("argsort", keys, axis=1)[1] + seq.column(seq.counting(shape[0]) * beam_size))

    def by_sentence(array: Term) -> Term:
        steps = pd.flip(_side_by_side(pd.array_to_tensor(array, axis=0, use_stack=True)), axis=[0])
        return pd.gather(seq.swapped(steps), order, 0)

    words, marks, counts = map(by_sentence, history)
    chosen = seq.nonzero(seq.flat(counts))
    lod = [seq.counting(shape[0] + 1) * beam_size, offsets_of(pd.sum(counts, [1]))]
    return with_lod(pd.gather(seq.flat(words), chosen, 0), lod), with_lod(
        pd.gather(seq.flat(marks), chosen, 0), lod
    )


def _two_levels(step: Term) -> list[Term]:
    levels = step.tensor_type.lod_level
    require(levels == 2, f"each step's ids must have two levels of LoD, found {levels}")
    return lod_of(step)

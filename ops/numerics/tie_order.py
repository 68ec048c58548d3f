"""The order in which Paddle's CPU kernels leave equal elements.

They call `std::sort`, `std::nth_element` and `std::partial_sort`, none of which is stable, so the
indices of equal elements depend on each step those take. `Row` takes the steps of the GNU C++
library, which Paddle's Linux wheels use. It is slow, and is meant only for rows that have ties.
"""

from collections.abc import Callable

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array

SHORT_SORT = 16
"""Up to this length, `std::sort` is an insertion sort, and so stable."""
HEAP_RATIO = 64
"""`topk` selects with a heap if a row is more than this many times as long as k."""
_SHORT_SELECTION = 3


class Row:
    """The indices of one row, rearranged in place towards ascending `keys`."""

    def __init__(self, keys: list[int]) -> None:
        self.keys = keys
        self.order = list(range(len(keys)))

    def sort(self, end: int) -> None:
        """Sort the first `end` places as `std::sort` does."""
        pending = [(0, end, _depth_limit(end))]
        while pending:
            low, high, depth = pending.pop()
            if high - low <= SHORT_SORT:
                self._stable_sort(low, high)
            elif not depth:
                self.partial_sort(high, low, high)
            else:
                cut = self._partition(low, high)
                pending += [(low, cut, depth - 1), (cut, high, depth - 1)]

    def nth_element(self, nth: int) -> None:
        low, high = 0, len(self.order)
        for _ in range(_depth_limit(high)):
            if high - low <= _SHORT_SELECTION:
                break
            cut = self._partition(low, high)
            low, high = (cut, high) if cut <= nth else (low, cut)
        if high - low <= _SHORT_SELECTION:
            self._stable_sort(low, high)
        else:
            self._heap_select(low, nth + 1, high)
            self._swap(low, nth)

    def partial_sort(self, middle: int, low: int = 0, high: int | None = None) -> None:
        self._heap_select(low, middle, len(self.order) if high is None else high)
        for last in range(middle - 1, low, -1):
            self._swap(low, last)
            self._sift(low, 0, last - low)

    def _key(self, place: int) -> int:
        return self.keys[self.order[place]]

    def _swap(self, a: int, b: int) -> None:
        self.order[a], self.order[b] = self.order[b], self.order[a]

    def _stable_sort(self, low: int, high: int) -> None:
        self.order[low:high] = sorted(self.order[low:high], key=self.keys.__getitem__)

    def _median(self, a: int, b: int, c: int) -> int:
        first, second, third = map(self._key, (a, b, c))
        if first < second:
            return b if second < third else c if first < third else a
        return a if first < third else c if second < third else b

    def _partition(self, low: int, high: int) -> int:
        self._swap(low, self._median(low + 1, (low + high) // 2, high - 1))
        keys, order, pivot = self.keys, self.order, self._key(low)
        left, right = low + 1, high - 1
        while True:
            while keys[order[left]] < pivot:
                left += 1
            while pivot < keys[order[right]]:
                right -= 1
            if left >= right:
                return left
            order[left], order[right] = order[right], order[left]
            left, right = left + 1, right - 1

    def _heap_select(self, low: int, middle: int, high: int) -> None:
        """Gather the smallest keys before `middle`, as a heap with its largest at `low`."""
        size = middle - low
        for parent in reversed(range(size // 2)):
            self._sift(low, parent, size)
        keys, order = self.keys, self.order
        for place in range(middle, high):
            if keys[order[place]] < keys[order[low]]:
                self._swap(low, place)
                self._sift(low, 0, size)

    def _sift(self, base: int, top: int, size: int) -> None:
        """Restore a heap: sink the element at `top` to a leaf, then let it rise as far as it must."""
        node = top
        while (child := 2 * node + 1) < size:
            if child + 1 < size and self._key(base + child + 1) >= self._key(base + child):
                child += 1
            self._swap(base + node, base + child)
            node = child
        while node > top and self._key(base + (parent := (node - 1) // 2)) < self._key(base + node):
            self._swap(base + parent, base + node)
            node = parent


def _depth_limit(length: int) -> int:
    return 2 * (length.bit_length() - 1)


def stable_order(x: Array, descending: bool) -> Array:
    """Return the indices that sort the last axis and keep equal elements in order.

    NaN counts as the largest.
    """
    if not descending:
        return np.argsort(x, kind="stable").astype(np.int64, copy=False)
    from_end: Array = x.shape[-1] - 1 - stable_order(x[..., ::-1], descending=False)
    return from_end[..., ::-1]


def arranged(x: Array, descending: bool, arrange: Callable[[Row], None], watched: slice | None) -> Array:
    """Return the indices along the last axis as `arrange` leaves them.

    The caller reads only places that a full sort would fill the same way, unless two neighbours in
    the `watched` part of the sorted row are equal. With None, every row goes through `arrange`.
    """
    order = stable_order(x, descending)
    ordered = np.take_along_axis(x, order, -1)
    before, after = ordered[..., :-1], ordered[..., 1:]
    is_tie = (before == after) | ((before != before) & (after != after))
    affected = np.ones(x.shape[:-1], bool) if watched is None else is_tie[..., watched].any(-1)
    for place in map(tuple, np.argwhere(affected)):
        ranks = np.zeros(x.shape[-1], np.int64)
        ranks[order[place][1:]] = np.cumsum(~is_tie[place])
        row = Row(ranks.tolist())
        arrange(row)
        order[place] = row.order
    return order

"""Unique names."""

from collections.abc import Collection, Iterable


class Names:
    """Hands out names that differ from each other and from those reserved."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._next: dict[str, int] = {}

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._next[wanted] = number = self._next.get(wanted, -1) + 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        return name


def distinct(names: list[str]) -> list[str]:
    """The names in order, with a suffix on each repeat: a variable may be fetched twice."""
    pool = Names(names)
    seen: set[str] = set()
    result = []
    for name in names:
        result.append(pool.fresh(name) if name in seen else name)
        seen.add(name)
    return result


def paired_names(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """Pair two equally long lists of names: each with itself if both have it, and the others in order."""
    shared = set(ours) & set(theirs)
    others = (name for name in theirs if name not in shared)
    return {name: name if name in shared else next(others) for name in ours}

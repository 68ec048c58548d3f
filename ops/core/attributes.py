"""The attributes of an op, in either IR."""

from collections.abc import Hashable, Mapping
from typing import Any, NoReturn


class Attrs(dict[str, Any]):
    """Attributes that cannot change, so that ops can share them and caches can be keyed by them.

    `|` and `|=` give a plain dict with changes. The lists inside must not be changed either.
    """

    __slots__ = ("_text", "memo")

    def __init__(self, attrs: Mapping[str, Any] = {}) -> None:
        dict.update(self, attrs)
        self._text = ""
        self.memo: dict[Hashable, Any] = {}
        """What has been worked out from these attributes."""

    def _spelling(self) -> str:
        """Return the values as text, which unlike `==` tells 0.0 from -0.0 and finds NaN equal to itself."""
        self._text = repr(self)
        return self._text

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._text or self._spelling())

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Attrs):
            return (self._text or self._spelling()) == (other._text or other._spelling())
        return dict.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("these attributes may be shared with other ops; give the op new ones")

    __setitem__ = __delitem__ = pop = popitem = setdefault = update = clear = _refuse  # type: ignore[assignment]

    def __ior__(self, other: Any) -> Any:  # type: ignore[misc]
        return {**self, **other}

    def __reduce__(self) -> tuple[Any, ...]:
        return Attrs, (dict(self),)


NO_ATTRS = Attrs()


def as_attrs(attrs: Mapping[str, Any] | None) -> Attrs:
    return attrs if type(attrs) is Attrs else Attrs(attrs) if attrs else NO_ATTRS


def memo_of(attrs: Mapping[str, Any]) -> dict[Hashable, Any]:
    """Return where to keep what follows from these attributes. For a plain dict, nothing is kept."""
    return attrs.memo if isinstance(attrs, Attrs) else {}

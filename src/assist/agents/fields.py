"""Another program's JSON, in which anything may be missing or of the wrong type."""

from __future__ import annotations

_LARGEST_NUMBER = 1e15


class Fields:
    """`event["item"]["text"].text` never raises."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __getitem__(self, key: str) -> Fields:
        return Fields(self._value.get(key) if isinstance(self._value, dict) else None)

    def __bool__(self) -> bool:
        return bool(self._value)

    def __contains__(self, key: str) -> bool:
        return isinstance(self._value, dict) and key in self._value

    @property
    def text(self) -> str:
        """Without halves of surrogate pairs, which could not be stored."""
        return self._value.encode(errors="replace").decode() if isinstance(self._value, str) else ""

    @property
    def number(self) -> float | None:
        """None for what no count or price can be."""
        value = self._value
        if isinstance(value, bool) or not isinstance(value, (int, float)):
            return None
        return value if 0 <= value < _LARGEST_NUMBER else None

    @property
    def members(self) -> list[Fields]:
        """The items of a list, or the values of an object."""
        value = list(self._value.values()) if isinstance(self._value, dict) else self._value
        return [Fields(each) for each in value] if isinstance(value, list) else []

    def total(self, *keys: str) -> float | None:
        """The sum of the numbers under `keys`, in this object or else in each of its members."""
        holders = [self] if any(key in self for key in keys) else self.members
        numbers = [number for holder in holders for key in keys if (number := holder[key].number) is not None]
        return sum(numbers) if numbers else None

"""The one reader and writer of assist's JSON files.

A kind of file is a subclass of `Stored`. Each annotated attribute is a key, and its value is the default; a key with
no default must be in the file. The annotation is also what the key is checked against: `str`, `int`, `float`, `bool`,
`Any`, `Instant` (stored as text), another `Stored`, `list[X]`, `dict[str, X]` or `X | None`.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache

from assist.errors import Invalid, cause_of
from assist.hints import Any, TypeVar
from assist.system import files
from assist.timing.instants import Instant, from_text, to_text

Kind = TypeVar("Kind", bound="Stored")

_PLAIN: dict[str, tuple[type, ...]] = {"str": (str,), "int": (int,), "float": (int, float), "bool": (bool,)}


class Damaged(Invalid):
    pass


class Stored:
    """Keys that it does not know are kept. `FORMAT` is 0 for a part of a file; a file with no number has format 1."""

    FORMAT = 0
    _defaults: dict[str, Any]

    def __init_subclass__(cls) -> None:
        cls._defaults = {key: getattr(cls, key) for key in cls.__annotations__ if hasattr(cls, key)}

    def __init__(self, **given: Any) -> None:
        for key, value in self._defaults.items():
            setattr(self, key, value.copy() if isinstance(value, (list, dict)) else value)
        for key, value in given.items():
            type(self).__annotations__[key]  # a mistyped key raises
            setattr(self, key, value)
        self._unknown: dict[str, Any] = {}

    @classmethod
    def migrate(cls, data: Any) -> Any:
        """The content of an older file, as the present format has it."""
        return data

    def verify(self) -> None:
        """Raises `ValueError` for what the annotations cannot say."""

    def but(self: Kind, **changes: Any) -> Kind:
        """A shallow copy."""
        return type(self)(**{**{key: getattr(self, key) for key in type(self).__annotations__}, **changes})

    def to_data(self) -> dict[str, Any]:
        known = {key: _written(shape, getattr(self, key)) for key, shape in type(self).__annotations__.items()}
        return {**({"format": self.FORMAT} if self.FORMAT else {}), **known, **self._unknown}


def load(path: str, kind: type[Kind], advice: str = "") -> Kind | None:
    """None if there is no file. `advice` says what to do about one that is damaged."""
    try:
        text = files.read_text(path, 64 * files.MIB)
    except FileNotFoundError:
        return None
    except Invalid as error:
        raise Damaged(f"{path} is damaged ({error}); {advice}") from None
    return decoded(text, kind, path, advice)


def decoded(text: str, kind: type[Kind], path: str, advice: str = "") -> Kind:
    import json

    try:
        data = json.loads(text)
        found = data.get("format", 1) if isinstance(data, dict) else 1
        if found <= kind.FORMAT:
            return _restore(kind, data if found == kind.FORMAT else kind.migrate(data))
    except (Invalid, LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise Damaged(f"{path} is damaged ({cause_of(error)}); {advice}") from None
    raise Invalid(f"{path} has format {found}, which needs a newer assist; this one reads up to format {kind.FORMAT}")


def load_or_new(path: str, kind: type[Kind]) -> Kind:
    """For a file whose loss does little harm."""
    try:
        return load(path, kind) or kind()
    except Damaged:
        return kind()


def save(path: str, value: Stored, durable: bool = True) -> None:
    files.replace(path, encoded(value.to_data()).encode() + b"\n", durable=durable)


def encoded(data: object) -> str:
    import json

    return json.dumps(data, separators=(",", ":"))


def note_time(path: str, time: Instant) -> None:
    files.replace(path, f"{to_text(time)}\n".encode(), durable=False)


def noted_time(path: str) -> Instant | None:
    try:
        return from_text(files.read_text(path).strip())
    except (OSError, ValueError, TypeError, Invalid):
        return None


def _restore(kind: type[Kind], data: Any) -> Kind:
    value, shapes = kind(), kind.__annotations__
    for key in shapes.keys() - kind._defaults.keys() - data.keys():
        raise KeyError(key)
    for key, stored in data.items():
        if key in shapes:
            setattr(value, key, _reader(shapes[key], key, kind.__module__)(stored))
        elif key != "format":
            value._unknown[key] = stored
    value.verify()
    return value


@cache
def _reader(shape: str, key: str, module: str) -> Callable[[Any], Any]:
    def checked(value: Any, types: tuple[type, ...] = _PLAIN.get(shape, ())) -> Any:
        if type(value) not in types:
            raise ValueError(f"{key} has the wrong type")
        return value

    if shape.endswith(" | None"):
        present = _reader(shape[:-7], key, module)
        return lambda value: None if value is None else present(value)
    if shape.startswith("list["):
        return lambda value: list(map(_reader(shape[5:-1], key, module), checked(value, (list,))))
    if shape.startswith("dict[str, "):
        return lambda value: dict(zip(checked(value, (dict,)), map(_reader(shape[10:-1], key, module), value.values())))
    if shape == "Instant":
        return lambda value: from_text(value) if checked(value, (str,)) else 0
    if shape in _PLAIN or shape == "Any":
        return checked if shape in _PLAIN else lambda value: value
    return lambda value: _restore(vars(sys.modules[module])[shape], checked(value, (dict,)))


def _written(shape: str, value: Any) -> Any:
    if shape == "Instant":
        return to_text(value) if value else ""
    if isinstance(value, Stored):
        return value.to_data()
    if shape.startswith("list["):
        return [_written(shape[5:-1], each) for each in value]
    if shape.startswith("dict[str, "):
        return {key: _written(shape[10:-1], each) for key, each in value.items()}
    return value

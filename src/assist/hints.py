"""Stand-ins for what annotations need from `typing`, whose import takes as long as Python's own start."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, NoReturn, TypeVar
else:
    Any = NoReturn = object
    Literal = tuple  # takes any subscript

    def TypeVar(name, bound=None):
        return object


__all__ = ["Any", "Literal", "NoReturn", "TypeVar"]

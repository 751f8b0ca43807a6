"""A table of tools. One description of each argument is both what the model reads and what is enforced."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from assist.errors import Invalid, Usage
from assist.hints import Any, Literal
from assist.home import Home
from assist.mcp.rpc import whole
from assist.text import quote

Schema = dict[str, Any]
Arguments = dict[str, Any]
Handler = Callable[[Home, Arguments], dict[str, Any]]
Effect = Literal["reads", "adds", "changes"]


class Required(dict[str, Any]):
    """The schema of an argument that cannot be left out."""


def text(description: str) -> Schema:
    return {"type": "string", "description": description}


def one_of(choices: tuple[str, ...], description: str) -> Schema:
    return {**text(description), "enum": list(choices)}


def words(description: str) -> Schema:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def switch(description: str) -> Schema:
    return {"type": "boolean", "description": description}


def number(description: str, default: int, least: int, most: int) -> Schema:
    return {"type": "integer", "description": description, "default": default, "minimum": least, "maximum": most}


class Tool:
    def __init__(self, handler: Handler, description: str, effect: Effect, schemas: dict[str, Schema]) -> None:
        self.name = handler.__name__.rstrip("_")
        self._handler = handler
        self._description = description
        self._effect = effect
        self._schemas = schemas
        self._required = [name for name, schema in schemas.items() if isinstance(schema, Required)]

    def as_json(self) -> dict[str, object]:
        required = {"required": self._required} if self._required else {}
        return {
            "name": self.name,
            "description": self._description,
            "inputSchema": {"type": "object", "properties": self._schemas, **required, "additionalProperties": False},
            "annotations": {
                "readOnlyHint": self._effect == "reads",
                "destructiveHint": self._effect == "changes",
                "openWorldHint": False,
            },
        }

    def call(self, home: Home, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := [name for name in arguments if name not in self._schemas]:
            named = ", ".join(map(quote, unknown[:10]))
            raise Usage(f"{self.name} has no argument {named}; it takes {', '.join(self._schemas)}")
        # Models fill in what they mean to leave out with null or "".
        given = {
            name: _as_meant(self._schemas[name], whole(value))
            for name, value in arguments.items()
            if value not in (None, "")
        }
        problems = [f"{name}: it is missing" for name in self._required if name not in given]
        for name, value in given.items():
            if wanted := _mismatch(self._schemas[name], value):
                problems.append(f"{name}: {quote(str(value))} is not {wanted}")
        if problems:
            raise Invalid(*problems)
        defaults = {name: schema["default"] for name, schema in self._schemas.items() if "default" in schema}
        return self._handler(home, {**defaults, **given})


class Toolbox:
    def __init__(self) -> None:
        self.table: dict[str, Tool] = {}

    def add(self, description: str, effect: Effect = "changes", **schemas: Schema) -> Callable[[Handler], Handler]:
        """The tool has its handler's name."""

        def register(handler: Handler) -> Handler:
            tool = Tool(handler, description, effect, schemas)
            self.table[tool.name] = tool
            return handler

        return register


def _as_meant(schema: Schema, value: object) -> object:
    """Models also give one word for a list of them, and a number for a choice such as "1"."""
    if schema["type"] == "array" and isinstance(value, str):
        return [value]
    return str(value) if "enum" in schema and type(value) is int else value


def _mismatch(schema: Schema, value: object) -> str:
    """What the value should have been, if it is not."""
    if "enum" in schema:
        return "" if value in schema["enum"] else f"one of {', '.join(schema['enum'])}"
    if schema["type"] == "integer":
        fits = type(value) is int and schema["minimum"] <= value <= schema["maximum"]
        return "" if fits else f"a whole number from {schema['minimum']} to {schema['maximum']}"
    if schema["type"] == "array":
        return "" if isinstance(value, list) and all(isinstance(each, str) for each in value) else "a list of strings"
    if schema["type"] == "boolean":
        return "" if isinstance(value, bool) else "a boolean"
    return "" if isinstance(value, str) else "a string"

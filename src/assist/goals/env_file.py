"""A goal's `--env-file`: `NAME=value` lines. Nothing in it is run, and no message shows a value."""

from __future__ import annotations

from assist.errors import Invalid, cause_of
from assist.system import files


def read(path: str) -> dict[str, str]:
    try:
        lines = files.read_text(path).splitlines()
    except (Invalid, OSError) as error:
        raise Invalid(f"the env file {path} cannot be read ({cause_of(error)})") from None
    variables = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and line[0] != "#":
            name, equals, value = (part.strip() for part in line.removeprefix("export ").partition("="))
            quote = value[:1] if value[:1] in ("'", '"') else ""
            if not (equals and name.isidentifier()) or "\0" in value or value.count(quote) < 2 * len(quote):
                raise Invalid(f"line {number} of the env file {path} is not NAME=value")
            variables[name] = value[1 : value.index(quote, 1)] if quote else value.partition(" #")[0].rstrip()
    return variables

"""A goal's `--env-file`: assignments as `sh` reads them. Nothing is run or expanded, and no message shows a value.

People also write lines that are no assignment to `sh`, such as `NAME=two words` or `NAME=it's`. Those are taken as
they stand.
"""

from __future__ import annotations

import re

from assist.errors import Invalid, cause_of
from assist.system import files

_NAME = r"[^\W\d]\w*"
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_WORD = rf"""(?:{_QUOTED}|[^\s'"\\;&|<>()])*"""
_COMMENT = r"(?:[ \t]+#[^\n]*)?[^\S\n]*"
_EQUALS = r"[ \t]*=(?:[ \t]+(?=[^ \t#])|(?![ \t]+[^ \t#]))"  # with the blanks around it, unless a comment follows
_ASSIGNMENT = rf"({_NAME}){_EQUALS}({_WORD})"
_COMMAND = rf"(?:export[ \t]+)?{_ASSIGNMENT}(?:[ \t]+(?={_NAME}=){_ASSIGNMENT})*|export(?:[ \t]+{_NAME})+"
_STATEMENT = rf"(?s)[ \t]*(?P<commands>(?:{_COMMAND})(?:;[ \t]+(?:{_COMMAND}))*);?{_COMMENT}\n"


def read(path: str) -> dict[str, str]:
    try:
        text = re.sub(r"\r\n?", "\n", files.read_text(path)) + "\n"
    except (Invalid, OSError) as error:
        raise Invalid(f"the env file {path} cannot be read ({cause_of(error)})") from None
    variables: dict[str, str] = {}
    start = 0
    while start < len(text):
        end, found = _next_assignments(text, start)
        if found is None or any("\0" in value for value in found.values()):
            number = text.count("\n", 0, start) + 1
            raise Invalid(f"line {number} of the env file {path} is not NAME=value, or leaves a quote open")
        variables.update(found)
        start = end
    return variables


def _next_assignments(text: str, start: int) -> tuple[int, dict[str, str] | None]:
    """Where they end, and what they set."""
    if statement := re.compile(_STATEMENT).match(text, start):
        lines = statement[0].split("\n")[:-1]
        # `A=it's` and `B=Bob's` are two lines, not one quotation.
        if len(lines) == 1 or any(_as_it_stands(line) is None for line in lines):
            assignments = re.findall(_ASSIGNMENT, statement["commands"], re.DOTALL)
            return statement.end(), {name: _unquoted(word) for name, word in assignments}
    end = text.index("\n", start) + 1
    return end, _as_it_stands(text[start:end])


def _as_it_stands(line: str) -> dict[str, str] | None:
    if line.lstrip()[:1] in ("", "#"):
        return {}
    if not (parts := re.fullmatch(rf"(?:export\s+)?({_NAME})\s*=(.*)", line.strip())):
        return None
    name, value = parts[1], parts[2].lstrip()
    if value[:1] not in ("'", '"'):
        return {name: re.split(r"[ \t]#", parts[2])[0].strip()}
    if balanced := re.fullmatch(rf"""((?:{_QUOTED}|[^'"\\])*?)(?:[ \t]#.*)?""", value):
        return {name: _unquoted(balanced[1].rstrip())}
    enclosed = re.fullmatch(r"(.)(.*?)\1(?:[ \t]+#.*)?", value) or re.match(r"(.)(.*)\1", value)  # as in 'it's'
    return {name: enclosed[2]} if enclosed else None


def _unquoted(word: str) -> str:
    return re.sub(_QUOTED, lambda quoted: _meaning(quoted[0]), word, flags=re.DOTALL)


def _meaning(quoted: str) -> str:
    if quoted[0] == "\\":
        return quoted[1].strip("\n")
    return quoted[1:-1] if quoted[0] == "'" else re.sub(r'\\(?:([$`"\\])|\n)', r"\1", quoted[1:-1])

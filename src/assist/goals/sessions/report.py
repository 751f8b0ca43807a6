"""The lines with which an agent reports: `ASSIST <token> done`, and the others."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator

from assist.errors import Invalid, describe
from assist.goals.causes import Cause, cause
from assist.goals.goal import LONGEST_QUESTION, Goal
from assist.goals.sessions.secrets import read_masked
from assist.text import clip, fold, unstyled

MOST_ADDED_STEPS = 50
MOST_LINES = 1000  # of each kind; so that a run that prints them for ever takes bounded memory
_HANDED_OVER = ("because", "left", "assumed")
_VERBS = ("done", "blocked", "before", "after", "note", "reject", *_HANDED_OVER)
_NOTE_AS_LINE = re.compile(rf"(?is)\s*({'|'.join(_HANDED_OVER)}) *[:：](.+)")
_NOTHING = re.compile(r"(?i)\W*(?:none|nothing|n/?a)?\W*")
_MOST_HANDED_OVER = 20
_LONGEST_TEXT = 1000
_LONGEST_NEED = 4000
_DRESS = "*_`"  # Markdown's marks
_QUOTES = "\"'“”‘’「」"
_OPENING_QUOTES = {"”": "“", "’": "‘", "」": "「"}
_SEPARATOR = rf"^[{_DRESS}]* *([:：]+(?:\*\*(?= ))?|[-–—] )?"  # between a verb and its text
_NO_REASON = "The agent stopped without saying why; read the goal's log."


class ReportLines:
    """Finds them in what an agent says."""

    def __init__(self, token: str) -> None:
        # Agents dress such lines up as Markdown.
        start = rf"^((?:[^\w\n]|_){{0,12}}(?:\d+[.)] *)?)ASSIST +<?{re.escape(token)}>?[ :*`]+"
        self._line = re.compile(rf"{start}({'|'.join(_VERBS)}|rejected)(?![^\W_])(.*)$", re.I | re.M)
        self._token = token

    def found_in(self, text: str) -> Iterator[list[str]]:
        """The verb and the text of each."""
        if self._token not in text.lower():
            return
        for lead, verb, rest in self._line.findall(unstyled(text)):
            said = _remark(lead, rest) if verb.lower() == "done" else re.sub(_SEPARATOR, "", rest)
            if said is not None:
                yield [verb.lower().replace("rejected", "reject"), _undressed(said)]

    def removed_from(self, text: str) -> str:
        return self._line.sub("", text)


class Report:
    """What a run's lines add up to. `left_over` are the steps past the limit."""

    def __init__(self, lines: list[list[str]], notes: Iterable[str] = ()) -> None:
        """An agent that reports by commands or MCP hands over in `notes`."""
        said = {kind: [text for verb, text in lines if verb == kind] for kind in _VERBS}
        for found in filter(None, map(_NOTE_AS_LINE.match, [*said["note"], *notes])):
            said[found[1].lower()].append(_undressed(found[2]))
        before, after = (_said_once(list(filter(None, said[kind]))) for kind in ("before", "after"))
        self.done = bool(said["done"])
        self.remark = next(filter(None, reversed(said["done"])), "")
        questions = " ".join(dict.fromkeys(filter(None, said["blocked"])))
        self.need = (clip(questions, _LONGEST_NEED) or _NO_REASON) if said["blocked"] else ""
        self.before, self.after = before[:MOST_ADDED_STEPS], after[:MOST_ADDED_STEPS]
        self.left_over = before[MOST_ADDED_STEPS:] + after[MOST_ADDED_STEPS:]
        self.notes = list(dict.fromkeys(filter(None, said["note"])))
        objections = " ".join(dict.fromkeys(filter(None, said["reject"]))) or "no reason was given"
        self.objection = clip(objections, _LONGEST_NEED) if said["reject"] else ""
        self.reasons = list(dict.fromkeys(filter(None, said["because"])))
        self.left, self.assumed = (
            [text for text in dict.fromkeys(said[kind]) if not _NOTHING.fullmatch(text)][:_MOST_HANDED_OVER]
            for kind in ("left", "assumed")
        )


def question_in(goal: Goal, path: str) -> Cause | None:
    """An agent may also ask by leaving a file."""
    try:
        question = clip(fold(read_masked(goal, path)), LONGEST_QUESTION)
    except FileNotFoundError:
        return None
    except (Invalid, OSError) as error:
        return cause("unreadable-need-file", problem=describe(error))
    return cause("question", text=question) if question else cause("empty-need-file", path=path)


def _said_once(titles: list[str]) -> list[str]:
    """Some CLIs print their last message twice, and agents sum up. But "test, fix, test" is three steps."""
    kept: list[str] = []
    for title in titles:
        kept.append(title)
        sizes = (size for size in range(1, len(kept) // 2 + 1) if kept[-size - 1] == title)
        if repeated := next((size for size in sizes if kept[-size:] == kept[-2 * size : -size]), 0):
            del kept[-repeated:]
    return kept


def _remark(lead: str, rest: str) -> str | None:
    """What follows `done`, with `lead` before the report. None if the sentence goes on: that is talk about one."""
    remark = rest.lstrip(_DRESS + _QUOTES + " \t").strip()
    if not remark.strip(".!。！" + _DRESS + _QUOTES):
        return ""
    is_quoted = rest[0] in _QUOTES + "`" and _OPENING_QUOTES.get(rest[0], rest[0]) in lead
    is_set_off = unicodedata.category(remark[0])[0] in "PS"  # by punctuation or a symbol
    if not is_set_off or remark[0] in "?？" or (is_quoted and remark[0] == ","):
        return None
    return remark.lstrip(":：-–—,，;；.。!！ ")


def _undressed(text: str) -> str:
    text = fold(text)
    for mark in ("**", "`"):
        text = text.removesuffix(mark) if text.count(mark) % 2 else text
    return clip(text.strip(), _LONGEST_TEXT)

"""A time is a few phrases in any order. Each fills in fields, and no field may be filled twice.

In a rule, `a|b` is either word, `<kind>` any word of a kind, `a?` optional, `!a` a word that must
not come next, and `field=a` keeps the word. The first rule that fits is taken.
"""

from __future__ import annotations

from assist.timing.typed.refusals import NoTime, not_understood
from assist.timing.typed.words import MONTHS, WEEKDAYS, ZONES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    Fields = dict[str, str]

DAYS_AHEAD = {"前天": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "后天": 2, "大后天": 3, "大大后天": 4}
STEPS = {"上": -1, "this": 0, "这": 0, "next": 1, "下": 1, "明": 1, "下下": 2}

_KINDS: dict[str, Callable[[str], bool]] = {
    "<n>": lambda word: word.isdecimal() and len(word) <= 12,
    "<nn>": lambda word: word.isdecimal() and len(word) <= 2,
    "<yyyy>": lambda word: word.isdecimal() and len(word) == 4,
    "<yyyymmdd>": lambda word: word.isdecimal() and len(word) == 8,
    "<digits>": lambda word: word[:1].isdecimal(),
    "<month>": MONTHS.__contains__,
    "<weekday>": WEEKDAYS.__contains__,
    "<ahead>": DAYS_AHEAD.__contains__,
    "<step>": STEPS.__contains__,
    "<zone>": lambda word: word in ZONES or "/" in word[1:],
    "<unit>": ("second", "minute", "刻", "hour", "day", "日", "week", "month", "月", "year", "年").__contains__,
}

_DATES = (
    "year=<yyyy> -|−|/|.|年 month=<nn> -|−|/|.|月 day=<nn> 日|号?",
    "compact=<yyyymmdd>",
    "left=<nn> -|/|. right=<nn> -|/|. year=<n>",
    "left=<nn> / right=<nn>",
    "day=<nn> th? of|-? month=<month> .? ,? -? year=<yyyy> !am|pm",
    "day=<nn> th? of|-? month=<month> .?",
    "month=<month> .? the? day=<nn> th? ,? year=<yyyy> !am|pm",
    "month=<month> day=<nn> clock=<digits> zone=<zone>|utc? year=<yyyy>",  # as date(1) prints it
    "month=<month> .? the? day=<nn> th?",
    "month=<nn> 月 day=<nn> 日|号? !点",
    "day=<nn> 日|号",
    "day=<nn> th !<weekday>",  # the 2nd Tuesday is not the 2nd
    "year=<yyyy> 年 年? year_end=底?",
    "month=<nn> 月 份? 月? month_end=底",
    "month_end=end of month=<month> year=<yyyy>?",
    "year_end=end of year=<yyyy>",
    "ahead=<ahead>",
    "which=this|next weekday=<weekday> .?",
    "weeks=<step> 个? weekday=<weekday>",
    "weekday=<weekday> .?",
    "weeks=<step> 个? week weekend=底?",
    "months=<step> 个? month|月 月? month_end=底?",
    "years=<step> 个? year|年 年? year_end=底?",
    "weeks=this? weekend=weekend",
    "week weekend=底",
    "月 month_end=底",
    "年 year_end=底",
    "week_end=end of weeks=<step>? week",
    "month_end=end of months=<step>? month",
    "year_end=end of years=<step>? year",
    "day_end=end of day",
)
_CLOCKS = (
    "clock=<nn> dian=点 quarters=1|3 刻",
    "clock=<nn> dian=点 quarters=half 钟? meridiem=am|pm?",
    "clock=<nn> dian=点 minute=<nn> minute second=<nn> second",
    "clock=<nn> dian=点 minute=<nn> !月|日|号|/ minute? meridiem=am|pm?",
    "clock=<nn> dian=点 整? meridiem=am|pm?",
    "a? quarters=half|quarter past clock=<nn> meridiem=am|pm?",
    "clock=<nn> . minute=<nn> meridiem=am|pm",
    "iso=t? clock=<digits> !点 oclock=oclock? meridiem=am|pm?",
)
_OFFSET = "sign=+|-|− offset=<digits>"
_PHRASES = (
    *_DATES,
    *(f"{clock} {offset}" for clock in _CLOCKS for offset in (_OFFSET, "")),
    "in? the? part=凌晨|morning|noon|afternoon|傍晚|半夜|midnight",
    "in? the? night=evening|night",
    f"zone=utc {_OFFSET}",
    "in? zone=<zone>|utc time?",
    "at=at !night|noon|midnight",
    ",|(|)|t|at|on|of|the|by|due|until|till|from|starting|coming|的|在",
)
_AMOUNTS = (
    "count=<n>|a and a half=half unit=<unit>",
    "count=<n>|a unit=<unit> and a half=half",
    "count=<n> . decimals=<n> 个? unit=<unit>",
    "count=<n> counter=个 half=half? unit=<unit>",
    "count=<n>|a unit=<unit> half=half? !<unit>",
    "count=<n>|a unit=<unit>",
    "a? half=half counter=a|个? unit=<unit>",
    "a? quarter=quarter of? a? unit=hour",
)


def read(words: list[str]) -> tuple[Fields, list[Fields]]:
    """The fields of the phrases, and the amounts of a length from now."""
    reader = _Reader(words)
    said: Fields = {}
    amounts: list[Fields] = []
    while reader.at < len(words):
        if not amounts and (amounts := reader.length()):
            continue
        fields = reader.take(*_PHRASES)
        if fields is None or fields.keys() & said.keys():
            raise not_understood()
        said.update(fields)
    return said, amounts


class _Reader:
    def __init__(self, words: list[str]) -> None:
        self._words = words
        self.at = 0

    def length(self) -> list[Fields]:
        """`+1h30m`, `in a day and 2 hours`, `3天后`. Without a word before or after it, a length is no time."""
        start = self.at
        is_led = self.take("now? + +?", "in +?") is not None
        if is_led and self.at == len(self._words) - 1 and (bare := self.take("count=<n>")):
            raise NoTime(f"it has no unit; write +{bare['count']}s for seconds or +{bare['count']}m for minutes")
        amounts: list[Fields] = []
        while amount := self.take(*((f",|又? and? {rule}" for rule in _AMOUNTS) if amounts else _AMOUNTS)):
            amounts.append(amount)
        if amounts and (self.take("later", "' second? time", "time") is not None or is_led):
            return amounts
        self.at = start
        return []

    def take(self, *rules: str) -> Fields | None:
        """Moves past the words of the first rule that fits, and gives its fields. None if no rule fits."""
        for rule in rules:
            if (fields := self._fit(rule.split())) is not None:
                return fields
        return None

    def _fit(self, terms: Iterable[str]) -> Fields | None:
        fields, at = {}, self.at
        for term in terms:
            word = self._words[at] if at < len(self._words) else ""
            field, _, choices = term.strip("!?").rpartition("=")
            fits = _is_among(word, choices)
            if term[0] == "!":
                if fits:
                    return None
            elif fits:
                at += 1
                if field:
                    fields[field] = word
            elif term[-1] != "?":
                return None
        self.at = at
        return fields


def _is_among(word: str, choices: str) -> bool:
    return any(_KINDS[choice](word) if choice in _KINDS else choice == word for choice in choices.split("|"))

"""Cuts a typed time into words and gives each one spelling. Numbers come out as digits."""

from __future__ import annotations

import re

from assist.timing.typed.refusals import NoTime

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

# An abbreviation lists all that it may mean. People write PST in summer too, so its region is among them.
ZONES = {
    "est": "-5 America/New_York",
    "edt": "-4 America/New_York",
    "cst": "+8 -6 America/Chicago",
    "cdt": "-5 America/Chicago",
    "mst": "-7 America/Denver",
    "mdt": "-6 America/Denver",
    "pst": "-8 America/Los_Angeles",
    "pdt": "-7 America/Los_Angeles",
    "bst": "+1 Europe/London",
    "cet": "+1 Europe/Paris",
    "cest": "+2 Europe/Paris",
    "ist": "+5:30 Europe/Dublin Asia/Jerusalem",
    "aest": "+10 Australia/Sydney",
    "aedt": "+11 Australia/Sydney",
    "et": "America/New_York",
    "ct": "America/Chicago",
    "pt": "America/Los_Angeles",
    "jst": "+9",
    "kst": "+9",
    "hkt": "+8",
    "sgt": "+8",
    "北京时间": "Asia/Shanghai",
    "台北时间": "Asia/Taipei",
    "香港时间": "Asia/Hong_Kong",
    "东京时间": "Asia/Tokyo",
    "纽约时间": "America/New_York",
    "伦敦时间": "Europe/London",
}

# The words that the grammar knows, and their other spellings with the spaces left out.
_SYNONYMS = {
    "yesterday": "昨天 昨日",
    "today": "今天 今日",
    "tomorrow": "tmr tmrw 明天 明日",
    "前天": "前天 daybeforeyesterday",
    "后天": "后天 后日 dayaftertomorrow",
    "大后天": "大后天",
    "大大后天": "大大后天",
    "yesterday night": "lastnight 昨晚",
    "today morning": "thismorning 今早 今晨",
    "today afternoon": "thisafternoon",
    "today evening": "thisevening",
    "today night": "tonight tonite 今晚 今晚上 今夜",
    "tomorrow morning": "明早 明早上 明晨",
    "tomorrow night": "明晚 明晚上 明夜",
    "morning": "上午 早上 早晨 清晨 清早 早",
    "noon": "midday 中午 正午",
    "afternoon": "下午 午后",
    "night": "晚上 晚间 夜里 夜间 夜晚 晚",
    "midnight": "午夜",
    "凌晨": "凌晨",
    "傍晚": "傍晚 黄昏",
    "半夜": "半夜 深夜",
    "am": "a.m a.m.",
    "pm": "p.m p.m.",
    "oclock": "o'clock o’clock",
    "点": "点钟 时",
    "刻": "刻钟",
    "th": "st nd rd",
    "this": "今",
    "这": "本",
    "下下": "下下",
    "end of": "endofthe",
    "end of day": "eod",
    "end of week": "eow",
    "end of month": "eom",
    "end of year": "eoy",
    "底": "末",
    "now": "rightnow 现在",
    "in": "after 过 再过",
    "later": "fromnow 后 以后 之后",
    "a": "an",
    "half": "半",
    "second": "s sec secs seconds 秒 秒钟",
    "minute": "m min mins minutes 分 分钟",
    "hour": "h hr hrs hours 小时 钟头",
    "day": "d days 天",
    "week": "w wk wks weeks 周 星期 礼拜",
    "month": "mo mos months",
    "year": "y yr yrs years",
    "wednesday": "weds",
    "coming": "thiscoming",
    "utc": "z gmt",
    "台北时间": "台湾时间",
    "东京时间": "日本时间",
}
_UNITS = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

_SPELLINGS = {
    **{name[:length]: name for name in WEEKDAYS + MONTHS for length in range(3, len(name))},
    **{
        week + day: name
        for week in ("周", "星期", "礼拜")
        for day, name in zip("一二三四五六日1234567天", (*WEEKDAYS, *WEEKDAYS, "sunday"))
    },
    **{name: str(number) for number, name in enumerate(f"{_UNITS} {_TEENS}".split(), 1)},
    **{
        tens + unit: f"{first}{second}"
        for first, tens in enumerate(_TENS.split(), 2)
        for second, unit in enumerate(["", *_UNITS.split()])
    },
    **{name: name for name in ZONES},
    **{spelling: words for words, spellings in _SYNONYMS.items() for spelling in spellings.split()},
}
_MOST_PIECES = 4  # in one spelling
_TOO_MANY_PIECES = 200

_SIMPLIFIED = str.maketrans(
    "後週禮點時鐘個號這兩頭裡裏間現過臺灣東紐約倫黃", "后周礼点时钟个号这两头里里间现过台湾东纽约伦黄"
)
_DIGITS = dict(zip("零〇一二两三四五六七八九", "001223456789"))
_NUMERALS = {*_DIGITS, "十", "百"}

# A clock with a fraction, a clock or number, a zone's name, a word, or any one character.
_PIECE = r" ?(?:\d[\d:]{5,}[.,]\d+|\d[\d:]*|[ap]m(?=z|utc|gmt)|[a-z]+(?:/[a-z][a-z\d_+-]*){0,2}|.)"


def split(text: str) -> list[str]:
    """`明晚八點半` gives tomorrow, night, 8, 点, half."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text).translate(_SIMPLIFIED).replace("廿", "二十")
    text = " ".join(text.lower().split()).replace("ty-", "ty ")  # twenty-five
    text = text.replace(" - ", "-").replace(" -", " −")  # a minus sign, unlike the dash in 9-10
    pieces = re.findall(_PIECE, text.rstrip(".。"))
    if len(pieces) >= _TOO_MANY_PIECES:
        raise NoTime("it is too long")
    words, at = [], 0
    while at < len(pieces):
        spelled, at = _number(pieces, at) if pieces[at].lstrip() in _NUMERALS else _longest(pieces, at)
        words += spelled.split()
    return words


def _longest(pieces: list[str], start: int) -> tuple[str, int]:
    for end in range(start + _MOST_PIECES, start, -1):
        if spelled := _SPELLINGS.get("".join(pieces[start:end]).replace(" ", "")):
            return spelled, end
    return pieces[start], start + 1


def _number(pieces: list[str], start: int) -> tuple[str, int]:
    """Numerals that make no number stay as they are: 两三 is "two or three", not 23."""
    end = start + 1
    while end < len(pieces) and pieces[end] in _NUMERALS:
        end += 1
    numerals = "".join(pieces[start:end]).lstrip()
    spelled = "".join(_DIGITS.get(numeral, numeral) for numeral in numerals)
    if spelled.isdecimal():
        return spelled if len(spelled) in (1, 4) or spelled[0] == "0" else numerals, end
    if match := re.fullmatch(r"(?:(\d)百(?:0|(?!\d$)))?(?:(\d?)(十))?(\d?)", spelled):
        hundreds, tens, ten, units = match.groups()
        return str(int(hundreds or 0) * 100 + (int(tens or 1) * 10 if ten else 0) + int(units or 0)), end
    return numerals, end

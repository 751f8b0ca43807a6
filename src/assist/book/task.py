"""A task, and the one table of its fields. The file, the options and the MCP schema all come from it."""

from __future__ import annotations

from collections.abc import Mapping
from operator import itemgetter

from assist.book import values
from assist.book.values import is_id as is_id
from assist.errors import Invalid
from assist.hints import Any
from assist.timing.instants import Instant, from_text
from assist.timing.spellings import respell


class Field:
    def __init__(
        self,
        spell: values.Speller | None = None,
        option: str = "",
        *,
        default: str = "",
        required: bool = False,
        verbatim: bool = False,
        history: bool = False,
        for_agents: bool = True,
        repeats: bool = False,
    ) -> None:
        self.spell = spell  # brings a value to its stored spelling
        self.metavar, _, self.help = option.partition(": ")  # empty if nobody types it
        self.default = default
        self.is_required = required  # no default may stand in: a typo must not revive or close a task
        self.is_verbatim = verbatim  # folding would change its meaning
        self.is_history = history  # says what became of the task, not what it is
        self.is_for_agents = for_agents
        self.repeats = repeats  # it holds words, and its option may be given once for each


field: Any = Field


class Task(tuple):  # type: ignore[type-arg]
    """Every value is text in its stored spelling. The first fourteen keys are always written."""

    __slots__ = ()

    id: str = field(history=True)
    created: str = field(values.whole_time, required=True, history=True)
    kind: str = field(values.one_of(values.KINDS), "KIND: todo (the default) or check", default="todo")
    title: str = field(None, "TITLE: what the task is, in one line", required=True)
    action: str = field(None, "TEXT: what to do; shown, never run")
    trigger: str = field(values.trigger, "TRIGGER: at:TIME, on:EVENT or on:EVENT:SUBJECT", required=True)
    recur: str = field(values.recurrence, "RULE: once, every:2h, cron:EXPR or rrule:RULE", required=True)
    repo: str = field(values.folder, "DIR: the folder that it belongs to; reminders show only there", verbatim=True)
    due: str = field(values.deadline, "TIME: a deadline, such as fri 17:00")
    state: str = field(values.one_of(values.STATES), required=True, history=True)
    last_run: str = field(respell, history=True)
    next_run: str = field(values.whole_time, history=True)
    fail_count: str = field(values.count, default="0", history=True)
    origin: str = field(None, "TEXT: who registered it", default="user")

    tz: str = field(None, "ZONE: the zone of its times and its calendar, such as Asia/Taipei")
    command: str = field(None, "CMD: what patrol runs when it is due", verbatim=True, for_agents=False)
    timeout: str = field(values.length, "LENGTH: how long the command may take (10m), or none", for_agents=False)
    not_before: str = field(values.whole_time, history=True)
    armed: str = field(respell, history=True)
    goal: str = field()
    step: str = field(values.step_number, history=True)

    # The `LATER_KEYS`. A new key goes last.
    retries: str = field(
        values.count, "N: how often a todo's command is tried again before its next slot (0)", for_agents=False
    )
    priority: str = field(values.priority, "P: 0 (most urgent) to 4, or high, medium or low; 2 if absent")
    tags: str = field(values.tags, "WORD: a word to find it by", repeats=True)
    after: str = field(values.dependencies, "ID: a task that must be finished first, or none", repeats=True)
    owner: str = field(history=True)
    claimed: str = field(values.whole_time, history=True)
    closed: str = field(values.whole_time, history=True)
    closed_as: str = field(values.one_of(("finished", "dropped")), history=True)
    at_clock: str = field(values.time_of_day, history=True)
    as_typed: str = field(history=True)
    literal: str = field(history=True)
    catch_up: str = field(values.one_of(("no",)))  # as under cron: slots that pass while it is paused are skipped
    first_title: str = field(history=True)  # the one that the id was made from, once it has been reworded
    arrival: str = field(values.count, history=True)  # how many tasks were added before it with the same `created`
    alarm: str = field(values.one_of(("yes",)), history=True)  # its time was given, though that equals `created`

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> Task:
        return cls(_in_order({**_BLANK, **fields}))

    def fields(self) -> dict[str, str]:
        """The fourteen keys, and the optional ones in use."""
        return {key: value for key, value in zip(FIELDS, self) if value or key in _ALWAYS_WRITTEN}

    def but(self, **changes: str) -> Task:
        return Task.of({**self.fields(), **changes})

    def as_json(self, hand_added: Mapping[str, str] | None = None) -> dict[str, object]:
        fields = {**self.fields(), **hand_added} if hand_added else self.fields()
        return {key: int(value) if key == "fail_count" else value or None for key, value in fields.items()}

    def conflicts(self) -> list[str]:
        problems = []
        if self.event and self.recur.startswith(("cron:", "rrule:")):
            problems.append("recur: an event cannot follow a calendar; use once or every:, or an at: trigger")
        if self.goal and self.command:
            problems.append("goal: a step cannot have a command; register a separate task for that")
        return problems

    @property
    def is_open(self) -> bool:
        return self.state != "done"

    @property
    def is_finished(self) -> bool:
        """Closed, and not by giving it up."""
        return not self.is_open and self.closed_as != "dropped"

    @property
    def dependencies(self) -> list[str]:
        """The words of `after`, in lower case. They are ids, unless a hand edit went wrong."""
        return [] if self.after == "none" else self.after.split()

    @property
    def holder(self) -> str:
        """Who has claimed it, if anyone."""
        return self.owner if self.claimed and self.state != "done" else ""

    @property
    def starts_when_added(self) -> bool:
        """Whether its trigger only says when it was written down."""
        return self.trigger == f"at:{self.created}" and not self.alarm

    @property
    def is_backlog(self) -> bool:
        """Whether it is a todo with no time of its own, which is due only because it was written down."""
        is_timeless = self.starts_when_added and self.recur == "once" and not self.not_before
        return is_timeless and self.kind == "todo" and not (self.command or self.goal)

    @property
    def is_standing(self) -> bool:
        """Whether it is a check or has a command, so that a second copy would do its work twice."""
        return (self.kind == "check" or bool(self.command)) and not self.goal

    @property
    def start(self) -> Instant:
        """The `at:` time of a task that has one."""
        return from_text(self.trigger[3:])

    @property
    def event(self) -> str:
        return self.trigger[3:].partition(":")[0] if self.trigger[:3] == "on:" else ""

    @property
    def subject(self) -> str:
        return self.trigger[3:].partition(":")[2] if self.trigger[:3] == "on:" else ""


FIELDS: dict[str, Field] = {key: each for key, each in vars(Task).items() if isinstance(each, Field)}
for _position, _key in enumerate(FIELDS):
    setattr(Task, _key, property(itemgetter(_position)))

DEFAULTS = {key: each.default for key, each in FIELDS.items() if each.default}
_BLANK, _in_order = dict.fromkeys(FIELDS, ""), itemgetter(*FIELDS)
_ALWAYS_WRITTEN = frozenset(list(FIELDS)[:14])
# A file from before these keys may hold them with another meaning, so no value of theirs makes it damaged.
LATER_KEYS = dict.fromkeys(list(FIELDS)[list(FIELDS).index("step") + 1 :]).keys()  # a set that keeps its order

# `--at X` is `--trigger at:X`, and so on.
SHORT_FORMS = {
    "at": ("trigger", Field(None, "TIME: its time, such as 2027-01-04T09:00:00Z, tomorrow 9:00 or +2h")),
    "on": ("trigger", Field(None, "EVENT: its event, such as session-start or wp-merged:parser")),
    "every": ("recur", Field(None, "LENGTH: how often, such as 30m, 2h or 1d")),
    "cron": ("recur", Field(None, "EXPR: a cron expression, such as 0 9 * * MON-FRI")),
    "rrule": ("recur", Field(None, "RULE: an RFC 5545 rule, such as FREQ=MONTHLY;BYDAY=-1FR")),
}

# What can be typed, each short form after its field.
OPTIONS = {
    name: option
    for key, each in FIELDS.items()
    for name, (target, option) in {key: (key, each), **SHORT_FORMS}.items()
    if target == key and option.help
}


def clean(given: Mapping[str, str], now: Instant | None, zone: str) -> tuple[dict[str, str], list[str]]:
    """The values that could be understood, and a problem for each of the others. A file is read with no `now`."""
    cleaned, problems = {}, []
    for key, value in given.items():
        each = FIELDS[key]
        try:
            text = value and values.checked_text(value, each.is_verbatim)
            cleaned[key] = each.spell(text, now, zone) if text and each.spell else text or each.default
        except Invalid as error:
            problems += [f"{key}: {problem}" for problem in error.args]
    return cleaned, problems

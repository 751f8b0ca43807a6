"""A task, with every value in its stored spelling."""

from __future__ import annotations

from operator import attrgetter

from assist.timing.instants import Instant, from_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

# fmt: off
KEYS = (
    "id", "created", "kind", "title", "action", "trigger", "recur",
    "repo", "due", "state", "last_run", "next_run", "fail_count", "origin",
)
# fmt: on
OPTIONAL_KEYS = ("tz", "command", "timeout", "not_before", "armed", "goal", "step")
ALL_KEYS = KEYS + OPTIONAL_KEYS

_values_of = attrgetter(*ALL_KEYS)


class Task:
    __slots__ = ALL_KEYS

    def __init__(self, values: Sequence[str]) -> None:
        # fmt: off
        (
            self.id, self.created, self.kind, self.title, self.action, self.trigger, self.recur,
            self.repo, self.due, self.state, self.last_run, self.next_run, self.fail_count, self.origin,
            self.tz, self.command, self.timeout, self.not_before, self.armed, self.goal, self.step,
        ) = values
        # fmt: on

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> Task:
        return cls([fields.get(key, "") for key in ALL_KEYS])

    def values(self) -> tuple[str, ...]:
        values: tuple[str, ...] = _values_of(self)
        return values

    def fields(self) -> dict[str, str]:
        """The fourteen keys, and the optional ones in use."""
        return {key: value for key, value in zip(ALL_KEYS, self.values()) if value or key in KEYS}

    def but(self, **changes: str) -> Task:
        return Task.of({**self.fields(), **changes})

    def as_json(self) -> dict[str, object]:
        return {key: int(value) if key == "fail_count" else value or None for key, value in self.fields().items()}

    @property
    def is_open(self) -> bool:
        return self.state != "done"

    @property
    def is_standing(self) -> bool:
        """Whether a second copy would do its work twice."""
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


def is_id(name: str) -> bool:
    return 8 <= len(name) <= 40 and not name.strip("0123456789abcdefABCDEF")

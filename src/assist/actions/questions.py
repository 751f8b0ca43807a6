"""What is still to be asked before a task can be added, and what each answer means."""

from __future__ import annotations

from collections.abc import Mapping

_NOTHING = ("", "no", "none", "never", "once")
_PLAIN_WORDS = {"hourly": "every:1h", "daily": "every:1d", "weekly": "every:1w", "每天": "every:1d", "每週": "every:1w"}


class Question:
    """`answered_by` are the options that make it needless; the first is the one that its answer sets."""

    def __init__(self, text: str, hint: str, *answered_by: str) -> None:
        self.text = text
        self.hint = hint
        self.answered_by = answered_by

    def fields(self, answer: str) -> dict[str, str]:
        key, word = self.answered_by[0], answer.strip().lower()
        if key == "title":
            return {key: answer}
        if word in _NOTHING:
            return {}
        if key == "trigger" and not word.startswith(("at:", "on:")):
            return {key: f"on:{answer.strip()[3:]}" if word.startswith("on ") else f"at:{answer}"}
        if key == "recur" and not word.startswith(("every:", "cron:", "rrule:")):
            return {key: _PLAIN_WORDS.get(word) or f"every:{word.removeprefix('every')}"}
        return {key: answer}

    def as_json(self) -> dict[str, object]:
        return {"question": self.text, "hint": self.hint, "options": [f"--{key}" for key in self.answered_by]}


_QUESTIONS = (
    Question("What is the task?", "one line", "title"),
    Question("When is it due?", "now, tomorrow 9:00, +2h, on wp-merged", "trigger", "at", "on"),
    Question("How often?", "once, 2h, daily, cron:0 9 * * MON", "recur", "every", "cron", "rrule"),
    Question("Is there a deadline?", "none, fri 17:00", "due"),
)


def open_questions(typed: Mapping[str, str]) -> list[Question]:
    return [question for question in _QUESTIONS if not any(key in typed for key in question.answered_by)]

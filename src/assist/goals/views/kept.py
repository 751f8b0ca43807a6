"""What is no longer in its place, each with the command that brings it back."""

from __future__ import annotations

from collections import Counter

from assist.goals.goal import Goal
from assist.goals.views.wording import words_for_kept
from assist.goals.work.journal import ASIDE, Entry, Journal, Kept
from assist.text import fold


class KeptThing:
    def __init__(self, goal: Goal, key: str, entry: Entry, kept: Kept, is_output: bool) -> None:
        if names := sorted(kept.files):
            from assist.goals.sessions.secrets import mask_for  # slow to import

            names = list(map(fold, map(mask_for(goal), names)))
        self.id = key
        self.step = entry.step
        self.kept = kept
        self.files = names
        self.words = words_for_kept(kept, names)
        self.command = f"assist goal restore {goal.name} {key}" if kept.can_be_restored else ""
        self.needs_a_look = (
            (kept.may_be_only_copy or not kept.can_be_restored) and not is_output and kept.kind != "barred"
        )

    def as_json(self) -> dict[str, object]:
        kept = self.kept
        texts = {
            "step": self.step,
            "reason": kept.reason,
            "ref": kept.ref,
            "commit": kept.commit,
            "command": self.command,
        }
        return {
            "id": self.id,
            "kind": kept.kind,
            "files": self.files,
            "what": self.words,
            **{key: text or None for key, text in texts.items()},
        }


def kept_things(goal: Goal, journal: Journal) -> list[KeptThing]:
    checks = Counter(path for entry in journal.entries().values() if entry.by == "check" for path in entry.changes)
    found = []
    for key, (entry, kept) in journal.kept().items():
        # A file that the check keeps writing was its output all along.
        is_output = kept.kind == "rewritten" and all(checks[path] > 1 for path in kept.files)
        if not (kept.kind == "put-back" or (kept.kind == "excused" and entry.where == ASIDE)):
            found.append(KeptThing(goal, key, entry, kept, is_output))
    return found

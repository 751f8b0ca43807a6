"""What is no longer in its place, each with the command that brings it back."""

from __future__ import annotations

from collections import Counter

from assist.goals.goal import Goal
from assist.goals.views.wording import words_for_kept
from assist.goals.work.journal import ASIDE, Entry, Journal, Kept


class KeptThing:
    def __init__(self, goal: Goal, key: str, entry: Entry, kept: Kept, names: list[str]) -> None:
        if names:
            from assist.goals.sessions.secrets import mask_for  # slow to import

            names = list(map(mask_for(goal), names))
        self.id = key
        self.step = entry.step
        self.kept = kept
        self.files = names
        self.words = words_for_kept(kept, names)
        self.command = f"assist goal restore {goal.name} {key}" if kept.can_be_restored else ""
        self.needs_a_look = kept.may_be_only_copy or kept.kind == "not-kept"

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
        names = sorted(path for path in kept.files if kept.kind != "rewritten" or checks[path] < 2)
        is_moot = kept.kind == "put-back" or (kept.kind == "excused" and entry.where == ASIDE)
        if not is_moot and (names or not kept.files):
            found.append(KeptThing(goal, key, entry, kept, names))
    return found

"""Whether a run has erased the person's uncommitted work, or an earlier step's. All of it is pure."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from assist.goals.work.changes import blob_of, folders_above, is_cache, same
from assist.goals.work.journal import Entry

# A file's fate: put back, or only kept because it was mostly rewritten or may not have been the person's.
ERASED, REWRITTEN = "erased", "rewritten"

# What a formatter may add or take away is no token.
_TOKEN = re.compile(rb"""[\w\x80-\xff]+|[^\s\w'"`,;()\\]""")
_SOME = 0.25  # stands for a share that is more than none, and too little to pass over
_ALIKE = 0.75
_MOST_SOUGHT = 200
_MOST_DESTINATIONS = 2000

Read = Callable[[Iterable[str]], Mapping[str, bytes]]  # versions to their contents, by blob; a large one has none
Judgement = tuple[dict[str, str], list[str]]


class File:
    """One that the run changed. `past` are the journal's entries for it. A lane has nothing that is not `committed`."""

    def __init__(self, path: str, change: Sequence[str], committed: str, past: Sequence[Entry] = ()) -> None:
        self.path = path
        self.before, self.after = change
        self.committed = committed
        self.past = past

    def as_the_person_left_it(self, authors: Sequence[str]) -> str:
        """Its version before the unbroken row of changes that those authors made. Empty if it had nothing of theirs."""
        version = self.before
        for entry in reversed(self.past):
            old, new = entry.changes[self.path]
            if same(version, self.committed) or not self._is_by(entry, authors) or not same(new, version):
                break
            version = old
        return "" if same(version, self.committed) else version

    def earlier_changes(self, authors: Sequence[str]) -> list[list[str]]:
        """Each unbroken row as one."""
        rows: list[list[str]] = []
        for old, new in (entry.changes[self.path] for entry in self.past if self._is_by(entry, authors)):
            if rows and same(rows[-1][1], old):
                rows[-1][1] = new
            else:
                rows.append([old, new])
        return rows

    def erases_a_step(self, step_id: str, cancelled: set[str]) -> bool:
        """By deleting its file, or by returning that to what it was before the step."""
        by_step: dict[str, list[str]] = {}
        without_own = self.before
        for entry in reversed(self.past):
            old, new = entry.changes[self.path]
            if entry.by != "run" or entry.id in cancelled:
                continue
            if entry.step != step_id:
                by_step.setdefault(entry.step, [old, new])[0] = old
            elif same(new, without_own):
                without_own = old
        changes = [(old, new) for old, new in by_step.values() if not same(old, new)]
        is_taken_back = any(same(self.after, old) or (new and not self.after) for old, new in changes)
        return is_taken_back and not same(self.after, without_own)

    def _is_by(self, entry: Entry, authors: Sequence[str]) -> bool:
        return entry.by in authors and self.path not in entry.moved


def judge(changed: list[File], step_id: str, cancelled: set[str], read: Read) -> Judgement:
    """The fate of each file that has lost something, and the files to which the person's lines were moved."""
    goal, goal_and_check = ("run", "undo"), ("run", "undo", "check")
    files = [file for file in changed if not is_cache(file.path)]
    suspects = [file for file in files if file.as_the_person_left_it(goal) or file.erases_a_step(step_id, cancelled)]
    texts = read(version for file in suspects for version in _versions_of(file, goal, goal_and_check))
    fates, sought, persons = {}, {}, set()
    for file in suspects:
        share, lines = _surviving(file, goal_and_check, texts)
        fate = ERASED if share == 0 else REWRITTEN if share < 0.5 else ""
        # What was saved while a check ran is the person's or the check's. If that happens again, it is the check's.
        if not fate and sum(entry.by == "check" for entry in file.past) == 1:
            share, lines = _surviving(file, goal, texts)
            fate = REWRITTEN if share < 0.5 else ""
        if fate:
            persons.add(file.path)
        if fate != ERASED and file.erases_a_step(step_id, cancelled):
            fate, lines = ERASED, set() if file.after else distinct_lines(texts.get(blob_of(file.before), b""))
        if fate:
            fates[file.path], sought[file] = fate, lines
    moved = _moved(sought, changed, read) if fates else {}
    while stranded := [path for path, to in moved.items() if to not in moved and fates.get(to) == ERASED]:
        del moved[stranded[0]]  # it was moved over a file that is put back
    unmoved = {path: fate for path, fate in fates.items() if path not in moved}
    return unmoved, sorted({to for path, to in moved.items() if path in persons})


def has_lost_all(before: bytes, after: bytes) -> bool:
    return _share(distinct_lines(before), after, b"") == 0


def excuses(erased: Iterable[str], reasons: Iterable[str], subfolder: str) -> dict[str, str]:
    """For each file that a reason names, that reason. It may give a path, a folder with a slash, or a unique name."""
    erased, found = list(erased), {}
    names = [path.rpartition("/")[2] for path in erased]
    repeated = {name for name, other in zip(sorted(names), sorted(names)[1:]) if name == other}
    for reason in reasons:
        for path, name in zip(erased, names):
            spellings = [path, *(f"{folder}/" for folder in folders_above(path))]
            spellings += [each.removeprefix(f"{subfolder}/") for each in spellings] + [name] * (name not in repeated)
            patterns = (re.escape(each) for each in filter(None, spellings) if each in reason)
            if any(re.search(rf"(?a)(?<![\w./-])(\./)?{each}(?![\w/-]|\.\w)", reason) for each in patterns):
                found[path] = reason
    return found


def _versions_of(file: File, *authors: Sequence[str]) -> list[str]:
    earlier = (version for each in authors for change in file.earlier_changes(each) for version in change)
    return [file.before, file.after, file.committed, *earlier]


def _surviving(file: File, authors: Sequence[str], texts: Mapping[str, bytes]) -> tuple[float, set[bytes]]:
    """The share of the person's uncommitted lines that the file still has, and those lines."""

    def lines(version: str) -> set[bytes]:
        return distinct_lines(texts.get(blob_of(version), b""))

    if not (origin := file.as_the_person_left_it(authors)):
        return 1, set()
    is_reset = same(file.after, file.committed) or not file.after
    if any(version and blob_of(version) not in texts for version in (file.before, file.after, file.committed)):
        return (0 if is_reset else _SOME if same(origin, file.before) else 1), set()  # too large to tell more
    if not (theirs := lines(origin) - lines(file.committed)):  # they only took lines out, or the file is empty
        return (0 if same(file.after, file.committed) else 1), set()
    for old, new in file.earlier_changes(authors):
        theirs -= lines(new) - lines(old)
    if not (theirs := theirs & lines(file.before)):
        return 1, set()
    after, committed = (texts.get(blob_of(version), b"") for version in (file.after, file.committed))
    if is_reset:
        return 0, theirs
    added = distinct_lines(after) - distinct_lines(committed) - lines(file.before)
    return _share(theirs, after, committed) or _SOME * _were_edited(theirs, added), theirs


def _were_edited(lines: set[bytes], added: set[bytes]) -> bool:
    """Whether a new line is much like one of those, as when a value or a name in it was changed."""
    from difflib import get_close_matches

    old, new = ([line[:_MOST_SOUGHT] for line in sorted(each)[:_MOST_SOUGHT]] for each in (lines, added))
    return any(get_close_matches(line, new, 1, _ALIKE) for line in old)


def _share(lines: set[bytes], text: bytes, committed: bytes) -> float:
    """A line that was only reformatted is still there, unless its tokens were there in the last commit as often."""
    lines = {line for line in lines if re.search(rb"[\w\x80-\xff]", line)} or lines
    missing = sorted(lines - distinct_lines(text))
    if len(missing) * 2 <= len(lines):
        return 1
    sample = list(map(_tokens, missing[:: len(missing) // _MOST_SOUGHT + 1]))
    now, then = _tokens(text), _tokens(committed)
    found = sum(now.count(each) > then.count(each) for each in sample if each.strip())
    return 1 - len(missing) * (1 - found / len(sample)) / len(lines)


def _moved(sought: dict[File, set[bytes]], changed: list[File], read: Read) -> dict[str, str]:
    """For each file that was renamed, or most of whose lines went to other files, where to."""
    others = [
        file for file in changed if file.after and not same(file.after, file.committed) and not is_cache(file.path)
    ]
    by_blob = {blob_of(file.after): file.path for file in others}
    moved = {
        file.path: by_blob[blob] for file in sought if by_blob.get(blob := blob_of(file.before), file.path) != file.path
    }
    if not (rest := {file: lines for file, lines in sought.items() if lines and file.path not in moved}):
        return moved
    texts = read(version for file in others[:_MOST_DESTINATIONS] for version in (file.before, file.after))
    arrived = {
        _tokens(line): file.path
        for file in others
        for line in distinct_lines(texts.get(blob_of(file.after), b""))
        - distinct_lines(texts.get(blob_of(file.before), b""))
    }
    for file, lines in rest.items():
        places = [to for line in lines if (to := arrived.get(_tokens(line), file.path)) != file.path]
        if not places:
            continue
        # What the new place had already, such as an import, did not have to move.
        to = max(set(places), key=places.count)
        there = distinct_lines(texts.get(blob_of(next(each.before for each in others if each.path == to)), b""))
        if len(places) * 2 > len(lines - there):
            moved[file.path] = to
    return moved


def distinct_lines(text: bytes) -> set[bytes]:
    return set(map(bytes.strip, text.splitlines())) - {b""}


def _tokens(text: bytes) -> bytes:
    return b" " + b" ".join(_TOKEN.findall(text)) + b" "

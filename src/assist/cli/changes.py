"""`goal diff`, `goal undo` and `goal restore`."""

from __future__ import annotations

from itertools import islice

from assist.cli import output, terminal
from assist.goals import goal as goals
from assist.goals.steps import Steps
from assist.goals.views.kept import kept_things
from assist.goals.work import patches
from assist.goals.work.journal import ASIDE, ON_BRANCH, Entry, Journal
from assist.goals.work.restore import restore as bring_back
from assist.goals.work.store import Store
from assist.goals.work.undo import undo as take_out
from assist.home import Home
from assist.system import abilities
from assist.text import counted, first_of, fold, printable, without_direction_marks

_COLOURS = {"diff ": "bold", "+++ ": "bold", "--- ": "bold", "@@": "cyan", "+": "green", "-": "red"}


def diff(home: Home, name: str, typed_step: str, only_files: bool) -> str:
    abilities.require_supervisor("`goal diff`")
    goal = goals.read(home, name)
    step = Steps(home, goal).named(typed_step)
    step_id, store = step.id if step else "", Store(home, name)
    work = patches.work_of(goal, store, step_id)
    aside = [] if step else [entry for entry in work if entry.where == ASIDE]
    width = terminal.screen_width() if output.on_terminal() else 1000
    patch, dropped = patches.patch(store, [entry for entry in work if entry not in aside], width * only_files)
    if output.on_terminal():
        output.lines(map(_painted, without_direction_marks(printable(patch.decode(errors="replace"))).splitlines()))
    else:
        output.exactly(patch)
    output.flush()
    gaps = [
        patches.unrecorded(home, goal, store, step_id),
        f"{first_of(dropped, 5)} is left out: of a large file, only two versions are kept" if dropped else "",
    ]
    output.note(
        *gaps,
        *(
            f"work that has not landed is left out; see `assist goal diff {name} {each.step}`"
            for each in aside
            if each.changes
        ),
        *(
            f"run {run.number} is still at work, and is left out"
            for run in goal.open_runs
            if step_id in ("", run.step) and not run.ended
        ),
    )
    _name_what_is_beyond(goal, work)
    return "partial" if any(gaps) else "ok"


def undo(home: Home, name: str, typed_step: str) -> None:
    abilities.require_supervisor("`goal undo`")
    entry, goal = take_out(home, name, typed_step), goals.read(home, name)
    _tell(goal, entry)
    _name_what_is_beyond(goal, [each for each in Journal(home, name).entries().values() if each.id in entry.cancels])
    if entry.changes and not goal.branch:
        output.note("what you saved in these files while an agent was at work is taken out too")
    if entry.reopened:
        verb = "dropped" if goal.is_closed else "reopened"
        output.note(f"{counted(len(entry.reopened), 'step')} {verb}: {first_of(entry.reopened, 10)}")
    if not goal.is_closed:
        output.note(f"the goal is {goal.state}; `assist goal start {name}` runs its open steps")


def restore(home: Home, name: str, key: str) -> None:
    if key:
        abilities.require_supervisor("`goal restore`")
        entry, ref = bring_back(home, name, key)
        output.lines([f"restored\t{ref}"] if ref else [])
        _tell(goals.read(home, name), entry, is_enough=bool(ref))
    elif things := kept_things(goals.read(home, name), Journal(home, name)):
        output.lines(f"{each.id if each.command else '-'}\t{each.step or '-'}\t{fold(each.words)}" for each in things)
    else:
        output.note(f"goal {name} keeps nothing that is out of its place")


def _tell(goal: goals.Goal, entry: Entry, is_enough: bool = False) -> None:
    if not (entry.changes or is_enough):
        output.note("no file had to change; if you expected one to, see that you are on the right branch")
    for path, (old, new) in sorted(entry.changes.items()):
        verb = "changed" if old and new else "removed" if old else "restored"
        output.lines([f"{verb}\t{without_direction_marks(fold(path))}"])
    output.flush()
    if entry.changes and entry.where == ON_BRANCH:
        output.note(f"that is a new commit on {goal.branch_name}")
    for key, _ in islice(entry.kept_by_id(), 1):
        output.note(f"to take this back: assist goal restore {goal.name} {key}")


def _name_what_is_beyond(goal: goals.Goal, work: list[Entry]) -> None:
    if names := sorted({path for entry in work for kept in entry.kept if kept.kind == "beyond" for path in kept.files}):
        output.note(f"{first_of(names, 5)} changed outside the goal's folder, and is left out")


def _painted(line: str) -> str:
    return terminal.paint(line, next((colour for start, colour in _COLOURS.items() if line.startswith(start)), ""))

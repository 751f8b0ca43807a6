"""`goal diff`, `goal undo` and `goal restore`."""

from __future__ import annotations

from assist.cli import output, terminal
from assist.goals import goal as goals
from assist.goals.steps import Steps
from assist.goals.views.kept import kept_things
from assist.goals.work import patches
from assist.goals.work import undo as taking_back
from assist.goals.work.journal import ASIDE, Journal
from assist.goals.work.store import Store
from assist.home import Home
from assist.system import abilities
from assist.text import counted, first_of, fold, printable, without_direction_marks

_COLOURS = {"diff ": "bold", "+++ ": "bold", "--- ": "bold", "@@": "cyan", "+": "green", "-": "red"}


def diff(home: Home, name: str, typed_step: str, only_files: bool) -> str:
    abilities.require_supervisor("`goal diff`")
    goal = goals.read(home, name)
    step = Steps(home, goal).named(typed_step)
    step_id, store = step.id if step else "", Store(home, name)
    work = patches.work_of(home, goal, store, step_id)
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
        f"{first_of(dropped, 5)} is left out: of a large file, only the first and newest versions are kept"
        if dropped
        else "",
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
    return "partial" if any(gaps) else "ok"


def undo(home: Home, name: str, typed_step: str) -> None:
    abilities.require_supervisor("`goal undo`")
    done = taking_back.undo(home, name, typed_step)
    _tell(name, done)
    goal = goals.read(home, name)
    output.note(
        ""
        if goal.branch or not done.changes
        else "what you saved in these files while an agent was at work is taken out too",
        f"{counted(len(done.reopened), 'step')} {'dropped' if goal.is_closed else 'reopened'}: {first_of(done.reopened, 10)}"
        if done.reopened
        else "",
        "" if goal.is_closed else f"the goal is {goal.state}; `assist goal start {name}` runs its open steps",
    )


def restore(home: Home, name: str, key: str) -> None:
    if key:
        abilities.require_supervisor("`goal restore`")
        _tell(name, taking_back.restore(home, name, key))
    elif things := kept_things(goals.read(home, name), Journal(home, name)):
        output.lines(f"{each.id if each.command else '-'}\t{each.step or '-'}\t{fold(each.words)}" for each in things)
    else:
        output.note(f"goal {name} keeps nothing that is out of its place")


def _tell(name: str, done: taking_back.Done) -> None:
    for path, (old, new) in sorted(done.changes.items()):
        output.lines(
            [f"{'changed' if old and new else 'removed' if old else 'restored'}\t{without_direction_marks(fold(path))}"]
        )
    if done.ref and not (done.changes or done.way_back):
        output.lines([f"restored\t{done.ref}"])
    output.flush()
    output.note(
        f"that is a new commit on {done.ref}" if done.ref and done.changes else "",
        f"to take this back: assist goal restore {name} {done.way_back}" if done.way_back else "",
    )


def _painted(line: str) -> str:
    return terminal.paint(line, next((colour for start, colour in _COLOURS.items() if line.startswith(start)), ""))

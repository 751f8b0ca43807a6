"""Goals under an agent host's own hourly scheduler: what to tell it, and a read-only look at its database."""

from __future__ import annotations

from contextlib import closing

from assist.errors import Invalid, Unreadable
from assist.goals.goal import Goal
from assist.goals.runs.run import Run
from assist.home import Home
from assist.system import paths, program
from assist.text import quote, shell_words
from assist.timing.durations import roughly
from assist.timing.instants import END_OF_TIME, HOUR, MINUTE, Instant, to_text

RULE = "FREQ=HOURLY;INTERVAL=1"
_GAP = 30 * MINUTE
_SLACK = 5 * MINUTE


def command(home: Home, goal: Goal, *words: str) -> str:
    pins = f"ASSIST_HOME={shell_words(home.root)} ASSIST_LOCK_OWNER={shell_words(goal.lock_owner)}"
    return f"ASSIST_UNATTENDED=1 {pins} {program.VERBATIM}{shell_words(*program.argv(), *words)}"


def how_to_report(home: Home, goal: Goal, run: Run) -> str:
    return f"""\
How to report
- The step is finished: {command(home, goal, "tasks", "done", run.step)}
- Another step must come first: {command(home, goal, "tasks", "add", "--goal", goal.name, "--before", run.step)} 'TITLE'
- Later runs should know something: {command(home, goal, "tasks", "note", run.step)} 'TEXT'
- You left a part undone, or had to guess: the same, with a TEXT that begins 'left: ' or 'assumed: '
- You had to erase a file or change the check: {command(home, goal, "tasks", "note", run.step)} 'because: FILE, and why'
- A person is needed: {command(home, goal, "goal", "block", goal.name, "--need")} 'ONE SENTENCE'
Whatever happened, your last command is: {command(home, goal, "wake", "end", goal.name, run.token)}"""


def what_next(goal: Goal) -> str:
    """For a woken agent that has no step, or has just ended one."""
    if goal.state == "active":
        return "End this session now, and leave both automations as they are."
    return f"The goal is {goal.state}: pause both automations, A and B, then end this session."


def prompts(home: Home, goal: Goal, ids: list[str]) -> dict[str, str]:
    both = " and ".join(f"{lane} (id {quote(each)})" for lane, each in zip("AB", ids or ["ID-OF-A", "ID-OF-B"]))
    return {
        lane: f"You are lane {lane} of the unattended goal {quote(goal.name)}. Its two automations are {both}. "
        f"Before anything else, run this command and do exactly what it prints, and nothing more:\n"
        f"{command(home, goal, 'wake', 'begin', goal.name)}\n"
        "If it says that the goal has stopped, pause both automations. Never enable one."
        for lane in "AB"
    }


def steps_to_take(goal: Goal, ids: list[str]) -> list[str]:
    if goal.is_closed:
        return [f"The goal is {goal.state}: delete both automations."]
    if goal.state != "active":
        return [f"The goal is {goal.state}: pause both automations."]
    both = shell_words(",".join(ids)) if ids else "A,B"
    create = [
        f"Create two automations, both paused, with the rule {RULE} and the folder {quote(goal.dir, 4096)}.",
        f"Run `assist goal host {goal.name} --ids A,B` with their ids, for prompts that carry them.",
    ]
    return [
        *([] if ids else create),
        f"Give each automation its prompt. Both have the rule {RULE}; editing a prompt keeps the phase.",
        "Enable A now: the moment of enabling is its phase.",
        "Create a one-off automation for 30 minutes from now that enables B.",
        "Once B is enabled, discard the one-off.",
        f"Verify the gap: `assist goal host {goal.name} --ids {both} --db FILE`.",
    ]


def findings(goal: Goal, ids: list[str], database: str, now: Instant) -> list[str]:
    rows, found, next_runs = _automations(database, ids), [], []
    for lane, automation in zip("AB", ids):
        name = f"lane {lane} ({quote(automation)})"
        status, next_run_ms, deleted_at = rows.get(automation, (None, None, "never there"))
        is_live = status == "ACTIVE" and deleted_at is None  # a deleted row still says ACTIVE
        if goal.state != "active":
            if is_live:
                found.append(f"{name} is active though the goal is {goal.state}; pause it")
        elif deleted_at is not None:
            found.append(f"{name} is {'deleted' if status else 'not in the database'}; create it again")
        elif not is_live:
            found.append(f"{name} is paused though the goal is active; enable it")
        elif not isinstance(next_run_ms, (int, float)) or not 0 <= next_run_ms * 1000 < END_OF_TIME:
            found.append(f"{name} has no next run in epoch milliseconds; pause it and enable it again")
        elif (next_run := int(next_run_ms * 1000)) < now - _SLACK:
            found.append(f"{name} is stuck in the past, at {to_text(next_run)}; see that the host is running")
        else:
            next_runs.append(next_run)
    if len(next_runs) == 2 and abs((gap := (next_runs[1] - next_runs[0]) % HOUR) - _GAP) > _SLACK:
        found.append(f"the lanes are {roughly(min(gap, HOUR - gap))} apart, not 30m; pause B and enable it 30m after A")
    return found


def _automations(database: str, ids: list[str]) -> dict[str, tuple[object, object, object]]:
    from urllib.parse import quote as url_quote

    try:
        import sqlite3
    except ImportError:
        raise Invalid("this Python has no sqlite3, which --db needs") from None
    if not paths.is_file(path := paths.absolute(database)):
        raise Invalid(f"--db: {quote(database, 4096)} is not a file")
    try:
        with closing(sqlite3.connect(f"file:///{url_quote(path.removeprefix('/'))}?mode=ro", uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            # The two are named so that a table without them is an error. `deleted_at` may be missing.
            query = "SELECT *, status, next_run_at FROM automations WHERE id IN (?, ?)"
            rows = map(dict, connection.execute(query, ids))
            return {str(row["id"]): (row["status"], row["next_run_at"], row.get("deleted_at")) for row in rows}
    except sqlite3.Error as error:
        raise Unreadable(f"the table automations in {database} cannot be read: {error}") from None

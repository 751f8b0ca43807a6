"""Each check with its last runs: a strip of results that unfolds into their output."""

from __future__ import annotations

from functools import partial

from assist.book.task import Task
from assist.checks import history
from assist.due.survey import Survey
from assist.due.verdict import Verdict
from assist.errors import Invalid, describe
from assist.hints import Any
from assist.page.markup import Html, command, listing, tag, title
from assist.text import clip
from assist.timing import display
from assist.timing.instants import Instant, from_text

Run = dict[str, Any]

_MOST = 25
_WHOLE_OUTPUTS = 3
_END_OF_OLDER_OUTPUT = 240
_TONES = {"passed": "good", "running": "plan", **dict.fromkeys(history.FAILURES, "bad")}


def checks(survey: Survey) -> str:
    """Those that fail come first, then those that have run."""
    tasks = [task for task in survey.index.open_tasks() if task.command and not task.goal]
    tasks.sort(key=lambda task: (-int(task.fail_count), not task.last_run))
    return listing("Checks", tasks, partial(_check, survey), _MOST, "assist patrol log")


def _check(survey: Survey, task: Task) -> Html:
    now, trouble = survey.now, ""
    try:
        runs = history.shown(survey.home, task.id)
        rows = [_run(run, now, age < _WHOLE_OUTPUTS) for age, run in enumerate(reversed(runs))]
    except (Invalid, OSError) as error:
        runs, rows, trouble = [], [], f"Its runs cannot be read: {describe(error)}"
    if runs:
        last = tag(f"span.badge.{_tone(runs[-1])}", runs[-1]["result"], " ", _started(runs[-1], now))
    else:
        last = tag("span.badge.warn", "cannot tell") if trouble else tag("span.badge.idle", "no run on record")
    strip = tag("span.strip", *(tag(f"i.{_tone(run)}", title=f"{run['result']} {_started(run, now)}") for run in runs))
    summary = tag("summary", tag("span", title(task.title), tag("small", _plan(survey.judge(task), now))), strip, last)
    about = tag("p.quiet", tag("code", "$ ", clip(task.command, 500)), tag("span.text", trouble))
    whole = tag("p.quiet", "All the output: ", command(f"assist patrol log {task.id}")) if runs else ""
    return tag("li", tag("details", summary, tag("div.runs", about, *rows, whole), id=f"check-{task.id}"))


def _plan(verdict: Verdict, now: Instant) -> str:
    task = verdict.task
    rule = clip(task.trigger if task.event else task.recur, 60)
    if verdict.status == "waiting" and verdict.next_run:
        return f"{rule} · next {display.local(verdict.next_run, now)}"
    return f"{rule} · {verdict.status}"


def _run(run: Run, now: Instant, is_recent: bool) -> Html:
    output, kept = run["output"] or "", 2 * history.OUTPUT_KEPT if is_recent else _END_OF_OLDER_OUTPUT
    facts = [
        _started(run, now),
        "" if run["seconds"] is None else f"{run['seconds']:g}s",
        f"exit {run['exit']}" if run["exit"] else "",
    ]
    return tag(
        "div.run",
        tag("p", tag(f"b.{_tone(run)}", run["result"]), " ", tag("span.quiet", " · ".join(filter(None, facts)))),
        output and tag("pre", "…" if len(output) > kept else "", output[-kept:]),
    )


def _started(run: Run, now: Instant) -> str:
    return display.local(from_text(run["time"]), now)


def _tone(run: Run) -> str:
    return _TONES.get(run["result"], "warn")

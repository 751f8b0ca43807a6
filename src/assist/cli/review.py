"""A goal in the terminal: its review, its list of runs, and the live view of `goal run`."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from assist.cli import output, terminal
from assist.cli.terminal import fit, pad, paint
from assist.goals.runs import history
from assist.goals.runs.run import Run
from assist.goals.views.chart import Bar, Chart
from assist.goals.views.review import TONES, UNVERIFIED, Review, StepReview, dollars
from assist.goals.views.status import Activity, GoalStatus
from assist.goals.views.wording import output_of
from assist.system import paths
from assist.text import first_of, fold
from assist.timing import display
from assist.timing.durations import roughly
from assist.timing.instants import SECOND, Instant, to_wall

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "plan": "cyan", "idle": "dim"}
# Each result has a sign of its own, so that the chart can be read without colour.
_SIGNS = {"done": "█", "progress": "▆", "split": "▄", "running": "▒", "rejected": "x", "blocked": "?", "deferred": "z"}
_INDENT = " " * 16
_FILES_SHOWN = 4
_WIDEST = 110


def review(status: GoalStatus) -> Iterator[str]:
    found, goal, now = Review(status), status.goal, status.survey.now
    state = paint(paint(goal.state, _colour_of(goal.state)), "bold")
    yield f"{paint(goal.name, 'bold')}: {state}, {found.totals[0]}"
    yield from _wrapped(goal.objective, "")
    who = goal.agent or ("a host" if goal.is_hosted else "a runner")
    where = f"{paths.shortened(goal.dir)} · {who} · started {display.local(goal.started, now)}"
    yield from (paint(line, "dim") for text in (where, " · ".join(found.totals[1:])) for line in _wrapped(text, ""))
    if goal.state == "active" and not status.running:
        yield from ("", *_wrapped(f"Now: {status.message}", ""))
    looks = [line for text, lines in found.looks() for line in (*_wrapped(text, "  "), *map(_changed_line, lines))]
    yield from _section("Look at this first", looks, "yellow")
    yield from _section("At work", [line for agent in status.agents() for line in activity(agent, now)])
    yield from _section("Steps", [line for step in found.steps for line in _step(step)])
    yield from _section("Runs", list(_chart(status)))
    yield from _section("Result", list(_result(found)))
    yield from _section("No longer in place", _with_commands(found.losses()), "yellow")
    asked = _with_commands(found.questions)
    yield from _section("Needs you", asked, "red")
    if goal.state == "paused" and not asked:
        yield from ("", paint(f"→ assist goal start {goal.name}", "cyan"))
    yield from _section("To read and merge it", [f"  {command}" for command in found.merge_commands])


def run_list(status: GoalStatus) -> Iterator[str]:
    for run in status.runs:
        result, started = status.result_of(run), display.local(run.started, status.survey.now)
        took = f" after {roughly(run.seconds * SECOND)}" if run.ended else ""
        took += f" ({run.evidence})" if run.evidence not in ("", "none") else ""
        yield f"{run.number:>3}  {started}  {run.title}: {paint(result, _colour_of(result))}{took}"
        yield from (paint(f"     {fold(line)}", "dim") for line in output_of(run).splitlines()[-3:])
    yield from ("", paint(f"`assist goal log {status.goal.name} --run N` shows all of one run.", "dim"))


def activity(agent: Activity, now: Instant) -> list[str]:
    return [
        _row(paint("[>]", "cyan"), agent.run.step, agent.run.title, agent.facts(now)),
        paint(_INDENT + fit(agent.latest_news(now), _room() - len(_INDENT)), "dim"),
    ]


class LiveView:
    """A line for each run that ends and, on a terminal, the agents at work beneath them."""

    def __init__(self) -> None:
        self._told: set[int] | None = None
        self._waiting = ""
        self._drawn = 0

    def show(self, status: GoalStatus) -> None:
        goal, now = status.goal, status.survey.now
        if self._told is None:  # those from before `goal run` are no news
            self._told = {run.number for run in status.runs if not run.is_open}
        news = []
        for number in history.numbers(status.survey.home, goal.name):
            if number not in self._told and (run := history.read(status.survey.home, goal.name, number)):
                news.append(_news_of(run))
                self._told.add(number)
        is_waiting = status.decision.outcome in ("idle", "busy", "unsure") and not status.live_lanes
        waiting = status.message if is_waiting else ""
        if waiting and waiting != self._waiting:
            news.append(f"{to_wall(now, None):%H:%M}  {paint('waiting  ', 'dim')}  {fold(waiting)}")
        self._waiting = waiting
        self._draw(news, [line for agent in status.agents() for line in activity(agent, now)])

    def _draw(self, news: list[str], at_work: list[str]) -> None:
        at_work = at_work[: (terminal.screen_height() or 24) - 2] if output.on_terminal() else []
        if self._drawn:
            sys.stdout.write(f"\x1b[{self._drawn}F\x1b[J")  # up by that many lines, and erase from there on
        output.lines(news + at_work)
        output.flush()
        self._drawn = len(at_work)


def _news_of(run: Run) -> str:
    facts = [roughly(run.seconds * SECOND)]
    if run.whole_cost:
        facts.append(dollars(run.whole_cost))
    if run.result == "done" and run.evidence != "passes":
        facts.append(run.evidence if run.verified else UNVERIFIED.get(run.evidence, "not verified"))
    result = paint(f"{run.result:9}", _colour_of(run.result))
    return f"{to_wall(run.ended, None):%H:%M}  {result}  {run.title}  {paint(' · '.join(facts), 'dim')}"


def _step(step: StepReview) -> Iterator[str]:
    colour = _COLOURS[step.tone]
    yield _row(paint(f"[{step.box}]", colour), step.id, step.title, step.state, colour)
    changed = first_of(step.files, _FILES_SHOWN)
    facts = " · ".join(filter(None, [*step.facts, " ".join(step.commits[-3:])]))
    fits = len(f"{_INDENT}{facts} · {changed}") <= min(_room(), _WIDEST)
    details = [
        step.remark and f"“{step.remark}”",
        *([" · ".join(filter(None, [facts, changed]))] if fits else [facts, changed]),
        step.kept_on and f"its work is kept on the branch {step.kept_on}",
        *(f"the branch that you were using is now {name}" for name in step.left_on),
    ]
    for detail in filter(None, details):
        yield from (paint(line, "dim") for line in _wrapped(detail, _INDENT)[:3])


def _chart(status: GoalStatus) -> Iterator[str]:
    if not status.runs:
        return
    width, margin = max(min(_room(), 100) - 12, 20), " " * 10
    chart = Chart(status, width, narrowest=1)
    for lane, bars in chart.lanes.items():
        name = f"lane {lane}" if len(chart.lanes) > 1 else ""
        yield f"  {paint(name.ljust(7), 'dim')} {_track(bars, width)}"
    yield paint(f"{margin}{chart.left_label} {chart.right_label.rjust(width - len(chart.left_label) - 1)}", "dim")
    yield margin + "  ".join(f"{_sign(result)} {count} {result}" for result, count in chart.counts.items())


def _track(bars: list[Bar], width: int) -> str:
    cells = [paint("·", "dim")] * width
    for bar in bars:
        cells[bar.start : bar.end] = [_sign(bar.result)] * (bar.end - bar.start)
        if bar.end - bar.start > 3:
            cells[bar.end - 1] = " "  # a gap sets a long run apart from the next
    return "".join(cells)


def _sign(result: str) -> str:
    return paint(_SIGNS.get(result, "-"), _colour_of(result))


def _colour_of(state_or_result: str) -> str:
    return _COLOURS[TONES[state_or_result]]


def _result(found: Review) -> Iterator[str]:
    goal, (check, tone) = found.goal, found.check
    if check:
        yield from (paint(line, _COLOURS[tone]) for line in _wrapped(f"The check `{goal.check}` {check}", "  ")[:4])
    elif goal.state == "done" and any(step.box == "x" and step.tone == "warn" for step in found.steps):
        yield paint("  It had no acceptance check", "yellow")
    yield from _wrapped(found.lanes_lack, "  ")
    if changed := found.uncommitted():
        yield from _wrapped(f"Not committed: {first_of(changed, 8)}", "  ")
    for folder, names in found.kept_worktrees().items():
        yield from _wrapped(
            f"{folder} is kept, for what an agent made that is in no commit: {first_of(names, 5)}", "  "
        )


def _changed_line(line: str) -> str:
    return paint(fit(f"    {line}", _room()), {"+": "green", "-": "red"}.get(line[0], "bold"))


def _with_commands(texts: list[tuple[str, str]]) -> list[str]:
    pairs = ((_wrapped(text, "  "), [paint(f"  → {command}", "cyan")] * bool(command)) for text, command in texts)
    return [line for wrapped, command in pairs for line in (*wrapped, *command)]


def _section(heading: str, lines: list[str], colour: str = "") -> list[str]:
    return ["", paint(paint(heading, colour), "bold"), *lines] if lines else []


def _row(box: str, step_id: str, title: str, remark: str, colour: str = "dim") -> str:
    """On a terminal, the title is cut or padded so that the remarks line up at the right."""
    if output.on_terminal():
        taken = len(f"  [x] {step_id}    {remark}  ")
        title = pad(title, max(_room() - taken, 10))
    return f"  {box} {step_id}  {title}  {paint(remark, colour)}".rstrip()


def _wrapped(text: str, indent: str) -> list[str]:
    return [indent + line for line in terminal.wrap(fold(text), _room() - len(indent))] if text else []


def _room() -> int:
    """The width of a line. In a pipe, nothing is wrapped or cut."""
    return min(terminal.screen_width(), _WIDEST) if output.on_terminal() else 1 << 16

"""Looks the set-up over. Runs nothing and mends nothing."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

from assist import agents
from assist.agents import hook_settings
from assist.attention.kinds import KINDS
from assist.attention.overview import Attention
from assist.book import store
from assist.book.slips import slips
from assist.due.survey import Survey
from assist.errors import AssistError, Invalid, describe
from assist.goals.goal import Goal
from assist.goals.sessions import env_file
from assist.home import Home
from assist.system import abilities, landlock, paths, trust
from assist.text import counted, fold, quote, shell_words
from assist.timing import zones

_SHELL_WORDS = "cd . : ! [ { ( if for while until case exec eval exit export set umask trap read command"


class Finding:
    """`level` is `ok`, `note` or `problem`."""

    def __init__(self, level: str, area: str, text: str, fix: str = "") -> None:
        self.level = level
        self.area = area
        self.text = fold(text)
        self.fix = fold(fix) or None


def examine(home: Home) -> list[Finding]:
    findings = [*_permissions(home), _local_zone()]
    try:
        findings.insert(0, _root(home))
        findings += _book(Attention(Survey(home)))
    except (AssistError, OSError) as error:
        findings.append(Finding("problem", "files", describe(error), "make it yours to read, then run doctor again"))
    return findings + list(_hooks(home))


def _root(home: Home) -> Finding:
    missing = store.missing_book(home)
    return Finding("note", "root", missing, "assist tasks add TITLE") if missing else Finding("ok", "root", home.root)


def _permissions(home: Home) -> Iterator[Finding]:
    within = map(home.path, ("tasks", "goals", "locks", "var", "config.ini"))
    for path in filter(paths.is_present, [home.root, *within]):
        if not trust.is_usable(path):
            yield Finding("problem", "permissions", f"you cannot write {path}", shell_words("chmod", "u+rwX", path))
        elif cause := trust.others_control(path):
            text = f"{cause}, who could have commands run as you"
            yield Finding("problem", "permissions", text, shell_words("chmod", "go-w", path))


def _local_zone() -> Finding:
    try:
        return Finding("ok", "zones", f"local time is {zones.local_name() or 'a rule with no name'}")
    except Invalid as error:
        return Finding("problem", "zones", str(error), "unset TZ, or correct it")


def _book(attention: Attention) -> Iterator[Finding]:
    survey = attention.survey
    if not survey.index.damaged:
        yield Finding("ok", "files", f"{counted(survey.index.count_open(), 'open task')}, none damaged")
    told_apart = [store.missing_book(survey.home), *zones.local_warnings()]
    for warning in attention.warnings():
        if warning not in told_apart:
            yield Finding("note", "files", warning, "correct that, or leave it: it stops nothing")
    for task_id, keys in survey.index.hand_added.items():
        for key, meant in slips(keys):
            text = f"task {task_id}: its key {quote(key)} means nothing to assist; is it {meant}?"
            yield Finding("note", "files", text, f"correct {store.path_of(survey.home, task_id)}, or leave it")
    if not survey.events.bad_settings():
        yield Finding("ok", "settings", "config.ini is sound" if survey.config.sections else "the defaults apply")
    watched = [event for event in survey.events.sources if not survey.events.cannot_tell(event)]
    yield Finding("ok", "sources", f"watched: {', '.join(watched) or 'none'}")
    for item in attention.items:
        if area := KINDS[item.kind].area:
            area = "settings" if item.why().startswith("config.ini") else area
            yield Finding("problem", area, f"{item.id}: {item.why()}".lstrip(": "), str(item.fix()))
    yield from _timer(attention)
    for status in attention.goals:
        if abilities.RUNS_COMMANDS and not (status.goal.is_hosted or status.goal.is_closed):
            yield _runner(status.goal)
    if abilities.RUNS_COMMANDS and not landlock.is_available():
        yield Finding("note", "runners", "this system has no Landlock, so agents may write wherever you may")


def _timer(attention: Attention) -> Iterator[Finding]:
    """A timer that has stopped is among the items of `attention`."""
    timer = attention.timer
    if not abilities.RUNS_COMMANDS:
        fix = "have a host wake your goals: assist goal host NAME"
        yield Finding("note", "timer", abilities.refusal("a timer"), fix)
    elif timer.state == "alive" and (timer.is_installed or timer.has_ticked_thrice_since(0)):
        yield Finding("ok", "timer", f"it ticks every {timer.period}")
    elif timer.state == "alive":
        text = "something has just ticked, perhaps by hand, but no timer is installed"
        yield Finding("note", "timer", text, "assist schedule install")
    elif timer.state == "none":
        has_work = any(task.command or task.goal for task in attention.survey.index.open_tasks())
        text = "there is no timer, so no check runs and no goal wakes by itself"
        yield Finding("problem" if has_work else "note", "timer", text, "assist schedule install")


def _runner(goal: Goal) -> Finding:
    restart = f"assist goal pause {goal.name}; assist goal start {goal.name}"
    try:
        variables = {**os.environ, **(env_file.read(goal.env_file) if goal.env_file else {})}
        words = [agents.named(goal.agent).program] if goal.agent else shlex.split(goal.runner)
    except (Invalid, ValueError) as error:
        return Finding("problem", "runners", f"goal {goal.name}: {error}", f"mend that, or: {restart} --runner CMD")
    if not paths.is_folder(goal.dir):
        return Finding("problem", "runners", f"goal {goal.name}: {goal.dir} is missing", f"{restart} --dir DIR")
    # The first word after any NAME=value. What only the shell can make sense of gets the benefit of the doubt.
    program = paths.expanded(next((word for word in words if "=" not in word), ":").rstrip(";"))
    needs_no_program = program in _SHELL_WORDS.split() or any(sign in program for sign in "$`(;&|<>")
    path = os.path.join(goal.dir, program) if "/" in program else program
    if needs_no_program or paths.program(path, variables.get("PATH", "")):
        return Finding("ok", "runners", f"goal {goal.name}: {program}")
    text = f"goal {goal.name}: {program} is not on PATH, or cannot be run"
    return Finding("problem", "runners", text, f"install it, or: {restart} --runner CMD")


def _hooks(home: Home) -> Iterator[Finding]:
    if installed := hook_settings.installed_clis():
        yield Finding("ok", "hooks", f"installed for {', '.join(installed)}")
    else:
        fix = "assist hook install CLI" + ("" if abilities.RUNS_COMMANDS else " --print")
        yield Finding("note", "hooks", "no agent CLI has the hook, so no session is reminded", fix)
    for text, fix in hook_settings.notes():
        yield Finding("note", "hooks", text, fix)
    for text, fix in hook_settings.problems(home):
        yield Finding("problem", "hooks", text, fix)

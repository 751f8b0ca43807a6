"""A crontab, read as Debian's cron reads it, with cronie's `CRON_TZ`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import takewhile

from assist.errors import Invalid
from assist.system import machine, paths
from assist.text import clip, quote
from assist.timing import zones
from assist.timing.cron import Cron
from assist.transfer import cron_command
from assist.transfer.entry import Entry, OnLine, Source, origin_of

_JOB = re.compile(r"(@\S+|[*0-9]\S*(?:[ \t]+\S+){4})[ \t]+(.+)")
_LONG_NAME = re.compile(
    r"(sun|mon|tues|wednes|thurs|fri|satur)day|(jan|febr)uary|march|april|june|july|august|(septem|octo|novem|decem)ber",
    re.IGNORECASE,
)
_OUR_TIMER = re.compile(r"# assist-[0-9a-f]{12}$")
_PLAIN_WORD = re.compile(r"[\w/.~$&|;][\w/.~${}&|;-]*")


class Job:
    """`variables` are those that were set above it, and `comment` is the one directly above."""

    def __init__(self, number: int, schedule: str, text: str, variables: dict[str, str], comment: str) -> None:
        self.number = number
        self.schedule = " ".join(schedule.split())
        self.text = text
        self.variables = variables
        self.comment = comment


def read(source: Source) -> list[Entry]:
    jobs = list(_jobs(source))
    has_users, entries = _has_user_column(source.path, jobs), []
    private_names: dict[str, str] = {}
    for job in jobs:
        with OnLine(job.number):
            entries.append(_entry(source, job, has_users, private_names))
    if any(job.variables.get("MAILTO") for job in jobs):
        source.warnings.append("no mail is sent; `assist patrol log` has the output, and `assist status` each failure")
    return entries


def _jobs(source: Source) -> Iterator[Job]:
    variables: dict[str, str] = {}
    comment, commented = "", 0
    for number, raw in source.lines():
        line = raw.lstrip(" \t")
        if line.startswith("#"):
            comment, commented = line.strip("# \t"), number
        elif _OUR_TIMER.search(line):
            source.warnings.append(f"line {number} is assist's own timer, and was left out")
        elif job := _JOB.fullmatch(line):
            yield Job(number, job[1], job[2], variables, comment if commented == number - 1 else "")
        elif setting := cron_command.setting_in(line):
            variables = {**variables, **setting}
        else:
            raise Invalid(f"line {number}: {quote(line, 60)} is neither NAME=value nor five time fields and a command")


def _has_user_column(path: str, jobs: list[Job]) -> bool:
    """A copy of a system crontab shows itself by `root`, or by the user's own name. `backup` may well be a program."""
    if os.path.basename(os.path.dirname(path)) == "cron.d" or path == paths.without_links("/etc/crontab"):
        return True
    if not all(re.match(r"[\w.-]+[ \t]+\S", job.text) for job in jobs):
        return False
    users = {"root", machine.user_name()} if path else {"root"}
    return any(
        name in users and not paths.program(name, search_path)
        for name, search_path in {(job.text.split()[0], job.variables.get("PATH", cron_command.PATH)) for job in jobs}
    )


def _entry(source: Source, job: Job, has_users: bool, private_names: dict[str, str]) -> Entry:
    user, text = [*job.text.split(None, 1), ""][:2] if has_users else (machine.user_name(), job.text)
    if not text.strip():
        raise Invalid("the job has no command" + (" after its user" if has_users else ""))
    entry = Entry(job.number, origin_of("crontab", f"{job.schedule} {job.text}", str(sorted(job.variables.items()))))
    entry.fields = {"title": f"{_name(text)} ({job.schedule})", "state": "paused"}
    entry.leftovers = {"comment": job.comment} if job.comment and not _may_hold_a_value(job.comment) else {}
    if job.variables.get("MAILTO"):
        entry.add_leftover("MAILTO", job.variables["MAILTO"])
    schedule = _LONG_NAME.sub(lambda name: name[0][:3], job.schedule)
    if why := _why_not(schedule, user):
        source.warnings.append(f"line {job.number} {why}: leave it in the crontab. Its task has no command")
        shown = _name(text) if cron_command.has_assignment(text) or cron_command.has_input(text) else job.text
        entry.add_leftover("crontab line", f"{job.schedule} {shown}")
        if job.variables:
            entry.add_leftover("variables", ", ".join(job.variables))
    else:
        command, entry.private = cron_command.for_shell(text, job.variables, private_names)
        entry.fields.update(recur=f"cron:{schedule}", tz=_zone(job), command=command, timeout="none", catch_up="no")
    return entry


def _may_hold_a_value(comment: str) -> bool:
    """As does a setting that was switched off."""
    return bool(cron_command.setting_in(comment)) or cron_command.has_assignment(comment)


def _why_not(schedule: str, user: str) -> str:
    """Why assist cannot run a line that cron accepts."""
    if user != machine.user_name():
        return f"runs as the user {quote(user)}, which assist cannot do"
    if schedule.lower() == "@reboot":
        return "runs at boot, which assist cannot do"
    if (problem := _problem_of(schedule)) and _has_sound_values(schedule):
        return f"has a schedule that assist cannot follow ({problem})"
    return ""


def _has_sound_values(schedule: str) -> bool:
    """Cron asks no more. It takes 31 February and the range 22-2, and never runs at either."""
    without_steps = [re.sub(r"/[1-9][0-9]*", "", field) for field in schedule.split()]
    fields = [",".join(re.findall(r"[^-~,]+", field)) or "*" for field in without_steps]  # a range gives its two ends
    # The day and the month are checked apart.
    halves = ([*fields[:3], "*", "*"], ["*", "*", "*", *fields[3:]])
    return not any(_problem_of(" ".join(half)) for half in halves)


def _problem_of(schedule: str) -> str:
    try:
        Cron(schedule)
    except Invalid as error:
        return str(error.args[0])
    return ""


def _name(text: str) -> str:
    """A title is shown and published, so it stops before any option, address or quotation: those hold the secrets."""
    words = text.split()
    while len(words) > 1 and "=" in words[0]:
        del words[0]
    return clip(" ".join(takewhile(_PLAIN_WORD.fullmatch, words[:6])).rstrip("&|; "), 80) or "cron job"


def _zone(job: Job) -> str:
    """The daemon goes by the machine's zone, whatever `TZ` says in a shell or in the crontab."""
    if name := job.variables.get("CRON_TZ"):
        return str(zones.load(name))
    return machine.zone_in(machine.LOCAL_ZONE_FILE)

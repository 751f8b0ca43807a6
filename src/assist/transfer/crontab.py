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
from assist.transfer import cron_command
from assist.transfer.entry import Entry, OnLine, Source, origin_of

_JOB = re.compile(r"(@\S+|[*0-9]\S*(?:[ \t]+\S+){4})[ \t]+(.+)")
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
    for job in jobs:
        with OnLine(job.number):
            entries.append(_entry(source, job, has_users))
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
    """A copy of a system crontab shows itself by a first word that is a user and no program."""
    if os.path.basename(os.path.dirname(path)) == "cron.d" or path == paths.without_links("/etc/crontab"):
        return True
    if not all(re.match(r"[\w.-]+[ \t]+\S", job.text) for job in jobs):
        return False
    return any(
        paths.expanded(f"~{name}") != f"~{name}" and not paths.program(name, search_path)
        for name, search_path in {(job.text.split()[0], job.variables.get("PATH", cron_command.PATH)) for job in jobs}
    )


def _entry(source: Source, job: Job, has_users: bool) -> Entry:
    user, text = [*job.text.split(None, 1), ""][:2] if has_users else (machine.user_name(), job.text)
    if not text.strip():
        raise Invalid("the job has no command" + (" after its user" if has_users else ""))
    entry = Entry(job.number, origin_of("crontab", f"{job.schedule} {job.text}", str(sorted(job.variables.items()))))
    entry.fields = {"title": f"{_name(text)} ({job.schedule})", "state": "paused"}
    entry.leftovers = {"comment": job.comment} if job.comment else {}
    if job.variables.get("MAILTO"):
        entry.add_leftover("MAILTO", job.variables["MAILTO"])
    if job.schedule.lower() == "@reboot" or user != machine.user_name():
        why = "runs at boot" if user == machine.user_name() else f"runs as the user {quote(user)}"
        source.warnings.append(
            f"line {job.number} {why}, which assist cannot do: leave it in the crontab. Its task has no command"
        )
        settings = (f"{name}={value}" for name, value in job.variables.items())
        entry.add_leftover("crontab line", "\n".join([*settings, f"{job.schedule} {job.text}"]))
    else:
        command = cron_command.for_shell(text, job.variables)
        entry.fields.update(recur=f"cron:{job.schedule}", tz=_zone(job), command=command, timeout="none", catch_up="no")
    return entry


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

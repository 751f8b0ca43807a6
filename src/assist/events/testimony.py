"""What a caller says of an event: that it came, or that it did not."""

from __future__ import annotations

from assist.book.values import subject_of
from assist.config import Config
from assist.errors import Invalid
from assist.events import detection, gaps, ledger, sources
from assist.home import Home
from assist.text import quote


def it_came(home: Home, event: str, subject: str) -> None:
    if event == sources.CHECK_FAILED:  # it wakes agents, which must not wake each other
        home.require_person(f"due emit {event}")
    detection.emit(home, sources.known(Config(home), event).event, subject_of(event, subject))


def it_did_not_come(home: Home, event: str, subject: str) -> None:
    """Closes the gaps that `subject` matches. "" matches any."""
    home.require_person("due dismiss")
    subject = subject_of(event, subject)
    are_files = sources.known(Config(home), event).watches_files
    with ledger.Change(home) as (known, _):
        found = [(gap, each) for gap in gaps.names(event) for _, each in known.occurrences(gap, subject, are_files)]
        if not found:
            about = f"{event} for {quote(subject)}" if subject else event
            raise Invalid(f"{about} is not in doubt; `assist due run` lists the tasks that are")
        for gap, each in found:
            known.strike(gap, each)

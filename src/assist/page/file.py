"""The job `report`: puts the page into a file, and over nothing but an earlier page."""

from __future__ import annotations

from assist.errors import Invalid, Refused
from assist.home import Home
from assist.jobs import Job
from assist.page.document import SIGNATURE, Page
from assist.page.freshness import ticked_path
from assist.system import files, paths


def work(job: Job, path: str) -> None:
    _write(job.home, path)


def write_page(home: Home, typed: str) -> tuple[str, str]:
    """Its path and the outcome. With no name it is the timer's page, or else the root's."""
    timers = ticked_path(home)
    path = paths.absolute(typed or timers or home.path("report.html"))
    outcome = _write(home, path)
    if paths.real(path) == timers:
        Job(home, "report").record(None)  # that settles the complaint that the timer cannot write it
    return path, outcome


def _write(home: Home, path: str) -> str:
    """The outcome of reading the book. If it cannot be read, the page says so before this raises."""
    _require_replaceable(path)
    page = Page(home, path)
    files.replace(paths.real(path), page.html.encode(errors="replace"), 0o600, durable=False)
    return page.outcome()


def _require_replaceable(path: str) -> None:
    if not paths.is_present(path):
        return
    if not paths.is_file(path):
        raise Invalid(f"{path} is not a regular file; name one, or use `--output -` for stdout")
    start = files.read_part(path, 0, len(SIGNATURE))
    if start not in (b"", SIGNATURE.encode()):  # `mktemp`, or a power cut, leaves an empty one
        raise Refused(f"{path} is not a page that assist wrote, and is left as it is; remove it, or name another file")

"""One look at every source. Records nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from assist.errors import Invalid, describe
from assist.events import watches
from assist.events.ledger import Ledger
from assist.events.sources import Source
from assist.hints import Any
from assist.home import Home
from assist.text import fold, last_line, last_lines, quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.shell import Command

_NOT_FOUND = (": not found", ": command not found")
_OUTPUT_LIMIT = 4 << 20


class Observation:
    """A new snapshot and the subjects that differ from the old; or an error; or, with neither, an absent source."""

    def __init__(self, snapshot: Any = None, subjects: Sequence[str] = (), error: str = "") -> None:
        self.snapshot = snapshot
        self.subjects = subjects
        self.error = error


def look(home: Home, sources: Iterable[Source], ledger: Ledger) -> dict[str, Observation]:
    usable = [source for source in sources if not source.problem]
    observed = {source.event: Observation() for source in usable}
    present = [source for source in usable if source.watch != "emit" and not source.absence()]
    commands = _run_side_by_side(home, [source for source in present if source.watch == "command"])
    for source in present:
        try:
            found = _observe(source, ledger.snapshot_of(source), commands.get(source.event))
        except (Invalid, OSError) as error:
            found = Observation(error=fold(f"the source of {source.event} cannot be read: {describe(error)}"))
        if not source.absence():  # it may have been deleted while we looked
            observed[source.event] = found
    return observed


def _observe(source: Source, old: Any, command: Command | None) -> Observation:
    if command is None:
        return Observation(*watches.look(source, old))
    if command.failure:
        raise Invalid(f"its command {command.failure}")
    if not command.child.stdout.strip():
        is_pipeline = bool(re.search(r"(?<!\|)\|(?!\|)", source.target))
        # A pipeline may never have worked, and old lines that were forgotten would fire again.
        _doubt_emptiness(bytes(command.child.stderr), any_word_counts=is_pipeline or bool(old))
    if command.child.truncated:
        raise Invalid("its command printed more than 4 MiB")
    return Observation(*watches.new_lines(bytes(command.child.stdout), old))


def _doubt_emptiness(stderr: bytes, any_word_counts: bool) -> None:
    """A pipeline exits as its last part does, so only its complaints tell that an earlier part failed."""
    for line in stderr.decode(errors="replace").splitlines():
        if line.partition(": ")[0].endswith("/sh") or line.endswith(_NOT_FOUND):
            raise Invalid(f"a part of its command could not be run: {line[:300]}")
    if any_word_counts and (said := last_line(last_lines(stderr, 300))):
        raise Invalid(f"its command printed nothing but {quote(said)}; if that is no failure, send it to /dev/null")


def _run_side_by_side(home: Home, sources: list[Source]) -> dict[str, Command]:
    if not sources:
        return {}
    from assist import shell
    from assist.system import children

    commands = [shell.Command(home, source.target, home.root, source.timeout, keep=_OUTPUT_LIMIT) for source in sources]
    with children.ending_them_if_terminated():  # nobody else would enforce their timeouts
        shell.run_together(commands)
    return {source.event: command for source, command in zip(sources, commands)}

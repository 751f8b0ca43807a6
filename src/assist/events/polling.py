"""One look at every source. Records nothing."""

from __future__ import annotations

from assist.errors import Invalid, describe
from assist.events.ledger import Ledger
from assist.events.sources import Source
from assist.home import Home
from assist.text import fold
from assist.timing import durations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from assist.system.children import Child

_OUTPUT_LIMIT = 4 << 20


class Sight:
    """A new snapshot and the subjects that fire; or an error; or, with neither, an absent source."""

    def __init__(self, snapshot: Any = None, subjects: Sequence[str] = (), error: str = "") -> None:
        self.snapshot = snapshot
        self.subjects = subjects
        self.error = error


def look(home: Home, sources: Iterable[Source], ledger: Ledger) -> dict[str, Sight]:
    usable = [source for source in sources if not source.problem]
    sights = {source.event: Sight() for source in usable}
    present = [source for source in usable if source.watch != "emit" and not source.absence()]
    commands = _run_side_by_side(home, [source for source in present if source.watch == "command"])
    for source in present:
        try:
            sight = _sight(source, ledger.snapshot_of(source), commands.get(source.event))
        except (Invalid, OSError) as error:
            sight = Sight(error=fold(f"the source of {source.event} cannot be read: {describe(error)}"))
        if not source.absence():  # it may have been deleted while we looked
            sights[source.event] = sight
    return sights


def _sight(source: Source, old: Any, command: Child | None) -> Sight:
    from assist.events import watches

    if command is None:
        return Sight(*watches.look(source, old))
    if command.timed_out:
        raise Invalid(f"its command did not end within {source.timeout}")
    if command.code:
        said = command.last_words(200)
        raise Invalid(f"its command exited {command.code}" + (f": {said}" if said else ""))
    if command.truncated:
        raise Invalid("its command printed more than 4 MiB")
    return Sight(*watches.new_lines(bytes(command.stdout), old))


def _run_side_by_side(home: Home, sources: list[Source]) -> dict[str, Child]:
    if not sources:
        return {}
    from assist.system import children

    started = {
        source.event: children.Child(
            children.shell(source.target),
            home.root,
            home.child_environment(),
            timeout=durations.seconds(source.timeout),
            keep=_OUTPUT_LIMIT,
        )
        for source in sources
    }
    # Nobody else would enforce their timeouts.
    with children.ending_them_if_terminated():
        children.wait_for(list(started.values()))
    return started

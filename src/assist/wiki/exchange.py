"""One sync: read the page, apply its edits, write it anew, and begin again if someone else pushed first."""

from __future__ import annotations

import time

from assist import stored
from assist.due.survey import Survey
from assist.errors import Busy, Invalid, Refused
from assist.home import Home
from assist.system import machine
from assist.text import clip, fold
from assist.timing.instants import whole_second
from assist.wiki import writing
from assist.wiki.edits import Edits
from assist.wiki.git import default_branch
from assist.wiki.identity import Identity
from assist.wiki.markup import plain
from assist.wiki.mirror import Mirror
from assist.wiki.reading import Page, stamp_line
from assist.wiki.remote import Remote
from assist.wiki.snapshot import INDEX, PAGE_LIMIT, SYNCED, Snapshot

_ATTEMPTS = 40
_REJECTIONS_OF_ONE_COMMIT = 4  # with nobody else pushing, it is no race


def exchange(home: Home, remote: Remote, choice: str = "") -> Exchange:
    """The caller holds the job `sync`. `choice` is `new` or `keep`, in a root that is a copy."""
    return Exchange(home, remote, home.path("var/wiki/mirror"), choice, dry_run=False).run()


def rehearse(home: Home, remote: Remote, choice: str = "") -> Exchange:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="assist-") as folder:
        return Exchange(home, remote, folder, choice, dry_run=True).run()


def _fall_out_of_step(attempt: int) -> None:
    """Rivals wait for a random time, which may be longer with each attempt, up to a second."""
    share = int(machine.random_hex(2), 16) / 256
    time.sleep(share * min((attempt + 1) / 10, 1))


class Exchange:
    """`happened` has rows of a verb, a name and a title."""

    def __init__(self, home: Home, remote: Remote, mirror_folder: str, choice: str, dry_run: bool) -> None:
        self._home = home
        self._remote = remote
        self._mirror_folder = mirror_folder
        self._claims_the_page = choice == "keep"
        self._dry_run = dry_run
        self.identity = Identity.new() if choice == "new" else Identity.load(home)
        self.happened: list[tuple[str, str, str]] = []
        self.warnings: list[str] = []
        self.written: list[str] = []
        self.outcome = "ok"

    def run(self) -> Exchange:
        rejected: list[str] = []
        snapshot = Snapshot.load(self._home)
        for attempt in range(_ATTEMPTS):
            branch, commit = default_branch(self._remote)
            if commit == snapshot.commit and not self._merge(snapshot):
                return self._finish()
            mirror = Mirror(self._mirror_folder, self._remote)
            snapshot = mirror.fetch(branch, commit, self.identity.page)
            changes = self._merge(snapshot)
            if self._dry_run or not changes:
                return self._finish(snapshot, changes)
            if self.identity.page in changes:
                changes[self.identity.page] = self._stamped(changes[self.identity.page])
            message = f"Update the tasks of {plain(writing.machine_name(self._home))}\n"
            pushed, rejection = mirror.push(branch, snapshot.commit, changes, message, self._home.clock())
            if pushed:
                return self._finish(Snapshot(commit=pushed, pages={**snapshot.pages, **changes}), changes)
            rejected.append(snapshot.commit)
            if rejected.count(snapshot.commit) == _REJECTIONS_OF_ONE_COMMIT:
                said = clip(fold(self._remote.hide(rejection)), 400)
                raise Refused(f"{self._remote} rejects the push; check that you may write to the wiki (git: {said})")
            _fall_out_of_step(attempt)
        raise Busy(f"others pushed to {self._remote} first, {_ATTEMPTS} times; try again")

    def _merge(self, snapshot: Snapshot) -> dict[str, str]:
        """Applies the page's edits, and gives the pages that must change. Ours has no stamp yet."""
        home, identity = self._home, self.identity
        page = Page(identity.page, snapshot.pages.get(identity.page, ""))
        if self._claims_the_page:
            identity.claim(page.stamp)
        identity.require_sole_writer(home, page.stamp)
        if self._claims_the_page and not self._dry_run:
            identity.save(home)
        edits = Edits(home, identity, page, self._dry_run).apply()
        earlier = {row[1:] for row in self.happened}
        self.happened += [row for row in dict.fromkeys(edits.happened) if row[1:] not in earlier]
        survey = Survey(home, dry_run=self._dry_run)
        body = writing.body(survey, page.name, edits.notes)
        self.warnings, self.outcome = [*edits.warnings, *survey.index.warnings], survey.outcome()
        self.warnings += [*survey.index.damaged.values(), *survey.event_troubles()]
        changes = {}
        if not page.stamp or page.text.rstrip() != f"{stamp_line(page.stamp)}\n\n{body}".rstrip():
            changes[page.name] = body
        try:
            if index := writing.changed_index(snapshot, page.name, writing.machine_name(home)):
                changes[INDEX] = index
        except Invalid as error:
            self.warnings.append(str(error))
        return changes

    def _stamped(self, body: str) -> str:
        text = f"{stamp_line(self.identity.next_stamp())}\n\n{body}"
        if len(text.encode(errors="surrogateescape")) > PAGE_LIMIT:
            raise Invalid(f"{self.identity.page} would be too large to read back; move its notes to another page")
        self.identity.save(self._home)
        return text

    def _finish(self, snapshot: Snapshot | None = None, changes: dict[str, str] | None = None) -> Exchange:
        self.written = list(changes or ())
        if self._dry_run:
            return self
        if self.identity.page in self.written:
            self.identity.landed = self.identity.edition
            self.identity.save(self._home)
        if snapshot:
            snapshot.save(self._home)
        stored.note_time(self._home.path(SYNCED), whole_second(self._home.clock()))
        return self

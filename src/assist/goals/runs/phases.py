"""Takes a run from phase to phase. Each transition does one outside thing, can be repeated, and stores the next phase.

So recovery after a kill is the normal path: read the phase, and advance it. A run's cost is written down before its
verification begins, and its step is closed only after that.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from assist.book import notes, store
from assist.book.task import Task
from assist.errors import Invalid, NotFound, Unreadable, describe
from assist.goals import goal as goals
from assist.goals.causes import Cause, cause
from assist.goals.evidence import judging, proofs, reviewing
from assist.goals.evidence.trials import Stopped
from assist.goals.goal import Goal
from assist.goals.runs import additions, closing, result
from assist.goals.runs.run import Run
from assist.goals.runs.site import OUTPUT_KEPT, Site
from assist.goals.sessions.recorder import Summary, summary_of
from assist.goals.sessions.report import Report, ReportLines
from assist.goals.sessions.secrets import mask_for
from assist.goals.sessions.transcript import Transcript
from assist.goals.steps import Steps
from assist.goals.work.worktree import Worktree
from assist.home import Home
from assist.system import paths, processes
from assist.system.leases import Lease
from assist.text import clip, last_line, last_lines
from assist.timing.instants import to_text, whole_second


class Conductor(Site):
    """Of one lane's runs."""

    def __init__(self, home: Home, goal: Goal, lane: int, lease: Lease | None) -> None:
        super().__init__(home, goal, lane, lease)
        self._remarks: list[Cause] = []
        self._summary: tuple[str, Summary] | None = None

    def goes_on(self, goal: Goal) -> bool:
        """Whether it is active, and has not been restarted since this wake began."""
        return goal.state == "active" and goal.start_number == self._goal.start_number

    def begin(self, run: Run) -> Run | None:
        """Assigned to working: the folder is made ready, and the agent may start. None if it is no longer wanted."""
        try:
            found = self.place.begin(run)
            with self._changing(run) as (goal, run):
                if self.goes_on(goal) and not run.is_stopped:  # a set-up can take minutes
                    run.phase, run.found = "working", found
                    run.boot = processes.namespace() if self._lease else ""
        except OSError as error:
            raise Unreadable(describe(error)) from None
        if run.phase == "working":
            return run
        self.withdraw(run)
        return None

    def withdraw(self, run: Run, need: Cause | None = None) -> None:
        """No agent was started, so the run does not count."""
        with self._changing(run) as (goal, run):
            goal.runs.remove(run)
            if need and goal.state == "active":
                goal.become("blocked", self._home.clock(), need)

    def advance(self, run: Run, remarks: list[Cause]) -> Run | None:
        """As far as it can go now, once its agent has ended. `remarks` say how. None if no agent was started."""
        if run.phase == "assigned" or (run.phase == "working" and self._was_never_launched(run)):
            self.withdraw(run)
            return None
        transitions = {
            "working": self._collect,
            "collected": self._take_in,
            "queued": self._verify,
            "reviewing": self._review,
            "landing": self._land,
            "judged": self._close,
        }
        self._remarks = remarks
        with contextlib.ExitStack() as turn:
            try:
                while run.is_open:
                    if run.phase in ("queued", "reviewing", "landing"):
                        turn.enter_context(self.turn())
                    run = transitions[run.phase](run)
            except _MustWait as wait:
                return self._wait(run, wait.args[0])
            except Invalid as error:
                return self._wait(run, cause("told", text=error), cause("cannot-verify", problem=error))
            except Unreadable as error:
                with self._changing(run) as (goal, run):
                    why = goal.note_failure(error, self._home.clock())
                    run.waits_for = None if why.kind == "failed-once" else why
        return run

    def _collect(self, run: Run) -> Run:
        """Working to collected: the second snapshot is taken, and what the run cost is written down."""
        home, place = self._home, self.place
        if run.is_from_older_format:
            from assist.goals.work import upgrade

            upgrade.read_output_of_format_1(home, self._goal, run)
        summary = self._summary_of(run)
        report = Report(summary.report, self._notes_during(run))
        reasons = report.reasons
        found = (
            upgrade.collect(place, run, reasons)
            if run.is_from_older_format
            else place.collect(run, summary.ended, reasons)
        )
        with self._changing(run) as (_, run):
            run.phase, run.found = "collected", found
            run.reason, run.left, run.assumed = clip(" ".join(reasons), OUTPUT_KEPT), report.left, report.assumed
            if not run.ended:
                self._note_end(run, summary)
        return run

    def _take_in(self, run: Run) -> Run:
        """Collected to queued or judged: what it erased is put back, and its report is applied."""
        if run.found.must_put_back:
            self.place.put_back(run)
        summary = self._summary_of(run)
        report = Report(summary.report)
        with self._changing(run) as (goal, run):
            run.phase = "judged"
            if not (step := self._step_of(goal, run)) or goal.state == "dropped":
                return run
            additions.make(self._home, goal, run, report)
            is_claimed = step.is_finished or ((report.done or run.said_done) and step.state == "pending")
            to_pass = proofs.for_step(self._home, goal, step) if is_claimed else []
            has_own_proof = not all(proof.is_goals_check for proof in to_pass)
            run.claims_done = is_claimed and not run.found.obstacle and (has_own_proof or not result.is_denied(run))
            is_untried = not (run.found.has_changed or run.found.rejection or goal.state_of(run.step).kept_on)
            if run.claims_done and run.mends_a_check and goal.branch and is_untried:
                run.claims_done = False
                run.found = run.found.but(question=cause("nothing-to-mend", branch=goal.branch_name))
            if run.claims_done and not run.found.rejection:
                run.phase = "queued"
        return run

    def _verify(self, run: Run) -> Run:
        """Queued onwards: the trials are run, on a branch on what would land."""
        place, work, goal = self.place, run.found.work, goals.read(self._home, self._goal.name)
        step, rejection = self._step_of(goal, run), None
        to_pass = proofs.for_step(self._home, goal, step) if step else []
        place.recover()
        if isinstance(place, Worktree) and work:
            work, rejection = place.stage(run, work)
            run = run.but(found=run.found.but(work=work))
            if work.commit and work.commit == work.onto:  # it has landed before a kill
                return self._store(run, phase="landing", found=run.found)
        if _is_called_off(goal, run):
            return self._store(run, phase="judged", claims_done=False)
        with contextlib.ExitStack() as shown:
            hidden: list[str] = []
            if isinstance(place, Worktree) and work and to_pass and not rejection:
                self._require_free(place)
                rejection = self._show_for_trials(place, work.commit or work.onto)
                hidden = shown.enter_context(place.as_it_would_land())
            if rejection:
                return self._store(run, phase="judged", found=run.found.but(rejection=rejection))
            bench = self.bench(lambda: self._is_stopped(run))
            try:
                verdict = judging.try_work(bench, goal, run, to_pass)
            except Stopped:
                return run
        if verdict.rejection and hidden:
            verdict.rejection = cause("without-ignored", *place.shown(hidden)).but(behind=verdict.rejection)
        with self._changing(run) as (goal, run):
            run.found, run.waits_for = run.found.but(work=work), None
            judging.note_verdict(bench, goal, run, verdict)
            run.phase = _after_trials(goal, run)
        return run

    def _review(self, run: Run) -> Run:
        """Reviewing onwards. A reader that has been started is never paid for twice."""
        home, place, goal = self._home, self.place, goals.read(self._home, self._goal.name)
        if not run.is_being_read:
            if _is_called_off(goal, run) or not (step := self._step_of(goal, run)):
                return self._store(run, phase="judged", claims_done=False)
            if home.clock() < run.review_at:
                raise _MustWait(cause("reviewer-rests", until=to_text(run.review_at)))
            if isinstance(place, Worktree) and (work := run.found.work):
                place.show(work.commit or work.onto, work.commit or work.onto)
            executor = self.executor()
            run = self._store(run, is_being_read=True, reviews=run.reviews + 1, waits_for=None)
            reviewing.have_read(executor, place, goal, run, step)
        place.recover()
        transcript = Transcript(home, goal.name, run.review_token)
        has_started = paths.is_taken(transcript.path(0))
        summary = summary_of(home, goal, run.review_token)
        with self._changing(run) as (goal, run):
            run.is_being_read = goal.check_is_current = False  # a review can take hours
            if has_started:
                reviewing.note_answer(goal, run, summary, last_line(transcript.ending(400).strip()), home.clock())
            if has_started and not (run.review_at or (run.is_stopped and run.reviewed is None)):
                run.is_read = True
                run.phase = _after_trials(goal, run)
        return run

    def _land(self, run: Run) -> Run:
        """Landing to judged, under the book's lock: the branch does not move once `goal finish` has returned."""
        place, work = self.place, run.found.work
        assert isinstance(place, Worktree) and work
        with self._changing(run) as (goal, run):
            found = None
            if work.onto == work.commit or not _is_called_off(goal, run):
                if work.onto != work.commit:
                    self._require_free(place)
                found = place.land(run, work)
            if found:
                run.phase, run.found, goal.has_landed = "judged", found, True
            else:
                run.phase, goal.check_is_current = "queued", False
        return run

    def _close(self, run: Run) -> Run:
        """Judged to closed: the run gets its result, and its step and goal follow from that."""
        with self._changing(run) as (goal, run):
            self._step_of(goal, run)
            closing.close(self.place, goal, run, self._summary_of(run))
        return run

    @contextlib.contextmanager
    def _changing(self, run: Run) -> Iterator[tuple[Goal, Run]]:
        with goals.changing(self._home, self._goal.name) as goal:
            yield goal, goal.run_with(run.token)

    def _store(self, run: Run, **changes: object) -> Run:
        with self._changing(run) as (goal, run):
            goal.runs[goal.runs.index(run)] = run = run.but(**changes)
        return run

    def _wait(self, run: Run, why: Cause | None, need: Cause | None = None) -> Run:
        if run.waits_for == why and not need:  # writing would only wake `goal run`
            return run
        with self._changing(run) as (goal, run):
            run.waits_for = why
            if need and goal.state == "active":
                goal.become("blocked", self._home.clock(), need)
        return run

    def _was_never_launched(self, run: Run) -> bool:
        """A kill may come between the phase and the launch, which makes the transcript. A power cut can lose that."""
        is_same_boot = run.boot == processes.namespace() != "-"  # "-" where the system does not tell
        return is_same_boot and not paths.is_taken(Transcript(self._home, self._goal.name, run.token).path(0))

    def _require_free(self, place: Worktree) -> None:
        if obstacle := place.branch.obstacle():
            raise _MustWait(obstacle)

    def _step_of(self, goal: Goal, run: Run) -> Task | None:
        """None if it is no step of the goal any more."""
        with contextlib.suppress(Invalid, NotFound):
            if (step := store.read(self._home, run.step).task).goal == goal.name:
                return step
        if Steps(self._home, goal).doubt():
            raise _MustWait(None)
        return None

    def _summary_of(self, run: Run) -> Summary:
        if not self._summary or self._summary[0] != run.token:
            self._summary = run.token, summary_of(self._home, self._goal, run.token)
        return self._summary[1]

    def _notes_during(self, run: Run) -> list[str]:
        try:
            found = (note for note in notes.read(self._home, run.step) if note.time >= run.started)
            return list(map(mask_for(self._goal), texts)) if (texts := [note.text for note in found]) else []
        except (Invalid, OSError):
            return []

    def _note_end(self, run: Run, summary: Summary) -> None:
        printed = Transcript(self._home, self._goal.name, run.token).ending(4 * OUTPUT_KEPT)
        run.said = last_lines(ReportLines(run.token).removed_from(printed).encode(), OUTPUT_KEPT)
        run.remarks = [*self._remarks, *([cause("ended", reason=summary.ended_for)] if summary.ended_for else [])]
        run.remarks += [cause("recording-cut-short")] if self._lease and not summary.is_whole else []
        run.ended = whole_second(self._home.clock())
        run.exit = -1 if summary.exit is None else summary.exit
        run.cost = summary.cost
        run.tokens = summary.tokens
        run.session = summary.session
        run.denied = summary.denied
        run.remark = Report(summary.report).remark

    def _is_stopped(self, run: Run) -> bool:
        return goals.read(self._home, self._goal.name).run_with(run.token).is_stopped


class _MustWait(Exception):
    """Its argument is the cause, unless the wake table will give that."""


def _after_trials(goal: Goal, run: Run) -> str:
    if run.found.rejection or not run.claims_done:
        return "judged"
    if goal.has_reviewer and not run.is_read:
        return "reviewing"
    return "landing" if run.found.work and run.found.work.commit else "judged"


def _is_called_off(goal: Goal, run: Run) -> bool:
    """A person who has finished a goal may be merging its branch."""
    return goal.run_with(run.token).is_stopped or (goal.is_closed and goal.branch)

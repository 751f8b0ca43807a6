"""The sentence for each kind of cause, and for each kind of thing that is kept.

In a template, `{fact:q}` is quoted, `{fact:last}` is its quoted last line, and `{behind}` is the cause behind it.
"""

from __future__ import annotations

from assist.goals.causes import Cause
from assist.text import clip, counted, first_of, last_line, quote, shell_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assist.goals.runs.run import Run
    from assist.goals.wake.table import Decision
    from assist.goals.work.journal import Kept

_LOG = "read `assist goal log {goal}`"
_NEVER = "Such a file never lands, whatever the reason, so its change was taken out."
_SENTENCES = {
    "told": "{text}",
    # What a wake found.
    "inactive": "the goal is {state}; only a person restarts it",
    "restarted": "the goal was restarted during this wake, perhaps with other domains",
    "no-seat": "the machine runs as many agents as max-agents allows; it waits its turn",
    "unjudged-step": "its next step cannot be judged: {reason}",
    "due": "the step {title:q} is due",
    "no-step-left": "no step is left; the next wake concludes it",
    "no-step-yet": "it waits for its first step",
    "complete": "every step is done, and the acceptance check passed",
    "complete-unchecked": "every step is done, and it had no acceptance check",
    "resting": "{behind}; the next try is at {until}",
    "limit": "the agent has met a limit",
    "got-nowhere": "the last run got nowhere ({ending})",
    "lanes-at-work": "every lane is at work",
    "taking-turns": "after a merge conflict, its steps take turns",
    "run-open": "a run has yet to be concluded",
    "waits": "the next step waits for {awaited}",
    "waits-for-task": "the next step waits for a task outside the goal",
    "rule-run-out": "the next step waits for nothing more: its rule has run out",
    "checked-out": "{branch} is checked out in {folder}, so nothing can land; switch away from it",
    "failed-once": "{problem}; the next wake tries again",
    # Caps.
    "max-runs": "The cap of {count:run}",
    "max-cost": "The cap of ${dollars} (--max-cost)",
    "max-tokens": "The cap of {count} tokens (--max-tokens)",
    "until": "The time limit (--until {until})",
    "cap-leaves-no-room": "{behind} leaves no room beside the runs that are open",
    "cap-reached": "{behind} is reached with steps left; review the work so far.",
    "daily-cap-reached": "{behind} is reached for the last 24 hours; it goes on at {until}",
    # What a person must do.
    "question": "{text}",
    "too-many-steps": "{text} A run may add {most} steps before its own and as many after, and this one reported "
    "{count} more; `assist tasks show {step}` lists them.",
    "nothing-to-mend": "{text} The agent found nothing to mend on {branch}. Is the cause not committed, or is that "
    "branch not merged?",
    "empty-need-file": "{text} The agent left {path} empty; delete it if it is there.",
    "unreadable-need-file": "{text} The agent's question cannot be shown, so read the file and delete it ({problem}).",
    "may-it-change": "{text} The step is to make a check pass, and its agent did so by changing {names}, because "
    "{reason:long}. May it? To allow it, begin your answer with yes.",
    "goal-file-edited": "The goal's file was edited while a run was open, and has been put back; to change an option, "
    "use `assist goal start`.",
    "needs-writable": "The check fails when it may write only in its folder, last saying {behind:last}; start the goal "
    "again with {flags}.",
    "needs-copy": "The check fails in a worktree, and passes there with your ignored files; start the goal again with "
    "those that it needs of {flags}.",
    "lanes-lack": "worktrees lack these ignored paths, unless --setup makes them or --copy names them: {names}",
    "check-is-elsewhere": "the check passes in a worktree even with the code taken away, so it verifies no step; have "
    "it test its own folder, with no `cd`, PYTHONPATH or editable install that leads to your checkout",
    "verify-is-elsewhere": "its --verify passes even with the code taken away, so it does not test this worktree",
    "check-fails-at-first": "the check fails from the start, last saying {behind:last}; until it passes, it verifies "
    "no step",
    "reviewer-rests": "its reviewer has met a limit; the next try is at {until}",
    "not-reviewed": "its reviewer gave no answer {said}",
    "paused-by-agent": "An unattended agent paused the goal; read its log.",
    "folder-missing": "The goal's folder {folder} is missing; restore it, or give another with --dir.",
    "other-branch": "The checkout was on {old}, and the run has left it on {new}; switch to the one that the goal "
    "should work on.",
    "no-commit": "The checkout was on {old}, and the run has left it with no commit.",
    "cannot-go-on": "The goal cannot go on: {problem}.",
    "cannot-start": "The agent cannot be started: {problem}.",
    "cannot-verify": "The work cannot be verified: {problem}.",
    "not-logged-in": "The agent is not logged in: {said:long}.",
    "no-credit": "The agent has no credit: {said:long}.",
    "cannot-launch": "The agent cannot be started: {said:long}.",
    "denied": "The agent was denied {denied:each} and changed nothing; if it needs that, start the goal again with "
    "{allow}.",
    "runner-denied": "The agent was denied {denied:each} and changed nothing; allow it in the runner's own flags, or "
    "use --agent and {allow}.",
    "deferrals": "{count} runs in a row met a limit, {said:saying}; see to the agent's account.",
    "step-paused": "The step {title:q} is paused; run `assist tasks resume {step}` or close it.",
    "circle": "The steps wait for each other, beginning with {title:q}; change its --after.",
    "check-fails": "The goal cannot go on: no step is left and the acceptance check fails, last saying {behind:last}.",
    "repair-failed": "The acceptance check still fails after {count} repair runs, last saying {behind:last}; "
    f"{_LOG}.",
    "rejected-too-often": "{title:q} was reported done and rejected {count} times in a row, last with {behind:last}; "
    f"{_LOG}.",
    "fruitless-too-often": "{count} runs in a row got nowhere with {title:q}, {said:saying}; "
    f"{_LOG} and mend the runner or the step.",
    "too-many-runs": f"{{title:q}} is not done after {{count}} runs; {_LOG}, and split the step or say how to go on.",
    # Why a "done" is rejected. The last line stands for the whole.
    "failed": "{command:q} exited {code}{output:below}{denial}",
    "without-ignored": "It was verified without the ignored files that it made, which do not land: {names}\n{behind}",
    "set-up-failed": "With its changes, {problem}",
    "check-changed": "It passes only with its changes to the check. With the check's files as they were, {behind}\n"
    "Mend the code, or say in a `because:` line why the check must change: {names}",
    "tests-removed": "It has deleted, changed or switched off tests.\n"
    "Put the tests back, or say in a `because:` line why they must change: {names}",
    "reviewer-rejected": "A reviewer rejected it: {text}",
    "secret": f"{_NEVER}\nIt adds a secret, which must be read from a variable instead: {{names}}",
    "copy-of-ignored": f"{_NEVER}\nIt adds a copy of one of the person's ignored files: {{names}}",
    "link-out": f"{_NEVER}\nIt adds a link that leads out of the repository: {{names}}",
    "too-large": f"{_NEVER}\nIt adds a file over {{mib}} MiB, the limit that [goals] max-file-mib sets: {{names}}",
    "timed-out": "{command:q}{output:below}; the goal's --timeout sets that limit",
    "check-timed-out": "{command:q}{output:below}; that check's --timeout sets that limit",
    "conflict": "Its changes conflict with steps that landed meanwhile. The next run finds its other changes, and the "
    "branch's version of the files below. `git show {commit}` has what it did.\nMerge conflict in: {all_names}",
    "erased": "It erased work of the person's or of an earlier step. If the step needs that, name each file in a "
    "`because:` line.\nErased, and put back: {names}",
    "worktree-gone": "Its worktree was removed, with the work that was in it.",
    "nested-repository": "The next run finds its files, which land as plain ones unless it removes them.\n"
    "It made a git repository of its own, whose commits cannot land: {names}",
    "edited-submodule": "A change inside a submodule cannot land, and was taken out of the folder.\n"
    "It edited a submodule: {names}",
    # How a run ended.
    "ended-at-timeout": "assist ended it after {timeout}",
    "ended-leftovers": "assist ended what it had left running",
    "ended": "assist ended it, since {reason}",
    "recording-cut-short": "its recording was cut short, so its last words may be lost",
    "put-back": "assist put back what it had erased: {names}",
    "run-unconcluded": "the run cannot be concluded yet; the next wake will",
    "run-done": "the run on {title:q} finished it{evidence:aside}",
    "run-split": "the run on {title:q} put steps before it",
    "run-blocked": "the run on {title:q} needs a person",
    "run-rejected": "the run on {title:q} said done, but failed its verification",
    "run-progress": "the run on {title:q} made progress",
    "run-deferred": "the run on {title:q} met a limit, and will be tried again",
    "run-fruitless": "the run on {title:q} got nowhere",
    "run-stopped": "the run on {title:q} was stopped",
}
_OPTIONS = {
    **dict.fromkeys(("denied", "runner-denied", "told"), "--allow"),
    "needs-writable": "--writable",
    "needs-copy": "--copy",
}
_KEPT = {
    "excused": "{names}: erased, because {reason:q}",
    "erased": "{names}: erased, and not put back",
    "rewritten": "{names}: most of your uncommitted lines are changed or gone",
    "replaced": "{names}: replaced when an earlier version was put back",
    "ignored": "{names}: ignored by git, and now gone",
    "overwritten": "{names}: ignored by git, and written over",
    "not-kept": "{names}: now gone or empty, and not in the snapshots, which leave out ignored folders, "
    "large files and nested repositories' history",
    "submodule": "{names}: edits inside a submodule, which could not land; restoring writes them into your checkout",
    "barred": "{names}: not allowed to land; restoring writes it into your checkout",
    "edited-in-trial": "{names}: your edit during a trial, which conflicts with the step's work",
    "staged": "{names}: a version that you had only staged is gone from the index",
    "beyond": "{names}: changed during a run, outside the goal's folder",
    "erased-by-check": "{names}: deleted or reset while the check ran, and put back",
    "commit": "{ref}: it was at {commit}, which no branch, tag or stash has any more",
    "set-aside": "{ref}: work that was not accepted, and then undone",
    "undone": "what an undo took out",
}


class _Fact(str):
    def __format__(self, form: str) -> str:
        if form == "saying":
            return f"last saying {quote(self)}" if self else "printing nothing"
        if form == "each":
            return ", ".join(quote(line, 120) for line in self.split("\n"))
        if form == "run":
            return counted(int(self), "run")
        if form == "aside":
            return f" (evidence: {self})" if self not in ("", "none") else ""
        if form == "below":
            return self and f":\n{self}"
        if form:
            return quote(last_line(self), 300) if form == "last" else quote(self, 400 if form == "long" else 200)
        return str(self)


class _Facts(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return _Fact()


def words(cause: Cause | None) -> str:
    if not cause:
        return ""
    facts = {**cause.facts, "names": first_of(cause.names, 20), "all_names": ", ".join(cause.names)}
    facts["behind"] = words(cause.behind)
    if cause.kind == "got-nowhere":
        facts["ending"] = _ending(int(facts["code"]), facts["behind"] or facts["said"])
    if cause.kind.endswith("denied"):
        facts["allow"] = shell_words(*to_allow(cause)) or "--allow CMD" + " or --agent-arg" * (cause.kind == "denied")
    if cause.kind.startswith("needs-"):
        facts["flags"] = shell_words(*to_allow(cause))
    if "denied" in facts and cause.kind == "failed":
        facts["denial"] = f" (to let it write {facts['denied']}, give {shell_words('--writable', facts['writable'])})"
    return _filled(_SENTENCES.get(cause.kind, cause.kind), facts)


def words_for_kept(kept: Kept, names: list[str]) -> str:
    ref = kept.ref.removeprefix("refs/").removeprefix("heads/").removeprefix("tags/")
    return _filled(
        _KEPT[kept.kind], {"names": first_of(names, 5), "reason": kept.reason, "ref": ref, "commit": kept.commit[:8]}
    )


def to_allow(cause: Cause | None) -> list[str]:
    """The flags that would have let the agent work."""
    option = _OPTIONS.get(cause.kind) if cause else None
    return [word for name in cause.names for word in (option, name)] if cause and option else []


def output_of(run: Run) -> str:
    """The end of what it said, and what assist has to add."""
    remarks = list(map(words, run.remarks))
    if run.found.erased and run.result != "rejected":
        remarks.append(words(Cause(kind="put-back", names=run.found.erased)))
    elif run.found.rejection and run.result != "rejected":
        remarks.append(last_line(words(run.found.rejection)))
    return "\n".join(filter(None, [run.said, *remarks, last_line(words(run.cause))]))


def how_it_ended(run: Run) -> str:
    return _ending(run.exit, last_line(output_of(run)))


def outcome_as_json(decision: Decision) -> dict[str, str | None]:
    step = decision.step.id if decision.step else None
    return {"outcome": decision.outcome, "step": step, "message": words(decision.why)}


def _ending(code: int, said: str) -> str:
    said = clip(said, 200)
    if code > 0:
        return f"exit {code}: {said}" if said else f"exit {code}"
    return said or ("it said nothing" if code == 0 else "it said nothing, and nobody saw how it ended")


def _filled(template: str, facts: dict[str, str]) -> str:
    return template.format_map(_Facts({key: _Fact(value) for key, value in facts.items()})).strip()

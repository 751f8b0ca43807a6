"""`goals/<goal>.runs/<number>.json`: the closed runs, each written once, and what they add up to for each step."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

from assist import stored
from assist.errors import Invalid, describe
from assist.goals.runs.run import Run, Spending
from assist.home import Home
from assist.system import files

MOST_LISTED = 200


class StepSummary(stored.Stored):
    through: int = 0  # the number of the last run that it counts
    result: str = ""
    remark: str = ""
    verified: bool | None = None
    is_flaky: bool = False
    evidence: str = ""
    reviewed: bool | None = None
    reason: str = ""
    left: list[str] = []  # by its last run
    assumed: list[str] = []  # by any run whose work it still has
    changed_check: list[str] = []
    commits: list[str] = []
    files: list[str] = []
    seconds: int = 0
    spent: Spending = Spending()

    def plus(self, run: Run, is_undone: bool = False) -> StepSummary:
        counted = StepSummary(through=run.number, seconds=self.seconds + run.seconds, spent=self.spent.plus(run))
        if is_undone:
            return counted
        has_landed = run.found.work and run.result == "done"  # its commit has all that the step's runs did
        return counted.but(
            result=run.result,
            remark=run.remark,
            verified=run.verified,
            is_flaky=run.is_flaky,
            evidence=run.evidence,
            reviewed=run.reviewed,
            reason=run.reason,
            left=run.left if run.left or run.result == "done" else self.left,
            assumed=list(dict.fromkeys([*([] if self.result == "done" else self.assumed), *run.assumed]))[
                -MOST_LISTED:
            ],
            changed_check=run.changed_check,
            commits=[*self.commits, *run.found.commits][-MOST_LISTED:],
            files=sorted({*([] if has_landed else self.files), *run.found.files})[:MOST_LISTED],
        )


def summaries(
    earlier: dict[str, StepSummary], runs: Iterable[Run], undone: Container[str] = ()
) -> dict[str, StepSummary]:
    """`earlier` sums up runs that the history may no longer have. `undone` are tokens."""
    found = dict(earlier)
    for run in runs:
        if not run.is_open and run.number > (summary := found.get(run.step) or StepSummary()).through:
            found[run.step] = summary.plus(run, run.token in undone)
    return found


def add(home: Home, goal: str, run: Run) -> None:
    stored.save(_path(home, goal, run.number), run)


def remove(home: Home, goal: str, run: Run) -> None:
    files.remove(_path(home, goal, run.number))


def numbers(home: Home, goal: str) -> list[int]:
    return sorted(map(int, filter(str.isdecimal, files.stems_in(_folder(home, goal), ".json"))))


def newest_first(home: Home, goal: str, in_goal: list[Run]) -> Iterator[Run]:
    """All runs, open ones too. A run that is still in the goal's file counts as that has it."""
    known = {run.number: run for run in in_goal}
    for number in sorted({*numbers(home, goal), *known}, reverse=True):
        if run := known.get(number) or read(home, goal, number):
            yield run


def read(home: Home, goal: str, number: int) -> Run | None:
    """One that cannot be read says so in its title."""
    try:
        return stored.load(_path(home, goal, number), Run, "mend or delete it")
    except (Invalid, OSError) as error:
        return Run(token="", step="", number=number, phase="closed", result="unjudged", title=describe(error))


def _folder(home: Home, goal: str) -> str:
    return home.path(f"goals/{goal}.runs")


def _path(home: Home, goal: str, number: int) -> str:
    return f"{_folder(home, goal)}/{number}.json"

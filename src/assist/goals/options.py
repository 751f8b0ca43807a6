"""The options of `goal start`: reading them into a goal, and what the person should know before they leave."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence

from assist import agents, locks
from assist.book import values
from assist.config import Config
from assist.errors import Busy, Invalid
from assist.goals.causes import cause
from assist.goals.goal import NONE, Goal, PlannedStep
from assist.goals.plans import given_text, intake
from assist.goals.plans.reading import PlanFile
from assist.goals.sessions import env_file, secrets
from assist.goals.steps import Steps
from assist.goals.views.wording import words
from assist.goals.work import barred, supplies
from assist.goals.work.branch import Branch
from assist.goals.work.checkout import Checkout
from assist.hints import Any
from assist.home import Home
from assist.system import abilities, git, landlock, paths, repositories
from assist.text import first_of, quote
from assist.timing import durations
from assist.timing.instants import to_text, whole_second
from assist.timing.spellings import read_instant

MOST_LANES = 64
_MOST_LACKING = 200

Typed = Mapping[str, "str | bool | Sequence[str]"]


def configure(home: Home, goal: Goal, typed: Typed, steps: Steps) -> list[str]:
    """Raises all problems at once. Options that are not given stay as they were."""
    notes, old_dir, old_branch, old_check = [], goal.dir, goal.branch, goal.check
    old_setting = goal.setup, goal.copy, goal.writable, goal.may_confine or not goal.agent
    goal.may_confine = True
    has_own_domains = goal.domains not in ([], locks.domains_of(goal.dir))
    if goal.until and "until" not in typed and goal.until <= home.clock():
        notes.append(f"--until {to_text(goal.until)} has passed and is dropped")
        goal.until = 0
    notes += (
        _read_options(home, goal, typed, steps) + given_text.mask_secrets(home, goal, steps) + _repeats(goal, steps)
    )
    abilities.require_supervisor(goal.supervised_option)
    if not has_own_domains and not typed.get("domains"):
        goal.domains = locks.domains_of(goal.dir)
    has_moved = (old_dir, old_branch) != (goal.dir, goal.branch)
    if has_moved and goal.open_runs:
        raise Busy(f"a run is still open in the old folder; `assist goal stop {goal.name}` first")
    if old_dir != goal.dir or not (goal.top and paths.is_folder(goal.git_folder)):
        goal.top, goal.git_folder = repositories.around(goal.dir)
    if isinstance(copies := typed.get("copy"), list):
        goal.copy = _added(goal.copy, [each and supplies.to_copy(goal, each) for each in copies])
    if goal.check_has_passed and goal.check not in ("", old_check) and not goal.is_closed:
        notes.append("the new check verifies steps only once it has passed; until then they are accepted unverified")
    if (
        has_moved
        or old_check != goal.check
        or goal.is_closed
        or old_setting != (goal.setup, goal.copy, goal.writable, True)
    ):
        goal.forget_check()
    if problems := _conflicts(goal):
        raise Invalid(*problems)
    return notes + _examine_folder(home, goal) + _warnings(home, goal)


def _examine_folder(home: Home, goal: Goal) -> list[str]:
    goal.fits_snapshots = True
    if goal.branch:
        barred.largest_file(Config(home))  # a bad setting is refused now, and not after an agent's run
        notes = Branch(home, goal).examine()
        goal.lacks, goal.secret_files = supplies.lacking(goal)[:_MOST_LACKING], supplies.files_with_secrets(goal)
        return notes + [words(cause("lanes-lack", *goal.lacks))] * bool(goal.lacks)
    if problem := git.why_unusable() if abilities.RUNS_COMMANDS else "assist runs no git on native Windows":
        return [
            f"{problem}, so the goal goes without snapshots: "
            "nothing that an agent erases is put back, and there is no `goal diff` or `goal undo`"
        ]
    goal.secret_files = supplies.files_with_secrets(goal)
    if large := Checkout(home, goal).examine() if paths.is_folder(goal.dir) else []:
        return [f"{first_of(large, 5)} cannot be put back or undone: snapshots leave out such large files"]
    return []


def verification(typed: str) -> str:
    text = values.checked_text(typed, verbatim=True)
    if text.lower() not in ("", NONE):
        abilities.require_supervisor("--verify")
    return NONE if text.lower() == NONE else text


def _read_options(home: Home, goal: Goal, typed: Typed, steps: Steps) -> list[str]:
    """Returns what the person should know of the plan."""
    problems, notes = [], []
    if typed.get("agent") and typed.get("runner"):
        problems.append("--agent and --runner each name the agent; give one of them")
    elif typed.get("runner") or typed.get("agent", goal.agent) != goal.agent:  # the old agent's options do not fit
        goal.agent, goal.runner, goal.model, goal.agent_arg = "", "", "", []
        goal.allow = goal.allow if typed.get("agent") else []
    if typed.get("reviewer") and typed.get("review_runner"):
        problems.append("--reviewer and --review-runner each name the reviewer; give one of them")
    elif typed.get("reviewer") or typed.get("review_runner"):
        goal.reviewer = goal.review_runner = ""
    for key, read in _readers(home, goal).items():
        if key not in typed:
            continue
        try:
            if key == "plan":
                notes = intake.take_in(read(typed[key]), goal, steps)
            elif key == "step":
                goal.planned += read(typed[key])
            else:
                setattr(goal, "verification" if key == "verify" else key, read(typed[key]))
        except Invalid as error:
            problems.append(f"--{key.replace('_', '-')}: {error}")
    if not goal.dir and "dir" not in typed:
        problems.append("--dir is missing; name the folder that the agent works in")
    if problems:
        raise Invalid(*problems)
    goal.branch = goal.branch or goal.parallel > 1
    return notes


def _repeats(goal: Goal, steps: Steps) -> list[str]:
    """As when the first start's whole command is typed again."""
    still_open = {step.title for step in steps.open}
    return [
        f"{quote(title)} is an open step already, and will be done again; `assist tasks close ID` drops a step"
        for title in dict.fromkeys(planned.title for planned in goal.planned if not planned.key)
        if title in still_open
    ]


def _readers(home: Home, goal: Goal) -> dict[str, Callable[[Any], Any]]:
    """An empty value clears an option that may be left out."""

    def command(text: str) -> str:
        return values.checked_text(text, verbatim=True)

    return {
        "dir": lambda text: _folder(command(text)),
        "agent": lambda text: text and agents.named(text.strip()).name,
        "runner": command,
        "model": command,
        "allow": lambda texts: _added(goal.allow, list(map(command, texts))),
        "check_files": lambda texts: _added(goal.check_files, [text and _glob(command(text)) for text in texts]),
        "writable": lambda texts: _added(goal.writable, [text and _writable(command(text)) for text in texts]),
        "reviewer": lambda text: text and agents.named(text.strip()).name,
        "review_runner": command,
        "agent_arg": lambda texts: [values.as_text(text) for text in texts if text],
        "objective": values.checked_text,
        "check": command,
        "verify": verification,
        "setup": command,
        "every": lambda text: durations.canonical(text) if text else Goal.every,
        "timeout": lambda text: text and (NONE if text.strip().lower() == NONE else durations.canonical(text)),
        "until": lambda text: whole_second(read_instant(text, home.clock())) if text else 0,
        "max_runs": lambda text: values.number(text, 1_000_000) if text else Goal.max_runs,
        "max_cost": lambda text: _dollars(text) if text else 0,
        "max_tokens": lambda text: values.number(text.replace(",", "").replace("_", ""), 10**12) if text else 0,
        "env_file": lambda text: text and _env_file(command(text)),
        "domains": locks.resolve_domains,
        "branch": bool,
        "parallel": lambda text: values.number(text, MOST_LANES) if text else Goal.parallel,
        "plan": lambda text: PlanFile(text, goal.parallel > 1),
        "step": lambda titles: [PlannedStep(title=_filled(values.checked_text(title))) for title in titles],
    }


def _conflicts(goal: Goal) -> list[str]:
    cli, problems = agents.named(goal.agent) if goal.agent else None, []
    for option, name in (("--agent", goal.agent), ("--reviewer", goal.reviewer)):
        if name and not paths.program(name, {**os.environ, **secrets.from_file(goal)}.get("PATH")):
            problems.append(f"{option}: {name} is not installed, or not on PATH")
    if not cli and (goal.model or goal.allow or goal.agent_arg):
        problems.append("--model, --allow and --agent-arg need --agent; give a runner its own flags")
    caps = (
        ("--max-cost", goal.max_cost, "cost", cli and cli.reports_cost),
        ("--max-tokens", goal.max_tokens, "tokens", cli and cli.reports_tokens),
    )
    for option, cap, what, is_told in caps:
        if cap and not is_told:
            who = f"{goal.agent} does not tell a run's {what}" if cli else f"only an --agent tells a run's {what}"
            problems.append(
                f"{option}: {who}, so the cap could not be kept; use --max-runs, and {option} '' to clear it"
            )
        elif cap and goal.reviewer and not getattr(agents.named(goal.reviewer), f"reports_{what}"):
            problems.append(f"{option}: {goal.reviewer}, the reviewer, does not tell its {what}; use --max-runs")
    if goal.copy and not goal.branch:
        problems.append("--copy fills a worktree, so it needs --branch")
    if goal.branch and goal.is_hosted:
        problems.append("--branch and --parallel need --agent or --runner")
    if goal.setup and not goal.branch:
        problems.append("--setup prepares a worktree, so it needs --branch")
    return problems


def _warnings(home: Home, goal: Goal) -> list[str]:
    notes = []
    if goal.until and goal.until <= home.clock():
        notes.append(f"--until {to_text(goal.until)} has passed, so the first wake will block the goal")
    if paths.is_taken(path := goal.need_file):
        notes.append(f"{path} is still there, so the first wake will block the goal; delete it")
    notes += (
        f"--env-file: {name} has a plain word, which is masked like a secret in any step or note that is added"
        for name in secrets.with_plain_words(goal)
    )
    if goal.agent:
        in_file, names = secrets.from_file(goal), agents.named(goal.agent).key_variables
        keys = [name for name in names if os.environ.get(name)]
        if keys and not any(name in in_file for name in names):
            notes.append(f"{keys[0]} is set in this shell, but the timer will not have it; put it in an --env-file")
    if goal.asks_for_confinement and not landlock.is_available():
        notes.append("this system has no Landlock, so the agent and the check may write wherever you may")
    elif goal.runner and not goal.writable:
        notes.append("the runner and the check may write wherever you may; `--writable .` confines them to the folder")
    return notes


def _folder(text: str) -> str:
    if not paths.is_folder(folder := paths.real(paths.expanded(_filled(text)))):
        raise Invalid(f"{folder} is not a folder")
    return folder


def _added(old: list[str], new: list[str]) -> list[str]:
    """They add to those of earlier starts, and an empty one clears them all."""
    return list(dict.fromkeys([*old, *new])) if all(new) else []


def _glob(text: str) -> str:
    if not text.strip("!*/. "):
        raise Invalid(f"{quote(text)} names all files or none, so no trial could tell tests from code")
    return text


def _writable(text: str) -> str:
    if text != "." and not paths.is_present(path := paths.real(paths.absolute(text))):
        raise Invalid(f"there is no {path}; make it first")
    return text if text == "." else path


def _env_file(text: str) -> str:
    env_file.read(path := paths.absolute(text))
    return path


def _dollars(text: str) -> float:
    whole, _, cents = text.strip().removeprefix("$").partition(".")
    if not (digits := whole + cents).isdecimal() or len(digits) > 15 or not int(digits):
        raise Invalid(f"{quote(text)} is no amount of dollars above 0; write it like 20 or 2.50")
    return float(f"0{whole}.{cents}0")


def _filled(text: str) -> str:
    if not text:
        raise Invalid("it is empty")
    return text

"""The book as a page. Only titles, ids, states and times go on it: no command, and nothing that one has printed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from assist.attention.kinds import KINDS, kind_of
from assist.attention.overview import Attention
from assist.due.ready import rank
from assist.due.survey import Survey
from assist.due.verdict import CANNOT_TELL, Verdict
from assist.errors import Invalid
from assist.home import Home
from assist.system import machine
from assist.text import counted
from assist.timing.instants import to_text
from assist.wiki import occurrences
from assist.wiki.markup import MARK, literal, marked
from assist.wiki.reading import Line, Page
from assist.wiki.snapshot import INDEX, Snapshot

HEALTH = "**Health:** "

_LINK = re.compile(r"\]\((assist_[0-9a-f]{40})\)")
_MOST_TASKS = 5000
_SECTIONS = ("Overdue", "Due", "Cannot tell", "To do", "Checks", "Later", "Paused")
# No forge lets a wiki's boxes be clicked.
_HELP = "Edit this page: change `[ ]` to `[x]` to finish a task, or add a line `- [ ] like this`. Other text is kept."
_TIMER = {"alive": "timer running", "stopped": "timer stopped", "none": "no timer"}


def machine_name(home: Home) -> str:
    host, folder = machine.host_name(), os.path.basename(home.root)
    return literal(host if folder == ".assist" else f"{host} ({folder})")


def body(survey: Survey, page: str, notes: Sequence[tuple[str, str]]) -> str:
    """All of the page but its stamp. `notes` are people's lines, each with the id of the task above it, if any."""
    attention = Attention(survey)
    kinds = {verdict.task.id: kind_of(verdict, survey.home, survey.now) for verdict in survey.may_be_due}
    sections = _sections(survey, kinds)
    listed = {verdict.task.id.lower() for verdicts in sections.values() for verdict in verdicts}
    beneath: dict[str, list[str]] = {}
    for task_id, note in notes:
        beneath.setdefault(task_id if task_id in listed else "", []).append(note.lstrip() if task_id else note)

    blocks = [[marked(page, text)] for text in (f"# {machine_name(survey.home)}", _health(attention), _HELP)]
    for heading, verdicts in sections.items():
        if lines := list(_task_lines(page, verdicts, kinds, beneath)):
            blocks += [[marked(page, f"## {heading}")], lines]
    if goals := [marked(page, text, "- ") for text in _goal_lines(attention)]:
        blocks += [[marked(page, "## Goals")], goals]
    if len(listed) == _MOST_TASKS:
        blocks.append([marked(page, f"Only the first {_MOST_TASKS} tasks are shown.")])
    return _with_notes(page, blocks, beneath.get("", []))


def changed_index(snapshot: Snapshot, own_page: str, machine: str) -> str | None:
    """The page that links the machines, or None if it is right as it is. Raises `Invalid` if it is not ours."""
    index = Page(INDEX, snapshot.pages.get(INDEX, ""))
    if index.text.strip() and not any(line.is_intact for line in index.lines):
        raise Invalid(f"the wiki's {INDEX} was not written by assist, so it is left alone; rename it to get an index")
    links = {f"{link[1]}.md": line.text for line in index.lines if line.is_intact and (link := _LINK.search(line.text))}
    links = {page: text for page, text in links.items() if page in snapshot.pages}
    first_digits = own_page.removeprefix("assist_")[:8]  # two machines can have one name
    links[own_page] = f"[{machine}]({own_page.removesuffix('.md')}) (`{first_digits}`)"
    blocks = [[marked(INDEX, "# Machines")], [marked(INDEX, text, "- ") for text in sorted(links.values())]]
    text = _with_notes(INDEX, blocks, [line.raw for line in index.lines if not line.is_intact])
    return None if text == index.text else text


def _with_notes(page: str, blocks: list[list[str]], notes: Iterable[str]) -> str:
    """People's text comes last, where an unclosed fence or comment in it can hide nothing of ours."""
    kept: list[str] = []
    for note in notes:
        if note.strip() or (kept and kept[-1].strip()):
            kept.append(note)
    if kept:  # an editor that drops comments makes each line of ours look like a person's
        ours = {Line(page, line).text for block in blocks for line in block if MARK.search(line)}
        kept = [note for note in kept if Line(page, note.removeprefix("> ")).text not in ours]
    if text := "\n".join(kept).rstrip().lstrip("\n"):
        blocks = [*blocks, [marked(page, "## Notes")], [text]]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _health(attention: Attention) -> str:
    # A page that arrives at all has outlived the sync's own failures.
    counts = {kind: sum((kind, item.id) != ("chore", "sync") for item in attention.of(kind)) for kind in KINDS}
    troubles = [
        f"{counted(counts[name], kind.noun)} {kind.state}" for name, kind in KINDS.items() if kind.noun and counts[name]
    ]
    if failed := attention.section("failing"):
        troubles.append(f"{counted(len(failed), 'task')} failed")
    is_well = not troubles and attention.timer.state != "stopped"
    return HEALTH + ", ".join([*(["ok"] if is_well else troubles), _TIMER[attention.timer.state]])


def _goal_lines(attention: Attention) -> Iterator[str]:
    stuck = dict.fromkeys((item.id for item in attention.of("unsure")), KINDS["unsure"].state)
    states = {**{each.goal.name: each.goal.state for each in attention.goals}, **stuck}
    return (f"{literal(name)} — {state}" for name, state in states.items())


def _sections(survey: Survey, kinds: Mapping[str, str]) -> dict[str, list[Verdict]]:
    """`kinds` is what `status` says of each task, so the two cannot disagree."""
    sections: dict[str, list[Verdict]] = {heading: [] for heading in _SECTIONS}
    sections["Cannot tell"] += survey.damaged()
    judged = {verdict.task.id: verdict for verdict in survey.may_be_due}
    for task in survey.index.open_tasks():
        if not task.goal:
            verdict = judged.get(task.id) or survey.judge(task)
            sections[_section_of(verdict, kinds.get(task.id, ""))].append(verdict)
    sections["To do"].sort(key=lambda verdict: rank(verdict.task))
    room = _MOST_TASKS
    # A long backlog must push nothing else off the page, so it gets what room is left.
    for heading in sorted(sections, key=lambda heading: heading == "To do"):
        verdicts = sections[heading]
        del verdicts[room:]
        room -= len(verdicts)
    return sections


def _section_of(verdict: Verdict, kind: str) -> str:
    if verdict.status == "paused":
        return "Paused"
    if kind in CANNOT_TELL:
        return "Cannot tell"
    if kind == "overdue":
        return "Overdue"
    if verdict.task.is_standing and kind != "due":  # that kind is for a person to do
        return "Checks"
    if kind == "todo" or (kind == "claimed" and verdict.task.is_backlog):
        return "To do"
    return "Due" if verdict.status == "due" else "Later"


def _task_lines(
    page: str, verdicts: list[Verdict], kinds: Mapping[str, str], beneath: dict[str, list[str]]
) -> Iterator[str]:
    for verdict in verdicts:
        task = verdict.task
        if not task.state:  # its file is damaged, and may have any name
            yield marked(page, f"{literal(task.id)} — its file cannot be read", "- ")
            continue
        occurrence = occurrences.shown(verdict)
        details = ", ".join(_details(verdict, kinds.get(task.id, "")))
        text = f"{literal(task.title)}{details and ' — '}{details} · `{task.id}`"
        yield marked(page, text, "- [ ] " if occurrence else "- ", occurrence)
        yield from (f"  {note}" for note in beneath.get(task.id.lower(), ()))


def _details(verdict: Verdict, kind: str) -> Iterator[str]:
    task = verdict.task
    is_snoozed = verdict.reason == "snoozed"
    if is_snoozed:
        yield "snoozed"
    elif task.fail_count != "0":
        yield "failing"
    if task.holder:
        yield "in progress"
    if verdict.reason == "after":
        yield "waits for another task"
    trouble = KINDS[kind].state if kind and kind not in ("failing", "overdue") else ""
    if trouble:
        yield trouble
    if not task.is_standing or kind == "due":  # not when a check is due, or each run would be a commit
        yield from _timing(verdict)
    elif task.fail_count == "0" and not (trouble or is_snoozed):
        yield "passing" if task.last_run else "not run yet"
    if task.due:
        yield f"deadline {_time(task.due)}"


def _timing(verdict: Verdict) -> Iterator[str]:
    task = verdict.task
    if verdict.status == "due" and task.recur != "once" and verdict.cause is not None:
        yield f"since {_time(to_text(verdict.cause))}"
    elif verdict.status == "waiting" and verdict.next_run is not None:
        yield f"{'from' if task.recur == 'once' else 'next'} {_time(to_text(verdict.next_run))}"
    elif task.event:
        yield f"on {literal(task.event)}"


def _time(stored: str) -> str:
    """In UTC: readers are in many zones, and a timer's zone can differ from a shell's."""
    return f"{stored[:10]} {stored[11:16]} UTC"

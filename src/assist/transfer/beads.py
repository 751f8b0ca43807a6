"""Beads' `issues.jsonl`."""

from __future__ import annotations

import os

from assist.errors import Invalid
from assist.text import counted
from assist.timing.instants import Instant, to_text, to_whole_text
from assist.transfer.entry import Entry, OnLine, Source, as_tags
from assist.transfer.objects import Object, objects

_BOOKKEEPING = frozenset(("content_hash", "updated_at", "dependency_count", "dependent_count", "comment_count"))
_TEXTS = ("description", "design", "acceptance_criteria", "notes")
_DEEPEST = 50


def read(source: Source) -> list[Entry]:
    issues: dict[str, Entry] = {}
    parents: dict[str, str] = {}
    entries, others = [], []
    folder, name = os.path.split(os.path.dirname(source.path))
    blocked: set[str] = set()
    for line, issue in objects(source.text):
        if issue.rest.pop("_type", "issue") != "issue" or "_schema" in issue.rest:
            others.append(line)
            continue
        with OnLine(line):
            if not (key := issue.text("id")):
                raise Invalid("the issue has no id; is --format right?")
            status = issue.keyword("status") or "open"
            if status == "blocked":
                blocked.add(key)
            entries.append(entry := _entry(line, key, status, issue, parents, source.now))
        entry.fields["repo"] = folder if name == ".beads" else ""
        issues[key] = entry
    if others:
        source.warnings.append(f"left out {counted(len(others), 'line')} that held no issue, from line {others[0]} on")
    blockers = {key: _with_inherited(key, issues, parents) for key in issues}
    for key, entry in issues.items():
        entry.after = [issues[other].origin if other in issues else other for other in blockers[key]]
        if key in blocked and issues.keys().isdisjoint(blockers[key]):  # nothing else would hold it back
            entry.put_off("status", "blocked")
    return entries


def _entry(line: int, key: str, status: str, issue: Object, parents: dict[str, str], now: Instant) -> Entry:
    made = issue.time("created_at")
    # Two projects may both have a bd-1.
    entry, created = Entry(line, f"beads:{key}" + (f" {to_whole_text(made)}" if made else "")), made or now
    priority, kind = issue.rest.pop("priority", None), issue.keyword("issue_type")
    entry.fields = {
        "title": issue.text("title"),
        "created": to_text(created),
        "priority": "" if priority is None else str(priority).removesuffix(".0"),
        "tags": as_tags([*issue.words("labels"), "" if kind == "task" else kind]),
    }
    for name in issue.somedays("defer_until"):
        entry.put_off(name, "someday")
    for name, field in (("due_at", "due"), ("defer_until", "not_before")):
        if time := issue.time(name):
            entry.fields[field] = to_text(time)
    for name in _TEXTS:
        if text := issue.text(name):
            entry.add_note(created, "beads", text if name == "description" else f"{name}:\n{text}")
    for comment in map(Object, issue.each("comments", dict)):
        entry.add_note(comment.time("created_at") or created, comment.text("author"), comment.text("text"))
    for link in map(Object, issue.each("dependencies", dict)):
        other, how = link.text("depends_on_id"), link.keyword("type") or "blocks"
        if how == "blocks":
            entry.after.append(other)
        else:
            entry.add_leftover(how, other)
        if how == "parent-child":
            parents[key] = other
    _set_state(entry, status, issue, issue.time("updated_at") or created)
    issue.leave_to(entry, _BOOKKEEPING)
    return entry


def _set_state(entry: Entry, status: str, issue: Object, changed: Instant) -> None:
    fields = entry.fields
    is_held_otherwise = (status == "deferred" and "not_before" in fields) or status == "blocked"
    if status in ("closed", "tombstone"):
        how, key = ("finished", "closed_at") if status == "closed" else ("dropped", "deleted_at")
        entry.close(how, to_text(issue.time(key) or changed))
    elif status in ("in_progress", "hooked"):
        fields.update(owner=issue.text("assignee") or "beads", claimed=to_text(issue.time("started_at") or changed))
    elif status != "open" and not is_held_otherwise:  # Beads would not offer it as ready
        fields["state"] = "paused"
        entry.add_leftover("status", status)


def _with_inherited(key: str, issues: dict[str, Entry], parents: dict[str, str]) -> list[str]:
    """What blocks a parent blocks its children, unless it is one of the family: an epic may wait for its parts."""
    found = list(issues[key].after)
    for parent in _ancestors(key, issues, parents):
        found += [other for other in issues[parent].after if parent not in _ancestors(other, issues, parents)]
    return found


def _ancestors(key: str, issues: dict[str, Entry], parents: dict[str, str]) -> list[str]:
    found: list[str] = []
    while (key := parents.get(key, "")) in issues and len(found) < _DEEPEST:
        found.append(key)
    return found
